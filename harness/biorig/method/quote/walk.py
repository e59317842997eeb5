"""Walks the planner through a whole evaluation in memory, against a TOE that makes no error."""

from collections import Counter, defaultdict
from datetime import UTC, datetime

from biorig.method import events
from biorig.method.events import Attempt, Member, Place
from biorig.method.fold.apply import apply
from biorig.method.plan.next_step import Computation, Measurement, Planner, Removal
from biorig.method.plan.outstanding import outstanding
from biorig.method.quote.design import Design
from biorig.method.state.evaluation import BlockKey, EvaluationState
from biorig.method.vocabulary import RULES, Outcome, Role, Staff

_BEGINNING = datetime(2000, 1, 1, tzinfo=UTC)
_NOBODY = events.Actor("plan", Staff.EVALUATOR)


class Walk:
    """The state that such a TOE leaves, and what it took beside the TRIALs and their controls.

    A visit is a stretch in which one person is at the bench, and belongs to the TEST that it
    begins in, or to the attacks that an interleaved TRIAL stands among.
    """

    def __init__(self, design: Design, crew: tuple[Member, ...]) -> None:
        # An OPERATOR is part of the TOE, so its rulings are in the true rates already.
        profile = design.profile.model_copy(update={"operator": False}).frozen()
        self.evaluation = EvaluationState(
            events.Created(
                _BEGINNING,
                _NOBODY,
                "",
                design.level,
                profile,
                {"name": ""},
                {},
                design.traits,
                crew,
            )
        )
        self.places: list[Place] = []  # of every ATTEMPT
        self.enrolments: Counter[str] = Counter()  # by TEST, as are the next three
        self.newcomers: Counter[str] = Counter()  # SUBJECTs who enrol for the first time
        self.visits: Counter[str] = Counter()
        self.people: dict[str, set[str]] = defaultdict(set)
        # The interleaved TRIALs in each block of attacks, by how many attacks came before them.
        self.interleaved: dict[BlockKey, Counter[int]] = defaultdict(Counter)
        self.own_blocks: Counter[str] = Counter()  # by TEST: those that begin among no attacks
        self._now = _BEGINNING
        self._here: set[str] = set()
        order = design.nesting, design.overlap_phases
        apply(self.evaluation, events.Reordered(_BEGINNING, _NOBODY, "", *order))
        apply(self.evaluation, events.Started(_BEGINNING, _NOBODY, "", rules=RULES))
        self._take_steps()

    @property
    def waiting_hours(self) -> float:
        """How long nothing could be done, because references were too new."""
        return (self._now - _BEGINNING).total_seconds() / 3_600

    def _take_steps(self) -> None:
        evaluation, planner = self.evaluation, Planner(self.evaluation)
        while (step := planner.next_step(self._now)) or not evaluation.is_complete:
            match step:
                case Place():
                    self._attempt(step)
                case Removal():
                    apply(evaluation, events.Removed(self._now, step.reference))
                case Measurement():
                    self._measure(step.place)
                case Computation():
                    apply(evaluation, events.Skipped(self._now, _NOBODY, "", step.test))
                case None:
                    waiting = outstanding(evaluation, self._now, evaluation.attendance)
                    self._now = min(block.until for block in waiting if block.until)
                    self._here.clear()

    def _attempt(self, place: Place) -> None:
        evaluation, now, reference = self.evaluation, self._now, None
        self._call(place)
        self.places.append(place)
        if place.role is Role.ENROLMENT:
            reference = place.subject
            self.enrolments[place.test] += 1
            self.newcomers[place.test] += place.subject not in evaluation.enrolments.enrolled
        elif place.among:
            test, setting = place.among
            attacks = evaluation.tests[test].settings[setting].block(place.subject).trials
            self.interleaved[test, setting, place.subject][len(attacks)] += 1
        elif place.role is Role.TRIAL:
            self.own_blocks[place.test] += place.trial == place.attempt == 1
        kind = evaluation.tests[place.test].test.kind.in_role(place.role)
        outcome = Outcome.NON_MATCH if kind.is_attack else kind.right_outcome  # a flag rejects
        facts = now, place, outcome, now, 0
        apply(evaluation, events.Intent(now, place))
        apply(evaluation, Attempt(*facts, attack_detected=kind.is_attack, reference=reference))

    def _call(self, place: Place) -> None:
        """Brings the person to the bench. Whoever was there goes, unless their block needs them."""
        evaluation = self.evaluation
        person = evaluation.roster.person[place.subject]
        if person not in self._here:
            self.visits[place.among[0] if place.among else place.test] += 1
        self.people[place.test].add(person)
        self._here = {person}
        if block := evaluation.current_block:
            test, setting, subject = block
            if evaluation.tests[test].settings[setting].block(subject).due:
                self._here.add(evaluation.roster.person[subject])

    def _measure(self, place: Place) -> None:
        setting = self.evaluation.tests[place.test].settings[place.setting].setting
        values = {each.name: each.stand_in for each in setting.conditions}
        measured = events.Measured(self._now, place.test, place.setting, place.subject, values)
        apply(self.evaluation, measured)
