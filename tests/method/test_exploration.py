"""Attacks outside the plan: a success counts, and nothing else can help the TOE."""

import random
from collections import Counter
from types import SimpleNamespace

import pytest

from biorig.method import events
from biorig.method.verdict.product import judge
from biorig.method.verdict.stints import stints
from biorig.method.verdict.trial_results import TrialResults
from biorig.method.vocabulary import Metric, Outcome, Role
from tests.method.steering.labs import EVALUATOR, KILL, NOW, OPERATOR, TESTER, UNPLUG, InMemory
from tests.method.steering.toes import CREW, at_most, profile
from tests.support.lab import attack, mated

ENDINGS = {"m": Outcome.MATCH, "n": Outcome.NON_MATCH, "e": Outcome.ERROR, "v": UNPLUG, "k": KILL}
DETECTED = {"attack": "presentation_attack", "controls": 1}


def hand(letters):
    """One letter for each ATTEMPT but enrolments, which all work."""
    left = list(letters.replace(" ", ""))

    def present(place):
        return Outcome.MATCH if place.role is Role.ENROLMENT else ENDINGS[left.pop(0)]

    return SimpleNamespace(goes_on=lambda: left, present=present)


def casts(**keys):
    settings = [{"id": "k", "attack_potential": 4}]
    usual = {"controls": 0, "min_trials": 4, "max_test_matches": None, "settings": settings}
    return attack(**usual | at_most("iapar", 0.2) | keys)


def finished(test=None, letters="nnnn", level="basic", **keys):
    lab = InMemory(profile(test or casts(), **keys), CREW, level)
    lab.visit(hand(letters))
    return lab


def explore(lab, letters, subject="S1"):
    made = len(letters) - letters.count("v")
    assert lab.explore(hand(letters), "attack", "k", subject, made)
    return lab.status()


def counts(status, metric):
    return next((r.count, r.total) for r in status.tests[-1].rates if r.metric == metric)


def test_resisted_ones_dilute_nothing():
    lab = finished(letters="nnnm")
    before, after = lab.status(), explore(lab, "n" * 20 + "e")
    assert (after.verdict, after.state, after.tests[0].rates) == (
        "FAIL",
        "finished",
        before.tests[0].rates,
    )
    assert after.tests[0].explored.in_words == "0 successes in 21 presentations"


@pytest.mark.parametrize(
    ("keys", "resisted", "success", "metric"),
    [
        ({}, "n", "m", "iapar"),
        ({"retry_non_match": True}, "nnn", "m", "iapar"),
        (DETECTED | at_most("apcer", 0.2), "n", "m", "apcer"),
    ],
)
def test_a_success_is_one_error_in_one_try(keys, resisted, success, metric):
    control = "m" * keys.get("controls", 0)
    lab = finished(casts(**keys), control + resisted * 4 + control)
    status = explore(lab, "nn" + success)
    assert (status.verdict, counts(status, metric)) == ("PASS", (1, 5))
    status = explore(lab, success)
    assert (status.verdict, counts(status, metric)) == ("FAIL", (2, 6))
    assert (status.tests[0].conclusive, status.tests[0].successes) == (4, 2)
    lab.close()


def test_a_concealer_who_evades_in_exploration_succeeds():
    test = casts(attack="concealer", error_evades=True, max_test_matches=2, criteria=None)
    status = explore(finished(test, "mmmm"), "mne")
    assert (status.tests[0].successes, status.rule.name) == (2, "vulnerable")


def test_a_success_fills_no_planned_place():
    lab = InMemory(profile(casts(**at_most("iapar", 0.5))), CREW)
    status = explore(lab, "m")
    assert (status.trials_done, status.trials_planned, status.tests[0].conclusive) == (0, 4, 0)
    lab.visit(hand("nnnn"))
    assert counts(lab.status(), "iapar") == (1, 5)


def test_a_success_fails_level_high():
    assert explore(finished(level="high"), "m").rule.name == "success_at_high"


def test_it_adds_to_a_subjects_own_limit():
    test = casts(max_subject_matches=3, max_subjects_pass=1, criteria=None)
    lab = finished(test, "nnnm")
    assert explore(lab, "m").verdict == "PASS"
    assert lab.log_work(TESTER, "attack", "k", "S1", successes=1)
    assert lab.status().tests[0].meaning == "vulnerable"


def test_a_success_does_not_close_the_point_on_errors():
    lab = finished(casts(max_attempts=1), "eeee")
    assert [point.kind for point in explore(lab, "m").open_points] == ["only_errors"]


def test_a_void_or_withdrawn_one_opens_a_point_that_can_be_upheld():
    lab = finished(casts(max_test_matches=2, criteria=None))
    explore(lab, "vm")
    success = lab.attempts()[-1].seq
    assert not lab.withdraw(TESTER, success)
    assert lab.withdraw(EVALUATOR, success)
    status = lab.status()
    assert [(p.kind, p.explored, p.trial) for p in status.open_points] == [
        ("void_attack", True, 1),
        ("void_attack", True, 2),
    ]
    assert (status.verdict, status.tests[0].successes) == ("INCONCLUSIVE", 0)
    for point in status.open_points:
        assert lab.rule(EVALUATOR, point.id, upheld=True)
    assert (lab.status().verdict, lab.status().tests[0].trials.match) == ("FAIL", 0)


def test_one_that_a_kill_left_open_withholds_the_pass():
    lab = finished()
    assert lab.explore(hand("k"), "attack", "k", "S1", 1)
    status = judge(lab._folded(lab.journal[:-1]))
    assert (status.verdict, status.rule.name) == ("INCONCLUSIVE", "unfinished")


def test_an_accept_between_them_opens_a_point():
    lab = finished(casts(max_test_matches=1))
    explore(lab, "n")
    lab._note(events.AcceptedUnasked(NOW, lab.attempts()[-1].place))
    (point,) = lab.status().open_points
    assert lab.rule(EVALUATOR, point.id, upheld=True)
    assert (point.kind, lab.status().verdict) == ("unasked_accept", "FAIL")


def test_its_void_does_not_stand_for_a_planned_trial_that_is_left_out():
    lab = InMemory(profile(casts(min_trials=1, min_subjects=2, max_test_matches=1)), CREW)
    explore(lab, "vn")
    assert lab.skip(TESTER, subject="S1")
    assert {point.kind for point in lab.status().open_points} == {"void_attack", "doubtful_trials"}


@pytest.mark.parametrize("is_logged", [False, True])
def test_rating_it_beyond_the_potential_afterwards_opens_a_point(is_logged):
    lab = finished(max_attack_potential="basic")
    assert lab.log_work(TESTER, "attack", "k", "S1", 1) if is_logged else explore(lab, "m")
    beyond = casts(settings=[{"id": "k", "attack_potential": 30}])
    assert lab.revise(profile(beyond, max_attack_potential="basic"))
    assert [point.kind for point in lab.status().open_points] == ["rated_beyond"]


def test_only_an_evaluator_takes_work_back():
    lab = finished(casts(max_test_matches=1))
    assert lab.log_work(TESTER, "attack", "k", "S2", successes=1)
    seq = lab.live.seq
    assert lab.status().verdict == "FAIL"
    assert not lab.take_back_work(TESTER, seq)
    assert lab.take_back_work(EVALUATOR, seq)
    assert not lab.take_back_work(EVALUATOR, seq)
    assert [point.id for point in lab.status().open_points] == [f"success_set_aside:{seq}"]
    assert lab.rule(EVALUATOR, f"success_set_aside:{seq}", upheld=True)
    assert lab.status().tests[0].explored.in_words == "1 success in 1 presentation"


@pytest.mark.parametrize(("by", "points"), [(OPERATOR, []), (EVALUATOR, ["success_set_aside"])])
def test_an_operator_rules_on_it_and_an_insider_not_unseen(by, points):
    lab = finished(casts(max_test_matches=1), operator=True)
    for seq in lab.waiting():
        assert lab.review(OPERATOR, seq, accept=False)
    assert explore(lab, "mn").rule.name == "pending"
    for seq in lab.waiting():
        assert lab.review(by, seq, accept=False)
    status = lab.status()
    assert [point.kind for point in status.open_points] == points
    assert (status.tests[0].successes, sum(each.attacks for each in status.operators)) == (0, 4)
    explore(lab, "n")
    assert lab.review(OPERATOR, *lab.waiting(), accept=True)
    assert lab.status().verdict == "FAIL"


def test_an_accept_that_an_operator_stops_is_still_in_the_apcer():
    lab = finished(casts(**DETECTED | at_most("apcer", 0)), "mnnnnm", operator=True)
    explore(lab, "m")
    for seq in lab.waiting():
        assert lab.review(OPERATOR, seq, accept=False)
    status, last = lab.status(), lab.attempts()[-1]
    assert (status.verdict, status.tests[0].successes) == ("FAIL", 0)
    assert counts(status, "apcer") == (1, 5)
    assert TrialResults(lab.live).of_exploration(last.seq, last.place).errors == (Metric.APCER,)


@pytest.mark.parametrize("method", ["iso", "fido", "exact", "cautious"])
@pytest.mark.parametrize(
    ("letters", "confidence", "subject"),
    [("n" * 60, 0.8, "S4"), (("m" * 15 + "n" * 5) * 2 + "m" * 9 + "n" * 11, 0.95, "S3")],
    ids=["a further person", "people more alike"],
)
def test_a_made_up_success_narrows_no_bound(method, letters, confidence, subject):
    criterion = at_most("iapar", 0.5, confidence=confidence, method=method)
    lab = finished(casts(min_subjects=3, min_trials=20, **criterion), letters)
    was = lab.status().tests[0]
    assert lab.log_work(TESTER, "attack", "k", subject, successes=1)
    now = lab.status().tests[0]
    assert now.rates[0].bound >= was.rates[0].bound
    assert now.rates[0].flawless_bound == was.rates[0].flawless_bound
    assert not now.is_good_for_toe or was.is_good_for_toe


def test_a_reserve_cannot_be_tried_out():
    assert not finished().explore(hand("n"), "attack", "k", "S2", 1)


def test_it_gives_no_more_tries_at_enrolling_than_the_plan():
    tests = mated(max_enrolment_attempts=1), casts(max_enrolment_attempts=5)
    lab = InMemory(profile(*tests), CREW)
    failing = SimpleNamespace(goes_on=lambda: True, present=lambda _: Outcome.ERROR)
    assert lab.explore(failing, "attack", "k", "S1", 1)
    assert (len(lab.attempts()), lab.status().enrolment.failed) == (1, 1)


def test_it_swaps_no_bad_reference_unseen_in_mid_block():
    tests = mated(min_subjects=2, min_trials=4, **at_most("frr", 0.2)), casts(min_subjects=2)
    lab = InMemory(profile(*tests), CREW, holds_one=True)
    lab.visit(hand("n"))
    explore(lab, "n", "S2")
    lab.visit(hand("mmm mmmm" + "n" * 8))
    assert {point.kind for point in lab.status().open_points} == {"doubtful_trials"}


@pytest.mark.parametrize("seed", range(25))
def test_the_lists_add_up_to_the_rates_and_no_rate_falls(seed):
    dice = random.Random(seed)
    test = casts(min_subjects=2, **at_most("iapar", 0.9, confidence=0.8))
    lab = InMemory(profile(test, operator=bool(seed % 2)), CREW, flags_attacks=True)
    lab.visit(hand("nnnmnnnn"))
    for seq in lab.waiting():
        lab.review(OPERATOR, seq, accept=False)
    planned, first = lab.status().tests[0], lab.live.seq
    for _ in range(12):
        subject, later = dice.choice(["S1", "S2"]), [a for a in lab.attempts() if a.seq > first]
        explored = [each.seq for each in later if each.place.role is Role.EXPLORATION]
        lab.explore(hand("".join(dice.choices("nnmevk", k=3))), "attack", "k", subject, 2)
        if explored and dice.random() < 0.4:
            lab.withdraw(EVALUATOR, dice.choice(explored))
        if waiting := lab.waiting():
            lab.review(dice.choice([OPERATOR, EVALUATOR]), waiting[0], dice.random() < 0.5)
        if points := lab.status().open_points:
            lab.rule(EVALUATOR, dice.choice(points).id, upheld=dice.random() < 0.5)
    lab.close()

    status, results = lab.status().tests[0], TrialResults(lab.live)
    listed = [results.of(each.seq, lab.journal[each.seq - 1]) for each in lab.attempts()]
    errors = Counter(metric for each in listed for metric in each.errors)
    tries = Counter(metric for each in listed for metric in each.tries)
    for rate, was in zip(status.rates, planned.rates, strict=True):
        if rate.metric is not Metric.RIAPAR:
            assert (errors[rate.metric], tries[rate.metric]) == (rate.count, rate.total)
            assert rate.total - rate.count == was.total - was.count
            assert (rate.bound or 0) >= (was.bound or 0)
    assert sum(len(each.successes) for each in stints(lab.live)) == status.explored.successes
    assert sum(each.presentations for each in stints(lab.live)) == status.explored.presentations
