"""An evaluation beside others of its TOE, which reveals a lab that tries again for a PASS."""

import re
from collections.abc import Iterator
from math import hypot

from harness.method.changes import differences
from harness.method.evaluation import Evaluation
from harness.method.events import Created, Opened
from harness.method.product import judge
from harness.method.status import Rate, Status
from harness.report.history import History
from harness.report.model import Baseline, Change
from harness.store.journal import Journal


def is_of_the_same_toe(evaluation: Evaluation, other: Journal) -> bool:
    """By its name however that is spelt, or by a serial number, which a new name does not hide."""
    if not isinstance(created := other.event(1), Created):
        return False
    ours = evaluation.created
    if created.id == ours.baseline or created.baseline == ours.id:
        return True
    if _plain(created.toe["name"]) == _plain(ours.toe["name"]):
        return True
    if not (serials := _serials(ours.toe) | _serials(evaluation.identity or {})):
        return False
    reported = next((event.identity for _, event in other.find(Opened)), {})
    return bool(serials & (_serials(created.toe) | _serials(reported)))


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def _serials(facts: dict[str, str]) -> set[str]:
    # Zeroes are what a module says when it has no number.
    return {_plain(fact) for key, fact in facts.items() if "serial" in key and fact.strip("0 ")}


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


def _change(test: str, before: Rate, now: Rate) -> Change:
    """Newcombe's interval of a difference, from each rate's own. It takes them as independent."""
    assert before.value is not None
    assert now.value is not None
    assert before.interval
    assert now.interval
    difference = now.value - before.value
    down = hypot(now.value - now.interval[0], before.interval[1] - before.value)
    up = hypot(now.interval[1] - now.value, before.value - before.interval[0])
    return Change(test, before, now, difference, (difference - down, difference + up))


def _cautions(earlier: Evaluation, evaluation: Evaluation) -> Iterator[str]:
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
