"""The one point that a TEST raises where its verdict at worst is worse than its own."""

from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256

from harness.method.evaluation import Evaluation
from harness.method.events import Ruled
from harness.method.status import Doubt, OpenPoint, Rule, TestStatus
from harness.method.verdict import with_verdict
from harness.method.words import Level, Verdict

KIND = "doubtful_trials"


class DoubtedTest:
    """One TEST as recorded and at worst, with the doubts between the two."""

    def __init__(
        self, evaluation: Evaluation, recorded: TestStatus, worst: TestStatus, doubts: list[Doubt]
    ) -> None:
        self._evaluation = evaluation
        self._recorded = recorded
        self._worst = worst
        self._doubts = doubts
        self._rulings = rulings_on(evaluation, recorded.id)
        self._upheld = next((each.point for each in self._rulings if each.upheld), None)

    @cached_property
    def status(self) -> TestStatus:
        """The recorded counts. Once the point is upheld, the verdict is that at worst."""
        recorded, worst = self._recorded, self._worst
        if not self._upheld or recorded.is_good_for_toe is False:
            return recorded
        reason = f"an evaluator upheld the point {self._upheld}"
        if worst.is_good_for_toe:  # its doubts have gone since, and a ruling is final
            return with_verdict(recorded, Verdict.INCONCLUSIVE, Rule("point_upheld", reason))
        rule = Rule("point_upheld", f"{reason}, and at worst {worst.rule.reason}")
        return with_verdict(recorded, worst.verdict, rule)

    @property
    def upheld_success_at_high(self) -> str | None:
        """The point's id, if upholding it has given an attack the one success that fails."""
        return self._upheld if self._succeeds_at_high(self._worst) else None

    def points(self) -> Iterator[OpenPoint]:
        """Yields those that were ruled on, and then the open one."""
        for ruling in self._rulings:
            question = "These TRIALs could have changed the verdict. Do they stand as recorded?"
            yield self._point(ruling.point, list(ruling.covers), question)
        covered = {doubt for ruling in self._rulings for doubt in ruling.covers}
        if not self._upheld and self._matters() and not covered.issuperset(self._doubts):
            worst = self._worst
            at_worst = f"the TEST would be {worst.verdict_in_words}: {worst.rule.reason}"
            if worst.is_good_for_toe is not False and self._succeeds_at_high(worst):
                at_worst = "an attack would have worked, and level high allows none"
            question = (
                f"If its doubtful TRIALs went against the TOE, {at_worst}. "
                "Is it certain that they did not?"
            )
            yield self._point(self._id(), self._doubts, question)

    def _matters(self) -> bool:
        recorded, worst = self._recorded, self._worst
        if recorded.within_potential is False or self._fails(recorded):
            return False
        return self._fails(worst) or bool(recorded.is_good_for_toe and not worst.is_good_for_toe)

    def _fails(self, status: TestStatus) -> bool:
        return status.is_good_for_toe is False or self._succeeds_at_high(status)

    def _succeeds_at_high(self, status: TestStatus) -> bool:
        is_high = self._evaluation.created.level is Level.HIGH
        return bool(is_high and status.within_potential and status.successes)

    def _id(self) -> str:
        """It changes with the list, so that nobody rules on TRIALs that they were not shown."""
        listed = sorted(f"{d.kind} {d.seq} {d.setting} {d.subject} {d.trial}" for d in self._doubts)
        return f"{KIND}:{self._recorded.id}:{sha256(' '.join(listed).encode()).hexdigest()[:8]}"

    def _point(self, id_: str, doubts: list[Doubt], question: str) -> OpenPoint:
        acts, test = self._evaluation.acts.behind(d.seq for d in doubts), self._recorded.id
        return OpenPoint(id_, "doubtful_trials", question, test, doubts=doubts, acts=acts)


def rulings_on(evaluation: Evaluation, test: str) -> list[Ruled]:
    """Returns the rulings on a TEST's doubtful TRIALs."""
    return [
        ruling
        for id_, (_, ruling) in evaluation.rulings.items()
        if id_.rpartition(":")[0] == f"{KIND}:{test}"
    ]
