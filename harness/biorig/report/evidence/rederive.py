"""Compares recorded findings with those that today's rules give.

Findings of today's rules must be the same, or the record is not sound. Those of earlier rules may
differ in all that rules decide, and each such record is told of.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from msgspec import to_builtins

from biorig.errors import UnsoundJournal
from biorig.method.events import Counted, Event, Finished, Issued
from biorig.method.profile.kinds import PHASES
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import Rule, Status, TestStatus
from biorig.method.verdict.point_names import point_in_words
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import RULES, Verdict
from biorig.report.data.findings import Figures, Findings, Tallies, differences
from biorig.store.journal.replay import NUMBERED, refuse_later


@dataclass(frozen=True)
class RuleChange:
    """A record of earlier rules that differs from what today's rules give for the same events."""

    record: str
    rules: int  # the number that it was made under
    recorded: Verdict  # the product's
    today: Verdict
    finding: str  # the first that differs
    rule: Rule | None  # today's that makes the difference; None where only figures differ


def in_words(changes: list[RuleChange]) -> list[str]:
    """Returns both verdicts and the cause, once for the records that share them."""
    records = defaultdict(list)
    for each in changes:
        why = f"Rule {each.rule.name}: {each.rule.reason}" if each.rule else each.finding
        records[each.rules, each.recorded, each.today, why].append(each.record)
    return [
        f"Recorded under rules {rules}: {recorded} ({', '.join(names)}). "
        f"By today's rules {RULES}: {today}. {why}{'.' * (not why.endswith('?'))}"
        for (rules, recorded, today, why), names in records.items()
    ]


def as_reported(evaluation: EvaluationState, stated: Findings, issued: Issued | None) -> Status:
    """Returns the status that a report should have. Other evaluations are the lab's own word."""
    return replace(
        judge(evaluation),
        other_evaluations=stated.other_evaluations or [],
        authorised_by=issued.by.act() if issued else None,
    )


class FindingsCheck:
    """Checks each record of findings. Give it the events and the other records in order."""

    def __init__(self) -> None:
        self.changes: list[RuleChange] = []
        # The highest so far. No biorig goes on with a later one's journal, so whatever claims a
        # lower number after this is held to this one.
        self.rules = 1
        self.counted_under: dict[str, int] = {}  # by technology TEST

    def follow(self, evaluation: EvaluationState, event: Event) -> None:
        if isinstance(event, NUMBERED):
            self.claim(event.rules, f"event {evaluation.seq}")
        if isinstance(event, Counted):
            self.counted_under[event.test] = self.rules
        if isinstance(event, Finished):
            self._finished(event, judge(evaluation))

    def claim(self, rules: int, record: str) -> None:
        """Notes the rules that a record was made under. Raises CannotWork if they are later."""
        refuse_later(rules, record)
        self.rules = max(self.rules, rules)

    def findings(
        self,
        record: str,
        stated: Findings,
        status: Status,
        rates: tuple[Figures, Figures] | tuple[None, None] = (None, None),
    ) -> None:
        """Checks stated findings. `rates` are those that a report gives, and that it should."""
        self.claim(stated.rules or 1, record)
        said = to_builtins(stated) | {"rates": to_builtins(rates[0])}
        due = to_builtins(Findings.of(status, self.rules)) | {"rates": to_builtins(rates[1])}
        if self.rules == RULES:
            return require_same(record, said, due)
        require_same(record, Tallies.of(stated), Tallies.of(status))
        # What earlier rules did not record is no difference.
        if finding := next(_differences(record, said, due, only_stated=True), None):
            tests = {test.id: test.verdict for test in stated.tests}
            points = {point.id for point in stated.open_points}
            self._tell(record, finding, status, stated.verdict, tests, points)
        return None

    def _finished(self, recorded: Finished, status: Status) -> None:
        record = f"event {status.seq}"
        pairs = {
            f"TEST {t.id}": (_as_recorded(t, recorded), t.verdict_in_words) for t in status.tests
        }
        pairs["the product"] = recorded.verdict, status.verdict
        for what, (was, is_now) in pairs.items():
            if was != is_now:
                finding = f"{record} records {was} for {what}, and the ATTEMPTs give {is_now}"
                if self.rules == RULES:
                    raise UnsoundJournal(finding)
                return self._tell(record, finding, status, recorded.verdict, recorded.tests, set())
        return None

    def _tell(
        self,
        record: str,
        finding: str,
        status: Status,
        verdict: Verdict,
        tests: dict[str, Verdict],
        points: set[str],
    ) -> None:
        rule = next(_new_rules(status, verdict, tests, points), None)
        self.changes.append(RuleChange(record, self.rules, verdict, status.verdict, finding, rule))


def _as_recorded(test: TestStatus, recorded: Finished) -> str:
    """Returns the verdict that an event has for a TEST, as people are shown it."""
    if not (verdict := recorded.tests.get(test.id)):
        return "no verdict"
    meaning = PHASES[test.phase].meanings.get(verdict)
    return replace(test, verdict=verdict, meaning=meaning).verdict_in_words


def _new_rules(
    status: Status, verdict: Verdict, tests: dict[str, Verdict], points: set[str]
) -> Iterator[Rule]:
    """Yields the rules behind what is not as recorded, from the most particular on."""
    for test in status.tests:
        if tests.get(test.id) is not test.verdict:
            reason = f"TEST {test.id} is {test.verdict_in_words}, because {test.rule.reason}"
            yield Rule(test.rule.name, reason, test.rule.clause)
    if status.verdict is Verdict.FAIL and verdict is not Verdict.FAIL:
        yield status.rule
    for point in status.open_points:
        if point.id not in points:
            yield Rule(point.kind, f"{point_in_words(point.id)} is open. {point.question}")
    if status.verdict is not verdict:
        yield status.rule


def require_same(record: str, stated: object, derived: object) -> None:
    """Raises UnsoundJournal at the first place where a record differs from the journal."""
    for finding in _differences(record, stated, derived, only_stated=False):
        raise UnsoundJournal(finding)


def _differences(record: str, stated: object, derived: object, only_stated: bool) -> Iterator[str]:
    for place, said, found in differences(to_builtins(stated), to_builtins(derived), only_stated):
        yield f"{record} has {said} for{place}, and the journal gives {found}"
