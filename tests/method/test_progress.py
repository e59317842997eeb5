"""How many TRIALs are done, planned and left out, in many random weeks."""

from collections import Counter

from biorig.method import events
from biorig.method.plan.outstanding import outstanding
from biorig.method.verdict.product import judge
from tests.method.test_random_histories import EVALUATOR, NOW, TESTER, WEEKS, Week


class WatchedWeek(Week):
    """After each event, the TRIALs that are planned are those done and those outstanding."""

    def note(self, event):
        super().note(event)
        self.compare()

    def amend(self, kind, by, *fields):
        super().amend(kind, by, *fields)
        self.compare()

    def compare(self):
        live = self.live
        due = () if live.has_ended else outstanding(live, NOW, live.attendance)
        assert live.trials_planned == live.trials_done + sum(block.trials for block in due)


def test_an_evaluation_that_has_ended_has_done_all_that_is_planned():
    seen = Counter()
    for seed in range(WEEKS):
        week = WatchedWeek(seed)
        random, live = week.random, week.live
        for _ in range(random.randint(5, 40)):
            week.act(random.choice([TESTER, EVALUATOR]))
            if random.random() < 0.03:
                week.amend(events.Erased, EVALUATOR, random.choice(list(live.roster.rank)))
        if random.random() < 0.2:
            week.note(events.Aborted(NOW, TESTER, "why"))
        week.visit(None, 5_000)
        status = judge(live)
        assert live.has_ended, seed
        assert status.trials_done == status.trials_planned, seed
        asked = sum(test.required + test.topped_up for test in status.tests)
        assert status.trials_done + status.trials_left_out == asked, seed
        seen.update({type(event) for event in week.journal} if status.trials_left_out else ["all"])
        seen["fte"] += bool(status.enrolment.failed)
        seen["control"] += any(test.failed_controls for test in status.tests)
    ways = events.Skipped, events.Consented, events.Erased, events.Aborted, events.ToppedUp
    assert all(seen[way] for way in (*ways, "fte", "control", "all"))


def test_a_new_evaluation_plans_what_its_profile_asks_for():
    for seed in range(20):
        status = judge(Week(seed).live)
        required = sum(test.required for test in status.tests)
        assert (status.trials_planned, status.trials_left_out) == (required, 0)
