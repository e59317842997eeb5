"""The rates and the scores of each modality, where a TOE has several."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from biorig.errors import BadInput
from biorig.lab.core.output import output_folder
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.verdict.multimodal import Counted, CountedAttempts, Summary, pool, standing
from biorig.method.vocabulary import Role


def summary(evaluations: Sequence[StoredEvaluation]) -> Summary:
    """Returns the multimodal summary of one evaluation, or of several repeats, pooled.

    People with one id in several crews are one person, so that no interval is too narrow.
    """
    if len({stored.id for stored in evaluations}) < max(len(evaluations), 1):
        raise BadInput("give one evaluation or more, and each only once")
    counted: list[Counted] = []
    people: dict[str, str] = {}
    for stored in evaluations:
        counted.append(Counted(*(found := _read(stored))))
        with stored.journal() as journal:
            who, person = journal.particulars(), found.evaluation.roster.person
        people |= {person[s]: who[s].person for s in person if s in who}
    return pool(counted, people)


def export_modality_scores(stored: StoredEvaluation, out: str | Path) -> list[Path]:
    """Writes Phase 2's TRIALs by pseudonym, a file for each modality, to fit a fusion on."""
    found = _read(stored)
    tables = {modality: list(_rows(found, modality)) for modality in found.fusion.modalities}
    if bare := [name for name, rows in tables.items() if all(row[-2] is None for row in rows)]:
        raise BadInput(
            f"{stored.id!r} holds no scores of {bare[0]}; only TRIALs of Phase 2 give them"
        )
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


def _rows(found: CountedAttempts, modality: str) -> Iterator[tuple[object, ...]]:
    person, tests = found.evaluation.roster.person, found.evaluation.tests
    for number, attempt in enumerate(found.attempts):
        place = attempt.place
        if place.role is Role.TRIAL and not tests[place.test].test.kind.is_attack:
            pair = place.claim or place.subject, place.subject
            for part in (part for part in attempt.parts if part.modality == modality):
                yield number, *pair, *(person[each] for each in pair), part.score, part.quality


def _read(stored: StoredEvaluation) -> CountedAttempts:
    with stored.journal() as journal:
        if found := standing(event for _, event in journal.read()):
            return found
    raise BadInput(f"{stored.id!r} has one modality; `biorig status` gives its rates")
