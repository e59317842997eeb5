"""Bona fide TRIALs among the attacks, as their controls and as the BPCER."""

import random
import re

import pytest
from msgspec.structs import replace

from biorig.errors import UnsoundJournal
from biorig.method import events
from biorig.method.plan.next_step import Planner
from biorig.method.profile.profile import Profile
from biorig.method.vocabulary import Nesting, Outcome, Role
from tests.method.steering.labs import EVALUATOR, NOW, TESTER, InMemory
from tests.method.steering.toes import CREW, at_most, profile
from tests.support.lab import attack, mated

DETECTOR = {"enrols": False, "detects_attacks": True, "flags_attacks": True}


def liveness(subjects=1, species=2, attacks=6, bona_fide=4, people=None, **keys):
    live = mated(id="live", presentation="bona_fide", min_subjects=people or subjects)
    live |= {"min_trials": bona_fide, "max_attempts": 1, **at_most("bpcer", 0.5)}
    spoofs = attack(id="spoofs", attack="presentation_attack", max_test_matches=None, controls=2)
    spoofs |= {"min_subjects": subjects, "min_trials": attacks, "max_attempts": 1}
    spoofs |= {"settings": [{"id": f"k{n}"} for n in range(species)], **at_most("apcer", 0)}
    return profile(live, spoofs | {"interleave": {"test": "live", "attacks": 3}} | keys)


def letter(place):
    """B is a bona fide TRIAL, a an attack, c a plain control, p practice, E an enrolment."""
    if place.role is Role.TRIAL:
        return "B" if place.test == "live" else "a"
    return {Role.CONTROL: "c", Role.PRACTICE: "p"}.get(place.role, "E")


class Hand:
    """The TOE is right, but for the presentations whose numbers are given, from 1."""

    def __init__(self, wrong=(), unanswered=(), stop=10_000, rejected=()):
        self.rejected = rejected
        self.wrong, self.unanswered, self.stop, self.made = wrong, unanswered, stop, 0

    def goes_on(self):
        return self.made < self.stop

    def present(self, place):
        self.made += 1
        if self.made in self.unanswered:
            return Outcome.ERROR
        accepts = (letter(place) != "a") != (self.made in self.wrong)
        return Outcome.MATCH if accepts and self.made not in self.rejected else Outcome.NON_MATCH


def run(plan, hand=None, traits=DETECTOR):
    lab = InMemory(plan, CREW, **traits)
    lab.visit(hand or Hand())
    return lab


def order(lab):
    return "".join(letter(each.place) for each in lab.attempts())


def counts(lab):
    rates = (rate for test in lab.status().tests for rate in test.rates)
    return [(r.count, r.total) for r in rates if r.metric in ("bpcer", "apcer")]


def test_one_bona_fide_trial_comes_before_each_three_attacks():
    lab = run(liveness(subjects=2))
    assert order(lab) == "BaaaBaaac" * 4
    assert (lab.status().verdict, counts(lab)) == ("PASS", [(0, 8), (0, 12), (0, 12)])
    among = [each.place.among for each in lab.attempts() if letter(each.place) == "B"]
    assert among == [("spoofs", "k0")] * 4 + [("spoofs", "k1")] * 4


def test_a_full_system_verifies_before_and_after_all_of_a_subjects_attacks():
    live = mated(id="live", min_subjects=2, min_trials=4)
    spoofs = attack(
        id="spoofs", min_subjects=2, min_trials=2, settings=[{"id": "k0"}, {"id": "k1"}]
    )
    spoofs |= {"controls": 3, "interleave": {"test": "live", "attacks": 4, "bona_fide": 2}}
    lab = InMemory(profile(live, spoofs), CREW)
    lab.reorder(Nesting.SETTINGS_WITHIN, False)
    lab.visit(Hand())
    assert (order(lab), lab.status().verdict) == ("EBBaaccaaBB" * 2, "PASS")


def test_people_who_are_no_source_of_attacks_make_their_trials_last():
    assert order(run(liveness(people=2))) == "BaaaBaaac" * 2 + "BBBB"


def test_a_reject_counts_in_the_bpcer_and_a_control_follows_it():
    lab = run(liveness(), Hand(wrong={5}))
    assert order(lab) == "BaaaBcaaac" + "BaaaBaaac"
    assert (lab.status().verdict, counts(lab)) == ("PASS", [(1, 4), (0, 6), (0, 6)])


def test_attacks_count_only_between_two_accepts():
    lab = run(liveness(), Hand(wrong={5, 6, 7}))
    assert order(lab) == "BaaaBcccaaac" + "BaaaBaaac"
    assert (lab.status().verdict, counts(lab)) == ("INCONCLUSIVE", [(1, 4), (0, 3), (0, 6)])
    assert lab.top_up(EVALUATOR, "spoofs", "k0", "S1")
    lab.visit(Hand())
    assert (order(lab)[21:], counts(lab)) == ("caaac", [(1, 4), (0, 6), (0, 6)])


def test_a_toe_that_rejects_everyone_fails_by_its_bpcer():
    lab = run(liveness(), Hand(wrong=range(100)))
    assert (order(lab), lab.status().rule.name) == ("BccccBBB", "performance_fail")


def test_the_reason_names_the_worst_species():
    lab = run(liveness(), Hand(wrong=[2, 11, 12]))
    assert "APCER in SETTING k1 is 33.33% (2 of 6)" in lab.status().tests[1].rule.reason


def test_a_withdrawn_accept_vouches_for_neither_of_its_runs():
    lab = run(liveness(attacks=9, bona_fide=6))
    assert lab.withdraw(TESTER, lab.attempts()[4].seq)
    assert counts(lab) == [(0, 5), (0, 3), (0, 9)]


def test_the_last_accept_is_made_again_in_its_place_once_it_is_withdrawn():
    lab = run(liveness(), Hand(stop=5))
    assert lab.withdraw(TESTER, lab.attempts()[-1].seq)
    lab.visit(Hand())
    assert (order(lab), lab.status().verdict) == ("BaaaBBaaac" + "BaaaBaaac", "PASS")


def test_no_top_up_replaces_attacks_that_a_control_which_is_due_will_vouch_for():
    lab = run(liveness(species=1, bona_fide=3))
    assert lab.withdraw(TESTER, lab.attempts()[4].seq)
    assert not lab.top_up(EVALUATOR, "spoofs")
    lab.visit(Hand())
    assert counts(lab) == [(0, 3), (0, 6)]


def test_a_journal_cannot_take_them_in_another_order():
    lab = run(liveness(), Hand(stop=0))
    due = Planner(lab.live).next_step(NOW)
    control = events.Place("spoofs", "k0", "S1", Role.CONTROL, 1, 1)
    for place in control, replace(due, among=None), replace(due, among=("spoofs", "none")):
        with pytest.raises(UnsoundJournal, match="not due"):
            lab._note(events.Intent(NOW, place))


@pytest.mark.parametrize(
    ("unanswered", "points"),
    [
        ({2, 3, 4, 5}, []),
        ({2, 3, 4, 6}, ["only_errors"]),
        ({2, 3, 4, 6, 7, 8}, ["only_errors"]),
        ({1, 6, 12}, ["non_responses"]),
    ],
)
def test_non_responses_block_no_verdict_but_most_of_them_open_a_point(unanswered, points):
    lab = run(liveness(), Hand(unanswered=unanswered))
    assert [point.kind for point in lab.status().open_points] == points
    for point in lab.status().open_points:
        assert lab.status().verdict == "INCONCLUSIVE"
        lab.rule(EVALUATOR, point.id)
    assert lab.status().verdict == "PASS"


def test_non_responses_are_judged_by_their_own_criterion():
    criteria = [{"metric": "apcer", "at_most": 0}, {"metric": "apnrr", "at_most": 0.5}]
    assert run(liveness(criteria=criteria), Hand(unanswered={2, 3, 4})).status().verdict == "PASS"
    assert (
        run(liveness(criteria=criteria), Hand(unanswered={2, 3, 4, 6})).status().verdict == "FAIL"
    )


def told(lab, species, subject, block):
    """Yields + for each accept that a block was given, a for an attack, and A if that counts."""
    for seq, place, outcome in lab.attempts():
        if (place.among or ("", place.setting))[1] != species or place.subject != subject:
            continue
        if letter(place) != "a":
            yield "+" * (lab.journal[seq - 1].outcome is Outcome.MATCH)
        elif outcome is not Outcome.VOID:
            yield "A" if block.trial(place.trial).confirmed else "a"


@pytest.mark.parametrize("seed", range(60))
def test_whatever_happens_each_attack_that_counts_lies_between_two_accepts(seed):
    dice = random.Random(seed)
    lab = InMemory(liveness(subjects=2, attacks=dice.randint(1, 8)), CREW, **DETECTOR)
    lab.reorder(dice.choice(list(Nesting)), False)
    for _ in range(12):
        some = [set(dice.sample(range(1, 12), dice.randint(0, 3))) for _ in "ab"]
        lab.visit(Hand(*some, stop=dice.randint(1, 12)))
        if dice.random() < 0.3:
            lab.withdraw(EVALUATOR, dice.choice(lab.attempts()[-4:]).seq)
        if dice.random() < 0.1:
            lab.skip(TESTER, dice.choice(["live", "spoofs"]), subject=dice.choice(["S1", "S2"]))
        if dice.random() < 0.3:
            lab.top_up(EVALUATOR, dice.choice(["live", "spoofs"]))
    lab.visit(Hand())
    assert lab.live.is_complete
    lab.close()
    for name, setting in lab.live.tests["spoofs"].settings.items():
        for subject, block in setting.blocks.items():
            story = "".join(told(lab, name, subject, block))
            assert not re.search(r"^[^+]*A|A[^+]*$|[aA]{4}", story)


@pytest.mark.parametrize(
    ("changes", "refusal"),
    [
        ({"id": "other"}, "name a Phase 2 TEST"),
        ({"presentation": "mated", **at_most("frr", 0)}, 'presentation = "bona_fide"'),
        ({"extended": True}, "not extended"),
        ({"settings": [{"id": "a"}, {"id": "b"}]}, "one SETTING"),
    ],
)
def test_a_test_that_cannot_be_interleaved_is_refused(changes, refusal):
    plan = liveness()
    plan["test"][0] |= changes
    with pytest.raises(ValueError, match=refusal):
        Profile(**plan)


def test_practice_does_not_stand_between_attacks_and_the_trial_after_them():
    lab = run(liveness(species=1, bona_fide=3), Hand(stop=4))
    lab.visit(Hand(), practice=1)
    assert order(lab) == "BaaaBpaaaB"


@pytest.mark.parametrize(("tests", "points"), [(slice(1, 2), ["no_controls"]), (slice(2), [])])
def test_a_toe_that_nobody_saw_accept_anybody_gets_no_pass_unseen(tests, points):
    lab = run(profile(*liveness(controls=0, interleave=None)["test"][tests]))
    assert [point.kind for point in lab.status().open_points] == points
    for point in lab.status().open_points:
        assert lab.rule(EVALUATOR, point.id, upheld=True)
    assert lab.status().verdict == ("INCONCLUSIVE" if points else "PASS")
    assert [each.point.kind for each in lab.status().ruled_points] == points


@pytest.mark.parametrize("seed", range(12))
def test_a_good_toe_passes_without_a_point_in_any_order_of_visits(seed):
    dice = random.Random(seed)
    lab = InMemory(liveness(3, attacks=7, bona_fide=5, people=4, controls=5), CREW, **DETECTOR)
    lab.reorder(dice.choice(list(Nesting)), dice.random() < 0.5)
    hand = Hand(unanswered=dice.sample(range(1, 70), 4), rejected=dice.sample(range(1, 70), 10))
    for _ in range(25):
        hand.stop = hand.made + dice.choice([1, 2, 5, 100])
        lab.visit(hand, dice.sample(list(CREW)[:4], dice.randint(1, 2)), dice.randint(0, 1))
    hand.stop = 10_000
    lab.visit(hand, list(CREW)[:4])
    status = lab.status()
    assert (status.state, status.verdict, status.trials_done) == ("finished", "PASS", 62)
