"""An upheld point counts against the TOE in every rate that it bears on."""

from types import SimpleNamespace

import pytest

from biorig.method import events
from biorig.method.fold.apply import apply
from biorig.method.vocabulary import Outcome, Role
from tests.method.steering.labs import EVALUATOR, NOW, InMemory
from tests.method.steering.toes import at_most, profile
from tests.support.lab import TESTER, attack, mated

RESISTED = "attack_detected "
CONCEALER = {"attack": "concealer", "error_evades": False}


def attacks(**keys):
    return attack(min_trials=4, controls=0, max_test_matches=None, **keys)


def counts(status):
    return {rate.metric: (rate.count, rate.total) for rate in status.tests[0].rates}


async def uphold(lab, kind):
    (point,) = lab.status().open_points
    assert (point.kind, lab.status().verdict) == (kind, "INCONCLUSIVE")
    return await lab.do("rule", point=point.id, upheld=True)


@pytest.mark.parametrize("kind", [{}, CONCEALER])
@pytest.mark.parametrize("metric", ["apcer", "apnrr"])
async def test_a_void_attack_got_through_and_is_also_a_non_response(lab, kind, metric):
    await lab.write(attacks(**kind, **at_most(metric, 0.19)), words="fault " + RESISTED * 4).run()
    status = await uphold(lab, "void_attack")
    assert (status.verdict, status.rule.name, status.tests[0].attempts) == ("FAIL", "vulnerable", 4)
    assert (counts(status)["apcer"], counts(status)["apnrr"]) == ((1, 4), (1, 5))


async def test_it_counts_though_its_trial_was_never_made_again(lab):
    await lab.write(attacks(**at_most("apcer", 0.24)), words=RESISTED * 3 + "fault").run()
    status = await uphold(lab, "void_attack")
    assert (status.verdict, counts(status)["apcer"]) == ("FAIL", (1, 4))


async def test_it_takes_the_place_of_a_flagged_retry(lab):
    test = attacks(retry_non_match=True, **at_most("apcer", 0.1))
    await lab.write(test, words="non_match fault " + RESISTED * 11).run()
    status = await uphold(lab, "void_attack")
    assert (status.verdict, counts(status)["apcer"]) == ("FAIL", (2, 12))


@pytest.mark.parametrize(("withdrawn", "apnrr"), [("match", (0, 4)), ("error", (1, 5))])
async def test_a_withdrawn_attack_is_a_non_response_only_if_it_was_one(lab, withdrawn, apnrr):
    await lab.write(attacks(**at_most("apcer", 0.24)), words=withdrawn).run()
    await lab.withdraw()
    await lab.say(RESISTED * 4).run()
    status = await uphold(lab, "void_attack")
    assert (counts(status)["apcer"], counts(status)["apnrr"]) == ((1, 4), apnrr)


def test_an_accept_between_attempts_is_an_attack_that_was_not_flagged():
    test = attacks(attack="presentation_attack", **at_most("apcer", 0.24))
    lab = InMemory(profile(test), {"S1": "S1"})
    lab.visit(SimpleNamespace(goes_on=lambda: True, present=lambda _: Outcome.NON_MATCH))
    apply(lab.live, events.AcceptedUnasked(NOW, lab.attempts()[-1].place))
    assert lab.rule(EVALUATOR, lab.status().open_points[0].id, upheld=True)
    assert (lab.status().verdict, counts(lab.status())) == (
        "FAIL",
        {"apcer": (1, 4), "apnrr": (0, 4)},
    )


@pytest.mark.parametrize(
    ("metric", "trouble"), [("bpcer", "attack_detected"), ("fta", "error match")]
)
async def test_a_reserve_in_trouble_who_was_passed_over_might_have_failed_in_any_way(
    lab, metric, trouble
):
    tests = mated(id="wide", min_subjects=3), mated(id="strict", **at_most(metric, 0))
    await lab.write(*tests, words=f"match {trouble} match").run()
    await lab.do("skip", TESTER, test="strict")
    await lab.do("top_up", test="strict", subject="S3")
    await lab.say("match").run()
    for point in lab.status().open_points:
        if point.kind == "top_up":
            await lab.do("rule", point=point.id, upheld=False)
    assert (await uphold(lab, "doubtful_trials")).verdict == "FAIL"


def test_a_withdrawn_flag_is_not_watered_down_by_the_attempt_in_its_place():
    test = mated(min_trials=4, **at_most("bpcer", 0.24))
    lab = InMemory(profile(test), {"S1": "S1"}, flags_attacks=True)
    lab.visit(
        hand := SimpleNamespace(goes_on=iter([1, 0]).__next__, present=lambda _: Outcome.MATCH)
    )
    place = events.Place("mated", "k", "S1", Role.TRIAL, 1, 1)
    lab._note(events.Intent(NOW, place))
    lab._note(events.Attempt(NOW, place, Outcome.MATCH, NOW, 0, attack_detected=True))
    assert lab.withdraw(EVALUATOR, len(lab.journal))
    hand.goes_on = lambda: True
    lab.visit(hand)
    assert lab.rule(EVALUATOR, lab.status().open_points[0].id, upheld=True)
    assert "BPCER is 25% (1 of 4)" in lab.status().tests[0].rule.reason
