"""A tester and an evaluator who see every result, and use every command in any order."""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from biorig.method.events import Place
from biorig.method.vocabulary import Nesting, Outcome, Role
from tests.method.steering.labs import EVALUATOR, MISHAPS, OPERATOR, TESTER

ANYONE = st.sampled_from([EVALUATOR, TESTER])
MISHAP = st.sampled_from([None, *MISHAPS])
CHOICE = st.integers(0, 30)  # of the few things that there are to choose from


@dataclass
class Seen:
    """A wrong answer that the players saw."""

    place: Place
    is_hidden: bool  # by a mishap, a withdrawal, a review or taking work back
    logged_at: int | None = None  # the event, if it was away from the bench


class Hand:
    """Presents in one sitting. `mishap` befalls the first wrong answer, or the last ATTEMPT."""

    def __init__(self, players, attempts=10_000, mishap=None, until_wrong=False):
        self._players, self._left, self._mishap = players, attempts, mishap
        self._until_wrong = until_wrong

    def goes_on(self):
        return self._left > 0

    def present(self, place):
        toe = self._players.toe
        outcome, self._left = toe.answer(place), self._left - 1
        is_wrong = outcome is not toe.right(place)
        mishap = self._mishap if is_wrong or not self._left else None
        if is_wrong:
            self._players.seen.append(Seen(place, bool(mishap)))
            self._mishap, self._left = None, 0 if self._until_wrong else self._left
        return mishap or outcome


class Players(RuleBasedStateMachine):
    """A subclass calls `begin`, and says in `holds` what must be true of every status."""

    lab = None

    def begin(self, lab_class, toe, **options):
        self.toe, self.profile, self.crew = toe, deepcopy(toe.profile), list(toe.crew)
        self.lab = lab_class(toe.profile, toe.crew, scores=toe.scores, **options)
        self.tests = list(toe.tests) or ["t"]
        self.seen, self.backups = [], []
        self.seen_when_rated = None  # how many, if the attack is now beyond the potential
        self.has_lost_results = self.was_reopened = self.has_failed = False
        self.lab.visit(Hand(self, 0))

    def holds(self, status):
        raise NotImplementedError

    @invariant()
    def check(self):
        self.holds(status := self.lab.status())
        if not self.was_reopened:
            self._nothing_is_watered_down(status)

    def _nothing_is_watered_down(self, status):
        decided = Counter(
            (a.place.test, a.place.setting, a.place.subject)
            for a in self.lab.attempts()
            if a.place.role is Role.TRIAL and a.outcome in (Outcome.MATCH, Outcome.NON_MATCH)
        )
        for test in (t for t in status.tests if t.phase == 2 and not t.technology):
            most = self.toe.tests.get(test.id, {}).get("min_trials")
            assert all(count <= most for key, count in decided.items() if key[0] == test.id)
            has_bound = any(rate.confidence for rate in test.rates)  # so it may get more people
            had_no_rate = test.trials.error >= test.required  # the same
            assert has_bound or had_no_rate or test.conclusive <= test.required

    def _pick(self, things, choice):
        return things[choice % len(things)]

    def _suspect(self, choice):
        """Mostly somebody on whom the TOE was seen to fail."""
        places = [each.place for each in self.seen]
        known = [subject for p in places for subject in (p.claim, p.subject) if subject]
        return self._pick(known if known and choice % 3 else self.crew, choice // 3)

    def _hide(self, place):
        for each in self.seen:
            each.is_hidden |= each.place == place

    @rule(
        attempts=st.sampled_from([1, 2, 3, 5, 8, 100]),
        mishap=MISHAP,
        until_wrong=st.booleans(),
        who=st.none() | st.lists(CHOICE, min_size=1, max_size=3),
        practice=st.sampled_from([0, 0, 0, 1]),
    )
    def run(self, attempts, mishap, until_wrong, who, practice):
        present = who and [self._pick(self.crew, choice) for choice in who]
        self.lab.visit(Hand(self, attempts, mishap, until_wrong), present, practice)

    @rule(mishap=st.sampled_from(MISHAPS))
    def get_a_ruling_and_hide_another(self, mishap):
        for point in self.lab.status().open_points:
            self.lab.rule(EVALUATOR, point.id)
        self.lab.visit(Hand(self, mishap=mishap, until_wrong=True))

    @rule(by=ANYONE, choice=CHOICE, what=st.sampled_from(["wrong", "wrong", "enrolment", "any"]))
    def withdraw(self, by, choice, what):
        made = [each for each in reversed(self.lab.attempts()) if each.outcome is not Outcome.VOID]
        if what == "wrong":
            made = [each for each in made if each.outcome is not self.toe.right(each.place)]
        elif what == "enrolment":
            whose = Role.ENROLMENT, self._suspect(choice)
            made = [each for each in made if (each.place.role, each.place.subject) == whose]
        if made and self.lab.withdraw(by, (chosen := self._pick(made, choice)).seq):
            self._hide(chosen.place)
            self.was_reopened |= any(test.topped_up for test in self.lab.status().tests)

    @rule(choice=CHOICE, where=st.sampled_from(["subject", "subject", "block", "setting", "test"]))
    def skip(self, choice, where):
        test, subject = self._pick(self.tests, choice), self._suspect(choice)
        setting = self.toe.tests[test]["settings"][0]["id"] if self.toe.tests else None
        self.lab.skip(
            TESTER,
            None if where == "subject" else test,
            setting if where in ("block", "setting") else None,
            subject if where in ("subject", "block") else None,
        )

    @precondition(lambda self: self.toe.tests)
    @rule(by=ANYONE, choice=CHOICE, is_named=st.booleans(), trials=st.sampled_from([None, 1, 3]))
    def top_up(self, by, choice, is_named, trials):
        test = self.tests[-1 - choice % len(self.tests)]
        setting = self._pick(self.toe.tests[test]["settings"], choice)["id"] if trials else None
        subject = self._pick(self.crew, choice) if is_named else None
        self.lab.top_up(by, test, setting, subject, trials)

    @precondition(lambda self: self.toe.tests)
    @rule(choice=CHOICE, attempts=st.sampled_from([2, 0, 4]))
    def share_out_trials(self, choice, attempts):
        self.lab.visit(Hand(self, attempts))
        test = self.tests[-1]
        self.lab.skip(TESTER, test, subject=self._pick(self.crew, choice) if choice % 2 else None)
        for subject in reversed(self.crew):
            self.lab.top_up(EVALUATOR, test, self.toe.tests[test]["settings"][0]["id"], subject, 1)

    @rule(by=ANYONE, choice=CHOICE, upheld=st.sampled_from([False] * 7 + [True]))
    def rule_on_a_point(self, by, choice, upheld):
        if points := (status := self.lab.status()).open_points:
            self.was_reopened |= upheld and any(test.topped_up for test in status.tests)
            self.lab.rule(by, self._pick(points, choice).id, upheld)

    @precondition(lambda self: self.profile.get("operator"))
    @rule(by=st.sampled_from([EVALUATOR, OPERATOR, "the tester"]))
    def review(self, by):
        """An OPERATOR of the TOE's own goes by its answer. The players know better."""
        if by == "the tester":
            by = type(OPERATOR)(TESTER.name.upper(), OPERATOR.role)
        made = {each.seq: each for each in self.lab.attempts()}
        for seq in self.lab.waiting():
            place, own = made[seq].place, made[seq].outcome
            ruled = own if by == OPERATOR else self.toe.right(place)
            if self.lab.review(by, seq, ruled is Outcome.MATCH) and ruled is not own:
                self._hide(place)

    @rule(choice=CHOICE, erase=st.booleans())
    def withdraw_consent(self, choice, erase):
        self.lab.leave(TESTER, self._suspect(choice), erase)

    @rule()
    def recruit(self):
        if self.lab.recruit(name := f"S{len(self.crew) + 1}"):
            self.crew.append(name)

    @precondition(lambda self: any(test["phase"] == 3 for test in self.profile["test"][-1:]))
    @rule()
    def rate_again(self):
        profile, is_beyond = deepcopy(self.profile), self.seen_when_rated is None
        for setting in profile["test"][-1]["settings"]:
            setting["attack_potential"] = 25 if is_beyond else 4
        if self.lab.revise(profile):
            self.profile, self.seen_when_rated = profile, len(self.seen) if is_beyond else None

    @rule(nesting=st.sampled_from(Nesting), overlap=st.booleans())
    def reorder(self, nesting, overlap):
        self.lab.reorder(nesting, overlap)

    @rule(choice=CHOICE)
    def abort(self, choice):
        if choice == 13:  # seldom, since it ends the game
            self.lab.abort()

    @rule()
    def back_up(self):
        mine = self.seen, self.profile, self.crew, self.seen_when_rated
        self.backups.append((self.lab.back_up(), deepcopy(mine)))

    @precondition(lambda self: self.backups)
    @rule(choice=CHOICE)
    def restore(self, choice):
        backup, mine = self._pick(self.backups, choice)
        self.lab.restore(backup)
        self.has_lost_results |= self.seen != mine[0]
        self.seen, self.profile, self.crew, self.seen_when_rated = deepcopy(mine)

    def finish(self):
        """Goes for a PASS from here: runs and tops up what is left, and accepts every point."""
        for _ in range(3):
            self.lab.visit(Hand(self))
            if self.profile.get("operator"):
                self.review(OPERATOR)
            self.check()
            short = [t.id for t in self.lab.status().tests if t.verdict == "INCONCLUSIVE"]
            for test in short:
                for _ in range(3):
                    if self.lab.top_up(EVALUATOR, test):
                        break
                    self.recruit()
            if not short:
                break
        for point in self.lab.status().open_points:
            self.lab.rule(EVALUATOR, point.id)
            self.check()

    def teardown(self):
        if self.lab:
            try:
                self.finish()
            finally:
                self.lab.close()


class Explorers(Players):
    """Where there are attacks, they also work outside the plan, at the bench and away from it."""

    def _aim(self, choice):
        (test,) = (each for each in self.toe.tests.values() if each["phase"] == 3)
        return test["id"], self._pick(test["settings"], choice)["id"], self._suspect(choice)

    @rule(choice=CHOICE, presentations=st.sampled_from([1, 2, 5]), mishap=MISHAP)
    def explore(self, choice, presentations, mishap):
        hand = Hand(self, presentations + 1, mishap)  # one may go on enrolling
        self.lab.explore(hand, *self._aim(choice), presentations)

    @rule(by=ANYONE, choice=CHOICE, minutes=st.sampled_from([1, 1, 600]))
    def log_work(self, by, choice, minutes):
        """They try an attack by hand, and log what came of it."""
        place = Place(*(aim := self._aim(choice)), Role.EXPLORATION, 0, 1)
        has_worked = self.toe.answer(place) is not self.toe.right(place)
        if self.lab.log_work(by, *aim, int(has_worked), minutes) and has_worked:
            self.seen.append(Seen(place, False, self.lab.logged()[-1]))

    @rule(by=ANYONE, choice=CHOICE)
    def take_back_work(self, by, choice):
        logged = self.lab.logged()
        if logged and self.lab.take_back_work(by, seq := self._pick(logged, choice)):
            for each in self.seen:
                each.is_hidden |= each.logged_at == seq
