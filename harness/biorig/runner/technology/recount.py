"""Counts a TEST's stored scores again, to check what its `counted` event says of them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import NamedTuple

from biorig.errors import UnsoundJournal
from biorig.method.events import Counted, Figure
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.technology import TechnologyProgress
from biorig.method.vocabulary import RULES, Metric
from biorig.runner.technology.block_store import stored_blocks
from biorig.runner.technology.census import Census
from biorig.runner.technology.counts import ScoreCounter
from biorig.runner.technology.detection.counts import DetectionCounter
from biorig.runner.technology.failures import Failures
from biorig.store.journal.journal import Journal

_TOTALS = {
    "subjects": "the SUBJECTs",
    "people": "the people",
    "mated": "the mated scores",
    "non_mated": "the non-mated scores",
    "failures": "the failures",
    "absent_pairs": "the pairs that lack rows",
}


class _Fact(NamedTuple):
    name: str
    counts: str
    is_judged: bool = False


def check(
    journal: Journal, evaluation: EvaluationState, progress: TechnologyProgress, rules: int
) -> None:
    """Raises UnsoundJournal if what is stored of a TEST is altered, or gives other counts.

    Intervals and bounds are not found again, as that can take minutes. Nor are counts that were
    made under earlier `rules`.
    """
    census = Census.journalled(journal, evaluation, progress)
    failures, blocks = Failures.stored(journal, progress), stored_blocks(journal, progress)
    prepared, recorded = progress.prepared, progress.counted
    if not (prepared and recorded and rules == RULES):
        deque(blocks, maxlen=0)
        return
    # Scores alone do not show who failed to enrol.
    untold = () if recorded.tries or not prepared.matcher else (Metric.FTE, Metric.FTA)
    if untold:
        failures = Failures(subsystems=dict.fromkeys(recorded.subsystems, Failures()))
    how = evaluation.profile, progress.test, prepared
    if progress.test.judges_pad:
        counts = DetectionCounter(*how, census, confidence=None).count(blocks)
    else:
        counter = ScoreCounter(*how, failures, census, confidence=None)
        for block in blocks:
            counter.add(block)
        counts = counter.count()
    derived = Counted(recorded.at, recorded.test, **counts)
    said, found = (list(_facts(each, untold)) for each in (recorded, derived))
    # A figure that is not judged may be left out, as an earlier release gave fewer.
    wrong = {*said} - {*found} | {fact for fact in found if fact.is_judged} - {*said}
    if fact := next((each for each in (*said, *found) if each in wrong), None):
        was, is_now = (
            next((each.counts for each in facts if each.name == fact.name), "nothing")
            for facts in (said, found)
        )
        raise UnsoundJournal(
            f"event {progress.results[-1].seq} records {was} for {fact.name} of TEST "
            f"{recorded.test}, and its scores give {is_now}"
        )


def _facts(counted: Counted, untold: tuple[Metric, ...]) -> Iterator[_Fact]:
    def of(figures: Iterable[Figure], where: str = "") -> Iterator[_Fact]:
        return (_fact(each, where) for each in figures if each.metric not in untold)

    for field, name in _TOTALS.items():
        yield _Fact(name, f"{getattr(counted, field):,}")
    yield from of(counted.figures)
    yield from of(counted.at_worst, ", at worst,")
    for split in counted.splits:
        yield from of(split.figures)
        for reference, probe, errors, tries in split.across:
            name = f"the FMR of {split.column} {probe} against {reference}"
            yield _Fact(name, f"{errors:,} of {tries:,}")
    if searched := counted.searched:
        yield _Fact("the searches", f"{searched.mated:,} and {searched.non_mated:,}")
        yield from of(searched.cmc, " without a threshold")
        for target, *figures in searched.at_fpir:
            yield from of(figures, f" at an FPIR of {target}")
    if detected := counted.detected:
        yield _Fact("the absent rows", f"{detected.absent:,}", True)
        yield from of(detected.operating_points)
        classes = {"the bona fide files": detected.bona_fide, "the attacks": detected.attacks}
        classes |= {f"the species {each.species}": each for each in detected.species}
        yield from (_Fact(name, str(asdict(each)), True) for name, each in classes.items())
    for modality, own in counted.subsystems.items():
        yield from of(own, f" of {modality}")
    for policy, figure in counted.mfte.items():
        yield from of([figure], f" by the policy {policy}")


def _fact(figure: Figure, where: str) -> _Fact:
    name = (
        f"the {figure.metric.upper()}",
        f" at an FMR of {figure.at_fmr}" * (figure.at_fmr is not None),
        f" at an APCER of {figure.at_apcer}" * (figure.at_apcer is not None),
        f" of the species {figure.species}" * (figure.species is not None),
        f" at rank {figure.rank}" * (figure.rank is not None),
        f" of {figure.column} {figure.group}" * (figure.group is not None),
        "" if figure.criterion is None else f" in criterion {figure.criterion + 1}",
    )
    further = (
        f"a rate of {figure.value}",
        f", at {figure.threshold}" * (figure.threshold is not None),
        f", of {figure.people:,} people" * bool(figure.people),
        f", of whom {figure.least_people:,} are needed" * bool(figure.least_people),
    )
    counts = f"{figure.count:,} of {figure.total:,} ({''.join(further)})"
    return _Fact("".join(name) + where, counts, figure.criterion is not None)
