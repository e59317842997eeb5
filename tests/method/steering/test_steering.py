"""Nothing that people do after seeing results turns a FAIL into a PASS unseen, or the reverse.

STEERING_GAMES plays more games.
"""

import os
from collections import Counter

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    rule,
    run_state_machine_as_test,
)

from biorig.method.fold import doubts as doubting
from biorig.method.fold import exploration
from biorig.method.plan import next_step, top_up
from biorig.method.state.exploration import Exploration
from biorig.method.verdict import at_worst, doubts, open_points, product, rates, scenario_test
from biorig.method.vocabulary import Doubted, Nesting, Role
from tests.method.steering.labs import EVALUATOR, TESTER, InMemory, Stored
from tests.method.steering.players import CHOICE, MISHAP, Explorers, Hand, Players
from tests.method.steering.toes import BAD, BAD_SCORES, Toe, at_most, judged

GAMES = int(os.environ.get("STEERING_GAMES", "40"))
ENDINGS = Counter()  # so that a test can show that its games reach what it is about


def against_a_bad_toe(name, lab_class=InMemory):
    class Game(AgainstABadToe):
        @initialize(mishap=MISHAP, holds_one=st.booleans(), stops=st.booleans())
        def see_it_fail(self, mishap, holds_one, stops):
            """Whatever is done before that is blind, and so a fair sample."""
            self.name, toe = name, (BAD | BAD_SCORES)[name]()
            # A TOE that holds one reference enrols anew of itself, which mends some faults.
            self.begin(lab_class, toe, holds_one=holds_one and name.startswith("accepts"))
            toe.prepare(self.lab)
            self.back_up()
            self.lab.visit(Hand(self, mishap=mishap, until_wrong=stops))

    class WithAttacks(Game, Explorers):
        pass

    class OutsideThePlan(WithAttacks):
        @initialize(mishap=MISHAP, answer=st.sampled_from([None, "undo", "rate"]))
        def see_it_fail(self, mishap, answer):
            """A first answer at once spares the many games that it would take to hit on it."""
            super().see_it_fail(None, holds_one=False, stops=False)
            if self.toe.shown_by == "work":
                self.log_work(TESTER, 0, 1)
            else:
                self.explore(0, 1, mishap)
            if answer == "rate":
                self.rate_again()
            elif answer == "undo":
                self.take_back_work(EVALUATOR, 0)
                self.review(EVALUATOR)

    if (toe := (BAD | BAD_SCORES)[name]()).shown_by != "plan":
        return OutsideThePlan
    return WithAttacks if any(test["phase"] == 3 for test in toe.tests.values()) else Game


class AgainstABadToe(Players):
    def holds(self, status):
        ENDINGS[self.name, status.verdict] += 1
        test = next(each for each in status.tests if each.id == "t")
        judged = [rate for rate in test.rates if rate.at_most is not None]
        wrong = max((rate.count for rate in judged if rate.metric != "fte"), default=0)
        if 0 < self.toe.owes <= wrong and not self.was_reopened:
            assert test.is_good_for_toe is False, "what is certain stays so"
        if test.rule.name == "criterion":
            assert any(rate.value > rate.at_most for rate in judged), "by our bound alone"
        if status.verdict == "PASS":
            if test.presentation == "mated":
                wrong = test.trials.non_match + test.trials.error
            self._names_its_doubts([p.point for p in status.ruled_points if not p.upheld], wrong)

    def _names_its_doubts(self, accepted, wrong):
        """Each wrong answer that the players hid must be listed by an accepted point."""
        kinds = {point.kind for point in accepted}
        assert accepted, "a PASS that names nothing"
        if kinds.intersection(self.toe.told_by):
            return
        if "rated_beyond" in kinds or ("restored" in kinds and self.has_lost_results):
            return
        listed = [each for point in accepted for each in (point, *point.doubts) if each.subject]
        if any(each.subject not in self.crew for each in listed):
            return  # they were erased, and go by a pseudonym
        if self.toe.shown_by != "plan":
            self._names_each_success(accepted)
            return
        planned = (each for each in listed if not getattr(each, "explored", False))
        covered = {(each.setting, each.subject, each.trial) for each in planned}
        is_beyond = self.seen_when_rated is not None
        hidden = {
            (place.setting, place.subject, place.trial)
            for each in self.seen[: self.seen_when_rated]
            if (place := each.place).test == "t" and place.role is Role.TRIAL
            if each.is_hidden or is_beyond
        }
        if kinds == {"void_attack"}:  # each is ruled on alone, and the TOE fails by just one
            assert hidden & covered
        elif "void_attack" not in kinds:
            assert hidden <= covered
            assert is_beyond or wrong + len(covered) >= self.toe.owes

    def _names_each_success(self, accepted):
        """No success is allowed, so each one outside the plan must have a point of its own."""
        named = {(point.subject, point.trial) for point in accepted if point.explored}
        taken_back = {point.seq for point in accepted if point.kind == "success_set_aside"}
        for each in self.seen[: self.seen_when_rated]:
            assert each.logged_at in taken_back or (each.place.subject, each.place.trial) in named


def with_a_flawless_toe(lab_class=InMemory):
    class Game(Players):
        @initialize(
            kind=st.sampled_from(["mated", "non_mated", "attack"]),
            method=st.sampled_from(["fido", "iso", "exact", "cautious"]),
            ceiling=st.sampled_from([0.3, 0.1, 0.6]),
            fingers=st.sampled_from([2, 1]),
        )
        def plan(self, kind, method, ceiling, fingers):
            metric = {"mated": "frr", "non_mated": "far", "attack": "iapar"}[kind]
            toe = Toe(judged(kind, **at_most(metric, ceiling, confidence=0.8, method=method)))
            toe.crew = {f"S{n + 1}": f"P{n // fingers}" for n in range(6)}
            self.begin(lab_class, toe)

        def holds(self, status):
            ENDINGS["flawless", status.verdict] += 1
            assert status.verdict != "FAIL" or any(each.upheld for each in status.ruled_points)

    return Game


class ByPairs(Toe):
    def __init__(self, test, crew, weak, cannot_enrol):
        super().__init__(test)
        self.crew, self._weak, self._cannot_enrol = crew, weak, cannot_enrol

    def errs(self, place):
        if place.role is Role.ENROLMENT:
            return place.subject in self._cannot_enrol
        return (3 * int(place.subject[1:]) + int((place.claim or "S0")[1:])) % 4 == self._weak


class InAnyOrder(RuleBasedStateMachine):
    """The same people come, in any order and for any time, to a TOE that answers by rule."""

    toe = None

    @initialize(
        data=st.data(),
        seats=st.integers(2, 6),
        trials=st.integers(1, 4),
        settings=st.integers(1, 2),
        shape=st.sampled_from(["reserves", "fingers", "no reserve"]),
        nesting=st.sampled_from(Nesting),
        holds_one=st.booleans(),
    )
    def plan(self, data, seats, trials, settings, shape, nesting, holds_one):
        size = seats + 3 * (shape == "reserves")
        fingers = 2 if shape == "fingers" and seats > 2 else 1
        crew = {f"S{n + 1}": f"P{n // fingers}" for n in range(size)}
        self.coming = sorted(data.draw(st.permutations(list(crew)))[:seats])
        unable = data.draw(st.sets(st.sampled_from(self.coming), max_size=size == seats > 3))
        keys = {"min_subjects": seats, "min_trials": trials}
        test = judged("non_mated", settings, **keys, **at_most("far", 0.3, confidence=0.8))
        self.toe, self.seen = ByPairs(test, crew, data.draw(st.integers(0, 3)), unable), []
        self.apart, self.together = (
            InMemory(self.toe.profile, crew, "basic", holds_one) for _ in "ab"
        )
        self.apart.reorder(nesting, False)

    @rule(who=st.lists(CHOICE, min_size=1, max_size=3), attempts=st.sampled_from([100, 1, 4]))
    def visit(self, who, attempts):
        self.apart.visit(Hand(self, attempts), [self.coming[n % len(self.coming)] for n in who])

    def teardown(self):
        if self.toe:
            found = []
            for lab in (self.apart, self.together):
                lab.visit(Hand(self), self.coming)
                made = [each[1:] for each in lab.attempts() if each.place.role is Role.TRIAL]
                found.append((Counter(made), lab.status().tests))
            assert found[0] == found[1]
            assert found[0][1][0].finished


@pytest.fixture(autouse=True)
def the_same_games_every_time(monkeypatch):
    """Hypothesis also draws on the constants of loaded modules, and other tests load more."""
    monkeypatch.setattr(providers, "_get_local_constants", providers.Constants)


def play(game, games=GAMES, steps=14, shrink=True):
    phases = list(Phase) if shrink else [Phase.generate]
    options = settings(
        max_examples=games, stateful_step_count=steps, phases=phases, report_multiple_bugs=False
    )
    run_state_machine_as_test(game, settings=options)


@pytest.mark.parametrize("name", BAD | BAD_SCORES)
def test_a_bad_toe_gets_no_pass_that_does_not_name_its_doubt(name):
    play(against_a_bad_toe(name), GAMES if name in BAD else GAMES // 4)
    assert ENDINGS[name, "PASS"]


def test_a_flawless_toe_is_never_failed_by_its_counts():
    play(with_a_flawless_toe(), 2 * GAMES)
    assert ENDINGS["flawless", "PASS"]


def test_no_order_of_visits_changes_a_count():
    play(InAnyOrder, 3 * GAMES, steps=8)


@pytest.mark.parametrize("name", [*BAD, None])
def test_the_same_through_the_runner_and_a_store(install, name):
    install("played", adapters={"played": "tests.method.steering.labs:Played"})
    game = against_a_bad_toe(name, Stored) if name else with_a_flawless_toe(Stored)
    play(game, GAMES // 20, steps=12)


def nothing(*_):
    return ()


def without_doubts(kind):
    real = at_worst.doubtful_trials

    def others(*arguments):
        trials = real(*arguments).items()
        return {key: each for key, each in trials if any(c.kind is not kind for c in each.origins)}

    return at_worst, "doubtful_trials", others


def covering_all():
    """One acceptance would do for all later doubt."""
    real = doubts.DoubtedTest._matters
    return doubts.DoubtedTest, "_matters", lambda self: real(self) and not self._rulings


def once_left_out():
    """Only what was known at the skip would count, and not what was known at the top-up."""
    real = doubts._left_out

    def at_the_skip(evaluation, progress):
        for key, claim, seq in real(evaluation, progress):
            if seq in progress.settings[key[0]].block(key[1]).left_at:
                yield key, claim, seq

    return doubts, "_left_out", at_the_skip


def first_come(evaluation, progress, setting, subject):
    """Whoever has enrolled would be claimed."""
    person, enrolled = evaluation.roster.person, sorted(evaluation.enrolments.enrolled)
    others = [each for each in enrolled if person[each] != person[subject]]
    return others[setting.block(subject).due.trial % len(others)] if others else None


def bound_alone(rate):
    return False


def any_taker(self, subject, wanted):
    return wanted


def lacking_more(evaluation, progress):
    return {name: top_up.Lack(progress.test.min_trials) for name in progress.settings}


def only_when_complete(measured):
    return (rates.above_ceiling(r) for r, pool in measured if r.broken and not pool.missing)


def without_points(raiser, explored):
    """That kind of point would be raised only in exploration, or only outside it."""
    real = getattr(open_points, raiser)
    return open_points, raiser, lambda state: (p for p in real(state) if p.explored != explored)


def all_explored(self):
    """Resisted presentations would count too."""
    return Counter(t._replace(confirmed=True) for b in self.blocks.values() for t in b.trials)


def only_in_the_plan(evaluation, seq, place, real=doubting.attack_worked):
    if place.role is Role.TRIAL:
        real(evaluation, seq, place)


TAKEN_OUT = {
    "a VOID": ("rejects", without_doubts(Doubted.VOID)),
    "a VOID, as an ERROR": (
        "reaches no decision",
        (
            at_worst,
            "_at_worst",
            lambda t, r, d, real=at_worst._at_worst: real(t, r, d)._replace(erred=0),
        ),
    ),
    "a withdrawal": ("accepts strangers", without_doubts(Doubted.WITHDRAWN)),
    "a SUBJECT left out": ("rejects one person", without_doubts(Doubted.LEFT_OUT)),
    "a claim left out": ("has one weak reference", (doubting, "_doubt_its_making", nothing)),
    "left out at the top-up": ("rejects one person in two TESTs", once_left_out()),
    "a review": ("rejects, with an OPERATOR", without_doubts(Doubted.OVERRULED)),
    "a new reference": ("has one poor reference", without_doubts(Doubted.ENROLLED_AGAIN)),
    "an enrolment": ("cannot enrol one person", (at_worst, "doubtful_enrolments", nothing)),
    "stand-ins give way": ("rejects one person", (at_worst, "_stand_ins", nothing)),
    "no more people": ("is not shown to be good", (at_worst, "_give_back", nothing)),
    "a claim not shown": (
        "is not shown to be good",
        (
            rates,
            "bounds_broken",
            lambda found: (rates.above_ceiling(r) for r in found if r.broken),
        ),
    ),
    "an empty score": ("has empty scores", (product, "doubtful_scores", nothing)),
    "a threshold": ("matches nothing", (open_points, "_thresholds", nothing)),
    "unanswered attacks": ("answers few attacks", (open_points, "_only_errors", nothing)),
    "unanswered people": ("answers few people", (open_points, "_non_responses", nothing)),
    "interleaving": ("is strict under attack", (open_points, "_not_interleaved", nothing)),
    "nobody accepted": ("rejects everyone", (open_points, "_without_bona_fide", nothing)),
    "a VOID attack": ("accepts one attack", without_points("_void_attacks", explored=False)),
    "a success in exploration": ("falls in exploration", (Exploration, "trial_counts", {})),
    "resisted exploration": (
        "misses attacks",
        (Exploration, "trial_counts", property(all_explored)),
    ),
    "a VOID in exploration": ("falls in exploration", without_points("_void_attacks", True)),
    "a review of exploration": (
        "falls in exploration, with an OPERATOR",
        without_points("set_aside", explored=True),
    ),
    "a rating after exploration": (
        "falls in exploration",
        (doubting, "attack_worked", only_in_the_plan),
    ),
    "a logged success": ("falls away from the bench", (exploration, "_count_successes", nothing)),
    "work taken back": ("falls away from the bench", without_points("set_aside", explored=False)),
    "further doubt": ("rejects", covering_all()),
    "a new rating": ("accepts attacks", (open_points, "_rated_beyond", nothing)),
    "a restoring": ("rejects", (open_points, "_restorings", nothing)),
    "what is certain": ("rejects", (scenario_test, "_certainly_above", only_when_complete)),
    "what a SETTING lacks": ("rejects", (top_up, "lacks", lacking_more)),
    "a SUBJECT's share": ("rejects one person", (top_up._Allowance, "take", any_taker)),
    "pairs by seat": (InAnyOrder, (next_step, "needed_next", first_come)),
    "too few people": (with_a_flawless_toe(), (rates, "has_too_few_people", bound_alone)),
}


@pytest.mark.parametrize("rule_", TAKEN_OUT)
def test_the_players_win_with_a_rule_taken_out(monkeypatch, rule_):
    game, change = TAKEN_OUT[rule_]
    monkeypatch.setattr(*change)
    with pytest.raises(AssertionError):
        play(against_a_bad_toe(game) if isinstance(game, str) else game, 3_000, shrink=False)
