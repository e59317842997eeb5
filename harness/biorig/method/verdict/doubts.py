"""Lists the TRIALs and enrolments of a TEST that are doubtful."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

from biorig.method.events import Ruled
from biorig.method.fold.doubts import troubled_since
from biorig.method.state.claimed_references import planned_claim
from biorig.method.state.doubts import Doubtful, Origin, TrialKey
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.status import Doubt, OpenPoint, Rule, TestStatus
from biorig.method.verdict.point_names import point_in_words
from biorig.method.vocabulary import Doubted, Level, Role, Verdict

KIND = "doubtful_trials"


@dataclass
class DoubtedTest:
    """One TEST as recorded and at worst, with the doubts between the two."""

    evaluation: EvaluationState
    recorded: TestStatus
    worst: TestStatus
    doubts: list[Doubt]

    def __post_init__(self) -> None:
        self._rulings = rulings_on(self.evaluation, self.recorded.id)
        self._upheld = next((each.point for each in self._rulings if each.upheld), None)

    @cached_property
    def status(self) -> TestStatus:
        """The TEST's status, with the verdict at worst once its point is upheld."""
        recorded, worst = self.recorded, self.worst
        if not self._upheld or recorded.is_good_for_toe is False:
            return recorded
        reason = f"an evaluator upheld {point_in_words(self._upheld)}"
        if worst.is_good_for_toe:  # its doubts have gone since, and a ruling is final
            rule = Rule("point_upheld", f"{reason}, which is final")
            return replace(recorded, verdict=Verdict.INCONCLUSIVE, meaning=None, rule=rule)
        rule = Rule("point_upheld", f"{reason}, and at worst {worst.rule.reason}")
        return replace(recorded, verdict=worst.verdict, meaning=worst.meaning, rule=rule)

    @property
    def upheld_success_at_high(self) -> str | None:
        """The point's id, if upholding it has given an attack the one success that fails."""
        return self._upheld if self._succeeds_at_high(self.worst) else None

    def points(self) -> Iterator[OpenPoint]:
        """Yields the points that were ruled on, and then the open one."""
        for ruling in self._rulings:
            question = "These TRIALs could have changed the verdict. Do they stand as recorded?"
            yield self._point(ruling.point, list(ruling.covers), question)
        covered = {doubt for ruling in self._rulings for doubt in ruling.covers}
        if not self._upheld and self._matters() and not covered.issuperset(self.doubts):
            worst = self.worst
            at_worst = f"the TEST would be {worst.verdict_in_words}: {worst.rule.reason}"
            if worst.is_good_for_toe is not False and self._succeeds_at_high(worst):
                at_worst = "an attack would have worked, and level high allows none"
            question = (
                f"If its doubtful TRIALs went against the TOE, {at_worst}. "
                "Is it certain that they did not?"
            )
            yield self._point(self._id(), self.doubts, question)

    def _matters(self) -> bool:
        recorded, worst = self.recorded, self.worst
        if recorded.within_potential is False or self._fails(recorded):
            return False
        return self._fails(worst) or bool(recorded.is_good_for_toe and not worst.is_good_for_toe)

    def _fails(self, status: TestStatus) -> bool:
        return status.is_good_for_toe is False or self._succeeds_at_high(status)

    def _succeeds_at_high(self, status: TestStatus) -> bool:
        is_high = self.evaluation.created.level is Level.HIGH
        return bool(is_high and status.within_potential and status.successes)

    def _id(self) -> str:
        """Returns the point's id.

        It changes with the list, so that nobody rules on TRIALs that they were not shown.
        """
        listed = sorted(f"{d.kind} {d.seq} {d.setting} {d.subject} {d.trial}" for d in self.doubts)
        return f"{KIND}:{self.recorded.id}:{sha256(' '.join(listed).encode()).hexdigest()[:8]}"

    def _point(self, id_: str, doubts: list[Doubt], question: str) -> OpenPoint:
        acts, test = self.evaluation.acts.behind(d.seq for d in doubts), self.recorded.id
        seq = max((doubt.seq for doubt in doubts), default=None)
        return OpenPoint(id_, "doubtful_trials", question, test, doubts=doubts, acts=acts, seq=seq)


def rulings_on(evaluation: EvaluationState, test: str) -> list[Ruled]:
    """Returns the rulings on a TEST's doubtful TRIALs."""
    return [
        ruling
        for id_, (_, ruling) in evaluation.rulings.items()
        if id_.rpartition(":")[0] == f"{KIND}:{test}"
    ]


def doubtful_trials(
    evaluation: EvaluationState, progress: TestProgress
) -> dict[TrialKey, Doubtful]:
    """Returns a TEST's doubtful TRIALs: those that the fold noted, and those that now are."""
    test, found = progress.test, dict(evaluation.doubts.trials.get(progress.test.id, {}))

    def add(key: TrialKey, claim: str | None, origin: Origin) -> Doubtful:
        known = found.get(key) or Doubtful(claim)
        found[key] = replace(known, origins=known.origins | {origin: None}, is_against_toe=True)
        return found[key]

    for seq, place, names in evaluation.doubts.overrulings.get(test.id, ()):
        if any(map(evaluation.acts.is_insider, names)):
            key = place.setting, place.subject, place.trial
            add(key, place.claim, Origin(Doubted.OVERRULED, seq))
    for key, claim, seq in _left_out(evaluation, progress):
        add(key, claim, Origin(Doubted.LEFT_OUT, seq)).is_unseen = True
    return found


def _left_out(
    evaluation: EvaluationState, progress: TestProgress
) -> Iterator[tuple[TrialKey, str | None, int]]:
    """Yields the TRIALs that were left out once their SUBJECT was known to be in trouble."""
    blocks = [(each, subject) for each in progress.settings.values() for subject in each.gaps]
    with_a_point = {
        (place.setting, place.subject, place.trial)
        for attempt in (evaluation.void_attacks.values() if blocks else ())
        if (place := attempt.place).test == progress.test.id and place.role is Role.TRIAL
    }
    for setting, subject in blocks:
        block = setting.block(subject)
        # A top-up for somebody else leaves them out anew, with all that is known by then.
        times = [*block.left_at, *(seq for seq in setting.top_ups if seq > block.left_at[0])]
        for number in block.left_out:
            key = setting.setting.id, subject, number
            claim = claim_of(progress, setting, subject, number)
            thinned = evaluation.doubts.thinned.get((progress.test.id, *key[:2]))
            troubled = troubled_since(evaluation, subject, claim)
            since = min(filter(None, (troubled, thinned)), default=0)
            if since and since <= max(times) and key not in with_a_point:
                yield key, claim, min(seq for seq in times if seq >= since)


def claim_of(
    progress: TestProgress, setting: SettingProgress, subject: str, trial: int
) -> str | None:
    """Returns whom a TRIAL that was not made would have claimed, if it is non-mated."""
    if not progress.test.kind.claims_another:
        return None
    return planned_claim(progress, setting, subject, trial) or subject


def doubtful_enrolments(
    evaluation: EvaluationState, progress: TestProgress
) -> Iterator[tuple[str, int]]:
    """Yields those who stopped trying before they enrolled, or got more tries than are allowed."""
    enrolments, rulings = evaluation.enrolments, rulings_on(evaluation, progress.test.id)
    covered = (doubt for ruling in rulings if ruling.upheld for doubt in ruling.covers)
    upheld = {doubt.subject for doubt in covered if doubt.kind is Doubted.NOT_ENROLLED}
    for subject, tries in evaluation.doubts.tries.items():
        was_called = progress.test.id in tries.tests or progress.has_block(subject)
        if subject in progress.panel.failed_to_enrol or not was_called:
            continue
        has_not_given_up = subject in enrolments.enrolled or progress.is_due(subject)
        if tries.were_too_many or subject in upheld or not has_not_given_up:
            yield subject, tries.seq
