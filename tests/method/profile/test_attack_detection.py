"""The kinds of TEST that take no reference, for a TOE that only detects attacks."""

import pytest

from biorig.errors import UnsoundJournal
from biorig.method import events
from biorig.method.fold.apply import apply
from biorig.method.plan.next_step import Planner
from biorig.method.profile.profile import Profile
from biorig.method.readiness import references_needed, refusals
from biorig.method.state.evaluation import EvaluationState
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import Level, Outcome, Role
from tests.method.steering.labs import NOW, TESTER
from tests.method.steering.toes import at_most, profile
from tests.support.lab import attack, mated

DETECTOR = events.Traits(enrols=False, detects_attacks=True, flags_attacks=True)
BONA_FIDE = mated(id="live", presentation="bona_fide", **at_most("bpcer", 0.15))
ATTACKS = attack(
    attack="presentation_attack", controls=1, max_test_matches=None, **at_most("apcer", 0)
)


def begun(*tests, traits=DETECTOR):
    about = "e", Level.SUBSTANTIAL, profile(*tests), {"name": "x"}, {}, traits
    evaluation = EvaluationState(events.Created(NOW, TESTER, *about, (events.Member("s", "p"),)))
    apply(evaluation, events.Started(NOW, TESTER, "1", practice=1))
    return evaluation


def run(evaluation, bona_fide="MATCH", attacks="NON_MATCH"):
    """Returns the roles of the ATTEMPTs."""
    planner, roles = Planner(evaluation), []
    while place := planner.next_step(NOW):
        outcome = Outcome(attacks if evaluation.is_impostor(place) else bona_fide)
        flagged = outcome is Outcome.NON_MATCH
        apply(evaluation, events.Intent(NOW, place))
        apply(evaluation, events.Attempt(NOW, place, outcome, NOW, 0, attack_detected=flagged))
        roles.append(place.role)
    return roles


@pytest.mark.parametrize(("attacks", "verdict"), [("NON_MATCH", "PASS"), ("MATCH", "FAIL")])
def test_nobody_enrols_and_one_accepted_attack_counts(attacks, verdict):
    roles = run(evaluation := begun(BONA_FIDE, ATTACKS), attacks=attacks)
    status, created = judge(evaluation), evaluation.created

    assert roles == ["practice", "trial", "control", "trial", "control"]
    assert (status.verdict, status.not_tested) == (verdict, [])
    metrics = [rate.metric for test in status.tests for rate in test.rates]
    assert metrics == ["bpcer", "bpnrr", "apcer", "apnrr"]
    assert references_needed(evaluation.profile, created.crew, created.traits) == 0


@pytest.mark.parametrize(
    ("tests", "answers", "rule"),
    [
        ([BONA_FIDE, ATTACKS], ("NON_MATCH", "NON_MATCH"), "performance_fail"),
        ([ATTACKS], ("NON_MATCH", "NON_MATCH"), "test_inconclusive"),
        ([ATTACKS | {"controls": 0}], ("NON_MATCH", "NON_MATCH"), "open_points"),
        ([BONA_FIDE, ATTACKS], ("MATCH", "ERROR"), "open_points"),
        ([BONA_FIDE, ATTACKS], ("ERROR", "ERROR"), "test_inconclusive"),
    ],
)
def test_a_toe_that_rejects_everyone_or_answers_no_attack_gets_no_pass(tests, answers, rule):
    run(evaluation := begun(*tests), *answers)
    assert judge(evaluation).rule.name == rule


def test_these_kinds_cover_nothing_for_a_toe_that_compares():
    traits, risks = events.Traits(detects_attacks=True), ["false_accepts", "attacks"]
    run(evaluation := begun(BONA_FIDE, ATTACKS, traits=traits))
    status = judge(evaluation)
    assert (status.rule.name, status.not_tested) == ("not_tested", ["false_rejects", *risks])
    assert not list(refusals(evaluation.profile, Level.BASIC, traits))
    assert Profile(**profile(mated(), ATTACKS)).not_tested() == risks


def test_an_enrolment_is_refused():
    place = events.Place("live", "k", "s", Role.ENROLMENT, 1, 1)
    with pytest.raises(UnsoundJournal, match="not due"):
        apply(begun(BONA_FIDE), events.Intent(NOW, place))


@pytest.mark.parametrize(
    ("test", "refusal"),
    [
        (BONA_FIDE | {"min_hours_after_enrolment": 1}, "nobody enrols"),
        (BONA_FIDE | at_most("frr", 0), "cannot measure frr"),
        (BONA_FIDE | at_most("bpnrr", 0), "needs a criterion on bpcer"),
        (ATTACKS | at_most("apnrr", 0), "needs a criterion on apcer"),
    ],
)
def test_a_profile_is_refused(test, refusal):
    with pytest.raises(ValueError, match=refusal):
        Profile(**profile(test))


def test_a_bench_is_refused_for_a_kind_that_it_cannot_serve():
    def refused(test, traits):
        return " ".join(refusals(Profile(**profile(test)), Level.BASIC, traits))

    assert "enrols nobody" in refused(mated(), DETECTOR)
    assert "cannot detect attacks" in refused(BONA_FIDE, events.Traits(flags_attacks=True))
    assert not refused(BONA_FIDE, DETECTOR)
