"""The rates and the scores of each modality, where a TOE has several."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from biorig.errors import BadInput
from biorig.lab.core.output import output_folder
from biorig.lab.core.pseudonyms import one_of
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.state.evaluation import EvaluationState
from biorig.method.verdict import fused_corpus
from biorig.method.verdict.multimodal import (
    Counted,
    CountedAttempts,
    Summary,
    pool,
    standing,
    together,
)
from biorig.method.vocabulary import Role
from biorig.runner.technology import block_store, score_blocks
from biorig.runner.technology.fusion import subsystem_scores
from biorig.stats import repeatability

_OF_ATTEMPTS = {
    "search": pl.Int64,
    **dict.fromkeys(("reference", "probe", "reference_person", "probe_person"), pl.String),
    **dict.fromkeys(("score", "quality"), pl.Float64),
}


class _OverCorpus(NamedTuple):
    """An evaluation, and its technology TEST that was asked for or else its first that fuses."""

    evaluation: EvaluationState
    test: str


def summary(evaluations: Sequence[StoredEvaluation], test: str | None = None) -> Summary:
    """Returns the multimodal summary of one evaluation, or of several repeats."""
    if len({stored.id for stored in evaluations}) < max(len(evaluations), 1):
        raise BadInput("give one evaluation or more, and each only once")
    found = [_read(stored, test) for stored in evaluations]
    on_benches = [each for each in found if isinstance(each, CountedAttempts)]
    over_corpora = [each for each in found if isinstance(each, _OverCorpus)]
    if on_benches and over_corpora:
        raise BadInput("results from a bench and from a corpus are not repeats; report them apart")
    # Repeats over a corpus have the same samples. They stand side by side, and are not pooled.
    repeatability.pool({e.created.id: (fused_corpus.setup_in(e, t), {}) for e, t in over_corpora})
    summaries = [_pooled(evaluations, on_benches)] if on_benches else []
    if test is None:
        summaries += [one for each in found for one in fused_corpus.summaries(each.evaluation)]
    else:
        summaries += [fused_corpus.summary(*each) for each in over_corpora]
    return together(summaries)


def _pooled(evaluations: Sequence[StoredEvaluation], found: list[CountedAttempts]) -> Summary:
    """People with one id in several crews are one person, so that no interval is too narrow."""
    people: dict[str, str] = {}
    for stored, each in zip(evaluations, found, strict=True):
        with stored.journal() as journal:
            who, person = journal.particulars(), each.evaluation.roster.person
        people |= {person[s]: who[s].person for s in person if s in who}
    return pool([Counted(*each) for each in found], people)


def export_modality_scores(
    stored: StoredEvaluation, out: str | Path, test: str | None = None
) -> list[Path]:
    """Writes a file of scores for each modality, with nobody named, to fit a fusion on."""
    found = _read(stored, test)
    tables = (
        _of_attempts(found) if isinstance(found, CountedAttempts) else _of_corpus(stored, found)
    )
    with output_folder(out) as folder:
        files = {modality: folder / f"{modality}.csv" for modality in tables}
        if taken := [str(file) for file in files.values() if file.exists()]:
            raise BadInput(f"{', '.join(taken)}: already there; name another folder")
        for modality, file in files.items():
            with file.open("wb") as binary:
                tables[modality].write_csv(binary)
    return list(files.values())


def _of_attempts(found: CountedAttempts) -> dict[str, pl.DataFrame]:
    tables, facts = {}, found.evaluation.identity or {}
    for modality in found.fusion.modalities:
        table = pl.DataFrame(list(_rows(found, modality)), _OF_ATTEMPTS, orient="row")
        if table["score"].is_null().all():
            raise BadInput(
                f"{found.evaluation.created.id!r} holds no scores of {modality}; "
                "only TRIALs of Phase 2 give them"
            )
        tables[modality] = _named(table, facts.get(f"{modality}.score") == "distance")
    return tables


def _rows(found: CountedAttempts, modality: str) -> Iterator[tuple[object, ...]]:
    person, tests = found.evaluation.roster.person, found.evaluation.tests
    for number, attempt in enumerate(found.attempts):
        place = attempt.place
        if place.role is Role.TRIAL and not tests[place.test].test.kind.is_attack:
            pair = place.claim or place.subject, place.subject
            for part in (part for part in attempt.parts if part.modality == modality):
                yield number, *pair, *(person[each] for each in pair), part.score, part.quality


def _of_corpus(stored: StoredEvaluation, found: _OverCorpus) -> dict[str, pl.DataFrame]:
    progress = found.evaluation.technology[found.test]
    _, prepared, counted = progress.results[-1]
    if not counted.subsystems:
        raise BadInput(
            f"{stored.id!r} holds no scores of one modality; its matcher takes none alone"
        )
    with stored.journal() as journal:
        frame = score_blocks.unpack(block_store.stored_blocks(journal, progress)).frame
    tables = {}
    for modality in counted.subsystems:
        table = subsystem_scores.of_modality(frame, modality).select(
            "mated",
            pl.col("score", "quality").fill_nan(None),
            search="probe_sample",
            reference="reference_person",
            probe="probe_person",
        )
        tables[modality] = _named(table, subsystem_scores.scale_of(prepared, modality).is_distance)
    return tables


def _named(table: pl.DataFrame, is_distance: bool) -> pl.DataFrame:
    return table.rename({"score": "distance"} if is_distance else {})


def _read(stored: StoredEvaluation, test: str | None) -> CountedAttempts | _OverCorpus:
    with stored.journal() as journal:
        if test is None and (found := standing(event for _, event in journal.read())):
            return found
    with stored.loaded() as loaded:
        evaluation = loaded.evaluation
    tests = fused_corpus.fused_tests(evaluation)
    if test is not None:
        test = one_of("technology TEST", test, evaluation.technology)
        tests = [each for each in tests if each == test]
    if not tests:
        what = repr(stored.id) if test is None else f"TEST {test!r}"
        raise BadInput(
            f"{what} has one modality, or its scores are not counted yet; "
            "`biorig status` gives its rates"
        )
    return _OverCorpus(evaluation, tests[0])
