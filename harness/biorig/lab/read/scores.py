"""The scores of a technology TEST."""

import csv
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path

import polars as pl

from biorig.errors import BadInput
from biorig.lab import DEFAULT_STORE
from biorig.lab.core.loader import reading
from biorig.lab.core.output import output_folder, write_whole
from biorig.lab.core.pseudonyms import one_of
from biorig.lab.core.status import journal_of, naming_the_journal
from biorig.method.verdict.multimodal import Counted, Standing, Summary, pool, standing
from biorig.method.vocabulary import Role
from biorig.runner.technology import score_blocks
from biorig.runner.technology.score_blocks import stored_blocks
from biorig.stats.comparisons import Comparisons
from biorig.store.store import Store, StoreLike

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


def export_modality_scores(
    id_: str, store: StoreLike = DEFAULT_STORE, *, out: str | Path
) -> list[Path]:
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
        if place.role is Role.TRIAL and not tests[place.test].test.kind.is_attack:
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


def _frame(id_: str, store: StoreLike, test: str) -> tuple[pl.DataFrame, bool]:
    with reading(id_, store) as record:
        tests = record.evaluation.technology
        progress = tests[one_of("technology TEST", test, tests)]
        if not (progress.prepared and progress.counted):
            raise BadInput(f"TEST {test!r} has not been counted yet; run it first")
        return score_blocks.unpack(
            stored_blocks(record.journal, progress)
        ), progress.prepared.distance


def comparisons(id_: str, store: StoreLike = DEFAULT_STORE, *, test: str) -> Comparisons:
    """For `biorig.scores.measure`, and for plots."""
    return score_blocks.comparisons_of(*_frame(id_, store, test))


def export_scores(id_: str, store: StoreLike = DEFAULT_STORE, *, test: str, out: str | Path) -> int:
    """A Parquet file that `biorig scores` reads. People and samples are numbers. Gives its rows."""
    (frame, is_distance), out = _frame(id_, store, test), Path(out)
    if out.exists():
        raise BadInput(f"{out}: that name is taken; give another")
    table = frame.select(
        "mated", "score", reference="reference_person", probe="probe_person", search="probe_sample"
    )
    table.rename({"score": "distance"} if is_distance else {}).write_parquet(data := BytesIO())
    write_whole(out, data.getvalue())
    return len(table)
