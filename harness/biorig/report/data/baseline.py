"""Compares an evaluation's rates with those of its baseline."""

from collections.abc import Iterator
from math import hypot

from biorig.method.profile.differences import differences
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import Rate, Status
from biorig.method.verdict.product import judge
from biorig.report.data.history import History
from biorig.report.data.model import Baseline, RateChange


def against_baseline(history: History, status: Status, earlier: History) -> Baseline:
    before = judge(earlier.evaluation, intervals=True)
    was = _measured(before)
    changes = [
        _change(key[0], was[key], rate) for key, rate in _measured(status).items() if key in was
    ]
    cautions = list(_cautions(earlier.evaluation, history.evaluation))
    if len({each.fusion and each.fusion.digest for each in (earlier, history)}) > 1:
        cautions.insert(0, "the repeatability digests differ, so these are not repeats (F.2)")
    if not all(test.finished for test in before.tests):
        cautions.append("the baseline is not finished")
    return Baseline(before.id, earlier.head.hash.hex(), earlier.last_result, changes, cautions)


def _measured(status: Status) -> dict[tuple[str, str], Rate]:
    return {(t.id, r.name): r for t in status.tests for r in t.rates if r.interval}


def _change(test: str, before: Rate, now: Rate) -> RateChange:
    """Returns the difference with Newcombe's interval, which takes the rates as independent."""
    assert before.value is not None
    assert now.value is not None
    assert before.interval
    assert now.interval
    difference = now.value - before.value
    down = hypot(now.value - now.interval[0], before.interval[1] - before.value)
    up = hypot(now.interval[1] - now.value, before.value - before.interval[0])
    return RateChange(test, before, now, difference, (difference - down, difference + up))


def _cautions(earlier: EvaluationState, evaluation: EvaluationState) -> Iterator[str]:
    if earlier.simulated != evaluation.simulated:
        yield f"only {'the baseline' if earlier.simulated else 'this evaluation'} is simulated"
    was, now = (
        {
            "TOE": each.created.toe,
            "identity": each.identity or {},
            "bench": each.created.bench,
            "profile": each.profile.model_dump(mode="json", exclude_none=True),
        }
        for each in (earlier, evaluation)
    )
    yield from differences(was, now)
