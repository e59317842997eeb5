"""Many random weeks in memory, against plain counting. tests/lab has a few through the store."""

import os
from collections import Counter, defaultdict
from datetime import UTC, datetime
from random import Random

import pytest

from biorig.errors import NotAllowed
from biorig.method import events
from biorig.method.authority import admit
from biorig.method.fold.apply import apply
from biorig.method.plan.next_step import Planner, Removal
from biorig.method.plan.outstanding import why_nothing_is_due
from biorig.method.plan.top_up import propose
from biorig.method.state.crew import Pairs
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.trial import TrialRules
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import Consent, Level, Nesting, Outcome, Role, Ruling, Staff
from tests.support.lab import attack, mated, non_mated

NOW = datetime(2027, 1, 4, tzinfo=UTC)
TESTER, EVALUATOR = events.Actor("t", Staff.TESTER), events.Actor("e", Staff.EVALUATOR)
WEEKS = int(os.environ.get("RANDOM_WEEKS", "150"))


def a_test(random, id_):
    def few():
        return random.randint(1, 3)

    keys = {
        "id": id_,
        "settings": [{"id": f"k{n}"} for n in range(random.randint(1, 2))],
        "max_attempts": few(),
        "min_subjects": (subjects := few()),
        "min_people": random.randint(1, subjects),
        "min_trials": few(),
        "retry_non_match": random.random() < 0.3,
    }
    limit = {"at_most": random.choice([0.1, 0.3, 0.5])}
    if random.random() < 0.3:
        limit = {"at_most": 0.9, "confidence": 0.6}
    match random.choice(["mated", "mated", "non_mated", "impostor"]):
        case "mated":
            criteria = [{"metric": random.choice(["frr", "fnmr", "fta", "gfrr"]), **limit}]
            return mated(**keys, criteria=criteria, max_test_non_matches=2 * few())
        case "non_mated":
            return non_mated(**keys, criteria=[{"metric": "far", **limit}])
    criteria = [{"metric": "iapar", **limit}]
    return attack(**keys, criteria=criteria, max_test_matches=few(), controls=few() - 1)


class Week:
    def __init__(self, seed):
        self.random = random = Random(seed)
        tests = [a_test(random, f"t{n}") for n in range(2)]
        profile = {"name": "x", "modality": "x", "test": tests, "operator": random.random() < 0.2}
        crew = tuple(events.Member(f"s{n}", f"p{n or 1}") for n in range(6))
        traits = events.Traits(holds_one=random.random() < 0.3)
        created = events.Created(
            NOW, TESTER, "e", Level.BASIC, profile, {"name": "x"}, {}, traits, crew
        )
        self.journal, self.live = [created], EvaluationState(created)
        self.quality = random.choice([0.6, 0.8, 0.95])
        self.amend(events.Reordered, EVALUATOR, random.choice(list(Nesting)), random.random() < 0.5)

    def note(self, event):
        apply(self.live, event)
        self.journal.append(event)

    def amend(self, kind, by, *fields):
        try:
            admit(self.live, event := kind(NOW, by, "why", *fields))
        except NotAllowed:
            return
        self.journal.append(event)

    def visit(self, present, steps):
        self.note(events.Started(NOW, TESTER, "1", present))
        planner = Planner(self.live)
        for _ in range(steps):
            if not (step := planner.next_step(NOW)):
                if self.live.is_complete and not self.live.has_ended:
                    self.note(events.Finished(NOW, judge(self.live).verdict, {}))
                return True
            if isinstance(step, Removal):
                self.note(events.Removed(NOW, step.reference))
            else:
                self.attempt(step)
        return False

    def attempt(self, place):
        random, kind = self.random, self.live.tests[place.test].test.kind
        right = (
            Outcome.MATCH
            if kind.presentation == "mated" or place.role != Role.TRIAL
            else Outcome.NON_MATCH
        )
        outcome = right if random.random() < self.quality else random.choice(list(Outcome))
        reference = None
        if place.role is Role.ENROLMENT and outcome is not Outcome.VOID:
            reference = place.subject if outcome is Outcome.MATCH else None
            outcome = Outcome.MATCH if reference else Outcome.ERROR
        self.note(events.Intent(NOW, place))
        self.note(events.Attempt(NOW, place, outcome, NOW, 0, reference=reference))
        if self.live.profile.operator and outcome in (Outcome.MATCH, Outcome.NON_MATCH):
            self.note(events.Kept(NOW, len(self.journal), "review", "0" * 64))

    def act(self, by):
        random, live = self.random, self.live
        subject, test = random.choice(list(live.roster.members)), random.choice(list(live.tests))
        made = [(n, e) for n, e in enumerate(self.journal, 1) if isinstance(e, events.Attempt)]
        match random.randrange(12):
            case 0 | 1 if made:
                self.amend(events.Withdrawn, by, *random.choice(made[-random.randint(1, 20) :]))
            case 2:
                setting, who = random.choice([None, "k0"]), random.choice([(), *[(subject,)] * 4])
                self.amend(events.Skipped, by, test, setting, who)
            case 3 if random.random() < 0.4:
                self.amend(events.Consented, by, live.roster.person[subject], Consent.WITHDRAWN)
            case 4 | 5:
                try:
                    extra = propose(
                        live, live.tests[test], None, random.choice([None, subject]), None
                    )
                except NotAllowed:
                    return
                self.amend(events.ToppedUp, by, test, tuple(extra))
            case 6:
                for point in judge(live).open_points[:1]:
                    self.amend(events.Ruled, by, point.id, False, tuple(point.doubts))
                for seq in [*filter(live.is_waiting, live.reviews.decisions)]:
                    self.amend(events.Reviewed, by, seq, "o", random.choice(list(Ruling)))
            case 7:
                name = len(live.roster.members)
                self.amend(events.Recruited, by, (events.Member(f"s{name}", f"p{name}"),))
            case _:
                people = random.sample(list(live.roster.rank), random.randint(1, 3))
                self.visit(random.choice([None, tuple(people)]), random.randint(1, 30))

    def check(self):
        status, afresh = judge(self.live, intervals=True), EvaluationState(self.journal[0])
        for event in self.journal[1:]:
            apply(afresh, event)
        assert judge(afresh, intervals=True) == status
        withdrawn = {e.seq for e in self.journal if isinstance(e, events.Withdrawn)}
        trials = defaultdict(lambda: defaultdict(list))
        for seq, e in enumerate(self.journal, 1):
            counts = isinstance(e, events.Attempt) and seq not in withdrawn and e.outcome != "VOID"
            if counts and (p := e.place).role is Role.TRIAL:
                trials[p.test][p.setting, p.subject, p.trial].append(e.outcome)
        for found in status.tests:
            test, made = self.live.tests[found.id].test, trials[found.id]
            assert all(len(each) <= test.max_attempts for each in made.values())
            assert found.conclusive <= found.required + found.topped_up
            if not self.live.profile.operator:
                results = Counter(min(each, key=list(Outcome).index) for each in made.values())
                assert found.trials.match == results["MATCH"]
                assert found.trials.non_match <= results["NON_MATCH"]
                assert test.retry_non_match or found.trials.non_match == results["NON_MATCH"]
        ruled = Counter(operator for operator, _ in self.live.reviews.rulings.values())
        assert {o.name: o.mated + o.non_mated + o.attacks for o in status.operators} == ruled
        return status


@pytest.mark.parametrize("part", range(2))
def test_random_weeks(part):
    verdicts = Counter()
    for seed in range(part, WEEKS, 2):
        week = Week(seed)
        for _ in range(week.random.randint(5, 50)):
            week.act(week.random.choice([TESTER, EVALUATOR]))
        assert week.visit(None, 5_000), seed
        assert week.live.is_complete, seed
        before = week.check()
        for _ in range(25):
            week.act(TESTER)
        assert week.visit(None, 5_000), seed
        after = week.check()
        assert before.verdict != "FAIL" or after.verdict == "FAIL", seed
        assert after.verdict != "PASS" or before.verdict == "PASS", seed
        verdicts[before.verdict] += 1
    assert len(verdicts) == 3


def contents(value):
    """Returns all that a record holds, as plain data. Pairs and rules only remember answers."""
    if isinstance(value, dict):
        return [(key, contents(each)) for key, each in value.items()]
    if isinstance(value, list):
        return [contents(each) for each in value]
    if isinstance(value, set):
        return frozenset(value)
    if type(value).__module__.startswith("biorig.method.state") and hasattr(value, "__dict__"):
        return None if isinstance(value, Pairs | TrialRules) else contents(vars(value))
    return value


def test_planning_and_judging_leave_no_mark_on_the_state():
    for seed in range(20):
        week = Week(seed)
        for _ in range(30):
            week.act(EVALUATOR)
        judge(week.live, intervals=True)
        why_nothing_is_due(week.live, NOW)
        unread = EvaluationState(week.journal[0])
        for event in week.journal[1:]:
            apply(unread, event)
        assert contents(week.live) == contents(unread), seed
