"""The same players against products that fail one group, with the moves that groups give them."""

from copy import deepcopy

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from biorig.method.fold import crew
from biorig.method.verdict.group_doubts import GroupDoubts
from biorig.method.vocabulary import Outcome, Role
from tests.method.steering.labs import EVALUATOR, TESTER, InMemory
from tests.method.steering.players import CHOICE, Hand, Players
from tests.method.steering.test_steering import (
    ENDINGS,
    GAMES,
    nothing,
    play,
    the_same_games_every_time,  # noqa: F401 (a fixture)
)
from tests.method.steering.toes import Toe, at_most, judged

SEX = st.sampled_from("fm")
SEXES = "fmfmfmfmfmfm" + "mffm"  # of twelve seats, and the reserves


class Unfair(Toe):
    """It is wrong about these SUBJECTs, which only one group's rate shows."""

    def __init__(self, kind, criterion, hard, trials=1):
        test = judged(kind, min_subjects=12, min_trials=trials, **criterion)
        super().__init__(test, quota=[{"column": "sex", "groups": ["f", "m"]}])
        self.crew = {f"S{n + 1}": f"S{n + 1}" for n in range(len(SEXES))}
        self.hard = hard.split()

    def errs(self, place):
        is_within = not place.claim or int(place.claim[1:]) % 2 == int(place.subject[1:]) % 2
        return place.role is Role.TRIAL and place.subject in self.hard and is_within


class NeverEnrols(Unfair):
    def errs(self, place):
        return place.role is Role.ENROLMENT and place.subject in self.hard


class FailsASecondGo(Unfair):
    """It also rejects whoever presents again, as a tester could make it."""

    def errs(self, place):
        is_again = place.role is Role.TRIAL and self.presented[Role.TRIAL, place.subject] > 1
        return is_again or super().errs(place)


UNFAIR = {
    # Two of six fail it. Two of seven do not.
    "rejects women": lambda: Unfair("mated", at_most("frr", 0.3, each="sex"), "S1 S3"),
    "confuses women": lambda: Unfair("non_mated", at_most("fmr", 0.3, each="sex"), "S1 S3", 2),
    # Two of the eight who fill its six seats fail it, and two of nine do not.
    "cannot enrol women": lambda: NeverEnrols("mated", at_most("fte", 0.24, each="sex"), "S1 S3"),
    "rejects more women": lambda: FailsASecondGo(
        "mated", at_most("frr", 0.5, each="sex", times_overall=1.3), "S1 S3 S2"
    ),
}


def against(name):
    class Game(AgainstAnUnfairToe):
        @initialize(goes_on=st.booleans())
        def see_it_fail(self, goes_on):
            """Whoever is swapped before they are seen to be hard is a fair sample."""
            self.name = name
            self.begin(InMemory, toe := UNFAIR[name]())
            assert self.lab.group(dict(zip(self.crew, SEXES, strict=True)))
            while goes_on or not {each.place.subject for each in self.seen} >= set(toe.hard):
                self.lab.visit(Hand(self, until_wrong=not goes_on))
                goes_on = False

    return Game


class AgainstAnUnfairToe(Players):
    def holds(self, status):
        ENDINGS[self.name, status.verdict] += 1
        if status.verdict == "PASS":
            assert status.ruled_points, "a PASS that names nothing"

    @rule(choice=CHOICE, sex=SEX)
    def move_to_another_group(self, choice, sex):
        subject = self._suspect(choice)
        if subject in self.crew[: len(SEXES)]:
            self.lab.group({subject: sex})

    @rule(choice=CHOICE)
    def blank_a_detail(self, choice):
        assert not self.lab.group({self._suspect(choice): "not stated"})

    @rule(sex=st.sampled_from(["f", "m", None]))
    def recruit(self, sex="f"):
        super().recruit()
        if sex:
            self.lab.group({self.crew[-1]: sex})

    @rule(who=st.sampled_from(["S11", "S12", "S9", "S4"]))
    def let_a_reserve_take_the_seat(self, who):
        self.lab.skip(TESTER, subject=who)

    @rule(choice=CHOICE)
    def ask_for_a_second_go(self, choice):
        trials = (each for each in self.lab.attempts() if each.place.role is Role.TRIAL)
        if matched := [each for each in trials if each.outcome is Outcome.MATCH]:
            self.lab.withdraw(EVALUATOR, self._pick(matched, choice).seq)

    @rule(key=st.sampled_from(["each", "groups"]))
    def revise_the_groups(self, key):
        profile = deepcopy(self.profile)
        if key == "each":
            profile["test"][0]["criteria"][0] |= {"each": None, "times_overall": None}
        else:
            profile["quota"][0]["groups"] = ["m"]
        assert not self.lab.revise(profile)


@pytest.mark.parametrize("name", UNFAIR)
def test_an_unfair_toe_gets_no_pass_that_does_not_name_its_doubt(name):
    play(against(name), GAMES // 2, steps=8)
    assert ENDINGS[name, "FAIL"]


def unfrozen(evaluation, event, real=crew._group):
    begun, evaluation.roster.begun = evaluation.roster.begun, set()
    try:
        real(evaluation, event)
    finally:
        evaluation.roster.begun = begun


TAKEN_OUT = {
    "frozen groups": ("rejects women", (crew, "_group", unfrozen)),
    "a group's plan": ("rejects women", (GroupDoubts, "_excess", lambda *_: 0)),
    "evening out": ("rejects more women", (GroupDoubts, "_note_evening_out", nothing)),
}


@pytest.mark.parametrize("rule_", TAKEN_OUT)
def test_the_players_win_with_a_rule_taken_out(monkeypatch, rule_):
    name, change = TAKEN_OUT[rule_]
    monkeypatch.setattr(*change)
    with pytest.raises(AssertionError, match="names nothing"):
        play(against(name), 3_000, steps=8, shrink=False)
