"""Evaluations of a TOE with several modalities: their summary, and their scores to fit on."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.errors import BadInput
from harness.lab import DEFAULT_STORE
from harness.lab.output import output_folder
from harness.lab.results import journal_of, naming_the_journal
from harness.method.multimodal import Counted, Standing, Summary, pool, standing
from harness.method.words import Role
from harness.store.store import Store, StoreLike

__all__ = ["Summary", "export_scores", "summary"]


def summary(ids: Sequence[str], store: StoreLike = DEFAULT_STORE) -> Summary:
    """Of one evaluation, or of several that are repeats of each other, pooled.

    People with one id in several crews are one person, so that no interval is too narrow.
    """
    counted: list[Counted] = []
    people: dict[str, str] = {}
    with Store(store) as opened:
        for id_ in ids:
            found = _read(opened, id_)
            counted.append(Counted(*found))
            who, person = (
                opened.particulars(journal_of(opened, id_)),
                found.evaluation.roster.person,
            )
            people |= {person[s]: who[s].person for s in person if s in who}
    if len({each.evaluation.created.id for each in counted}) < max(len(ids), 1):
        raise BadInput("give one evaluation or more, and each only once")
    return pool(counted, people)


def export_scores(id_: str, store: StoreLike = DEFAULT_STORE, *, out: str | Path) -> list[Path]:
    """A file for each modality, for `biorig scores --fuse`: Phase 2's TRIALs, by pseudonym."""
    with Store(store) as opened:
        found = _read(opened, id_)
    tables = {modality: list(_rows(found, modality)) for modality in found.fusion.modalities}
    if bare := [name for name, rows in tables.items() if all(row[-2] is None for row in rows)]:
        raise BadInput(f"{id_!r} holds no scores of {bare[0]}; only TRIALs of Phase 2 give them")
    facts = found.evaluation.identity or {}
    with output_folder(out) as folder:
        files = {modality: folder / f"{modality}.csv" for modality in tables}
        if taken := [str(file) for file in files.values() if file.exists()]:
            raise BadInput(f"{', '.join(taken)}: already there; name another folder")
        for modality, file in files.items():
            score = "distance" if facts.get(f"{modality}.score") == "distance" else "score"
            header = "search", "reference", "probe", "reference_person", "probe_person"
            with file.open("w", encoding="utf-8", newline="") as text:
                csv.writer(text).writerows([(*header, score, "quality"), *tables[modality]])
    return list(files.values())


def _rows(found: Standing, modality: str) -> Iterator[tuple[object, ...]]:
    person, tests = found.evaluation.roster.person, found.evaluation.tests
    for number, attempt in enumerate(found.attempts):
        place = attempt.place
        if place.role is Role.TRIAL and tests[place.test].test.phase == 2:
            pair = place.claim or place.subject, place.subject
            for part in (part for part in attempt.parts if part.modality == modality):
                yield (
                    number,
                    *pair,
                    *(person[subject] for subject in pair),
                    part.score,
                    part.quality,
                )


def _read(store: Store, id_: str) -> Standing:
    journal = journal_of(store, id_)
    with naming_the_journal(journal):
        if found := standing(event for _, event in journal.read()):
            return found
    raise BadInput(f"{id_!r} has one modality; `biorig status` gives its rates")
