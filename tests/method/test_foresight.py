"""What is said of a ruling beforehand is what then happens, for each kind of point."""

from collections import Counter
from types import SimpleNamespace
from typing import get_args, get_type_hints

import pytest
from msgspec.structs import replace

from biorig.errors import NotAllowed
from biorig.method import events
from biorig.method.authority import why_not_rule_again
from biorig.method.foresight import foresee
from biorig.method.log import Log
from biorig.method.status import OpenPoint, Source
from biorig.method.verdict.effects import consequences, effect
from biorig.method.verdict.point_names import point_in_words
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import Cause, Outcome, Role
from tests.method.steering.labs import EVALUATOR, NOW, OPERATOR, UNPLUG, InMemory
from tests.method.steering.toes import Vendor, at_most, profile
from tests.method.test_random_histories import Week, contents
from tests.support.lab import attack, mated, non_mated

CREW = {f"S{n}": f"S{n}" for n in (1, 2, 3)}
ENDINGS = {"m": Outcome.MATCH, "n": Outcome.NON_MATCH, "e": Outcome.ERROR, "v": UNPLUG}


def run(lab, letters):
    """One letter for each ATTEMPT, enrolments too."""
    left = list(letters.replace(" ", ""))
    lab.visit(SimpleNamespace(goes_on=lambda: left, present=lambda _: ENDINGS[left.pop(0)]))
    return lab


def begun(test, letters, **keys):
    return run(InMemory(profile(test, **keys), CREW), letters)


def casts(points=4, **keys):
    settings = [{"id": "k", "attack_potential": points}]
    return attack(**{"controls": 0, "settings": settings, "max_attempts": 1} | keys)


def accepted_unasked(test, letters):
    lab = begun(test, letters)
    lab._note(events.AcceptedUnasked(NOW, lab.attempts()[-1].place))
    return lab


def topped_up():
    lab = begun(mated(max_attempts=1), "m e")
    assert lab.top_up(EVALUATOR, "mated")
    return run(lab, "m m")


def rated_beyond():
    lab = begun(casts(), "m m", max_attack_potential="basic")
    assert lab.revise(profile(casts(30), max_attack_potential="basic"))
    return lab


def not_interleaved():
    plan = {"interleave": {"test": "mated", "attacks": 1}, "controls": 2}
    tests = mated(), casts(**plan | at_most("apnrr", 1))
    lab = InMemory(profile(*tests), CREW)
    assert lab.skip(EVALUATOR, tests[1]["id"])
    run(lab, "m m")
    assert lab.top_up(EVALUATOR, tests[1]["id"])
    return run(lab, "m m n nm")


def set_aside():
    lab = begun(casts(), "m n")
    assert lab.log_work(EVALUATOR, "attack", "k", "S1", successes=1)
    assert lab.take_back_work(EVALUATOR, lab.live.seq)
    return lab


def restored():
    lab = begun(mated(), "m")
    lab.restore(lab.back_up())
    return run(lab, "m")


def threshold():
    toe = Vendor("all")
    return run(InMemory(toe.profile, CREW, scores=toe.scores), "")


def imported(test, outcome, points=()):
    lab = InMemory(profile(test), CREW)
    lab.journal = [replace(lab.journal[0], source=Source("", 1, 1, (), {}, {}, {}, ()))]
    lab.live = lab._folded(lab.journal)
    place = events.Place(test["id"], "k", "S1", Role.TRIAL, 1, 1)
    lab._note(events.Attempt(NOW, place, outcome, None, None, row=events.Row(2)))
    lab._note(events.Imported(NOW, {test["id"]: points}))
    return lab


RAISED = {
    "extended_fail": lambda: begun(mated(extended=True, max_test_non_matches=1), "m n"),
    "failure_to_enrol": lambda: begun(mated(), "eee m m", max_enrolment_attempts=3),
    "top_up": topped_up,
    "only_errors": lambda: begun(casts(error_is_non_match=True), "m e"),
    "non_responses": lambda: begun(
        mated(presentation="bona_fide", min_trials=3, max_attempts=1, **at_most("bpcer", 0)), "eem"
    ),
    "not_interleaved": not_interleaved,
    "void_attack": lambda: begun(casts(), "m vn"),
    "unasked_accept": lambda: accepted_unasked(casts(max_test_matches=2, min_trials=2), "m nn"),
    "unasked_false_accept": lambda: accepted_unasked(non_mated(min_subjects=2), "mm nn"),
    "success_set_aside": set_aside,
    "doubtful_trials": lambda: begun(mated(**at_most("frr", 0)), "m vm"),
    "rated_beyond": rated_beyond,
    "restored": restored,
    "threshold": threshold,
    "no_controls": lambda: imported(casts(controls=1), Outcome.NON_MATCH),
    "no_times": lambda: imported(mated(min_hours_after_enrolment=1), Outcome.MATCH),
    "carried": lambda: imported(mated(), Outcome.MATCH, ("restored",)),
    "questioned_rows": lambda: imported(mated(), Outcome.MATCH, ("questioned_rows",)),
}
# Each thing that can be said, and whether it is so of the status before and after.
IS_SO = {
    "the product is FAIL": lambda _, after: after.verdict == "FAIL",
    "its TRIAL becomes a success": lambda before, after: (
        after.tests[0].successes == before.tests[0].successes + 1
    ),
    "it counts as an attack that worked": lambda before, after: (
        after.tests[0].successes == before.tests[0].successes + 1
    ),
    "those TRIALs are not conclusive": lambda before, after: (
        before.tests[0].conclusive > after.tests[0].conclusive == 0
    ),
    "the TEST takes its verdict at worst": lambda before, after: (
        f"would be {after.tests[0].verdict_in_words}:" in before.open_points[0].question
    ),
    "the TEST cannot be decided for the TOE": lambda before, after: (
        before.tests[0].is_good_for_toe and after.tests[0].verdict == "INCONCLUSIVE"
    ),
    "the results stand as recorded": lambda before, after: after.tests == before.tests,
}


def test_each_kind_is_tried():
    assert set(RAISED) == set(get_args(get_type_hints(OpenPoint)["kind"]))


@pytest.mark.parametrize("upheld", [True, False])
@pytest.mark.parametrize("kind", RAISED)
def test_what_was_said_is_what_happens(kind, upheld):
    lab = RAISED[kind]()
    (point,) = (before := lab.status()).open_points
    assert (point.kind, before.deciding_points) == (kind, [point.id])
    _, foreseen = foresee(lab.live, point.id, upheld, EVALUATOR)
    assert lab.status() == before

    assert lab.rule(EVALUATOR, point.id, upheld)
    after = lab.status()
    assert after == foreseen
    (said,) = (words for words in IS_SO if words in effect(point, upheld))
    assert IS_SO[said](before, after)
    told = " ".join(consequences(before, foreseen, point.id, is_done=False))
    assert f"The product would {'stay' if after.verdict == 'INCONCLUSIVE' else 'become'}" in told
    assert f" {after.verdict}, because {after.rule.reason}." in told
    for test in (each for each in after.tests if each.id == point.test):
        assert f" {test.verdict_in_words}" in told.partition("product")[0]

    for again in (True, False):
        assert lab.rule(EVALUATOR, point.id, again) == (not why_not_rule_again(upheld, again))
        upheld |= again


@pytest.mark.parametrize("kind", RAISED)
def test_a_point_has_its_event_and_no_sentence_has_its_id(kind):
    lab = RAISED[kind]()
    (point,) = lab.status().open_points
    assert 1 < point.seq <= len(lab.journal)
    assert lab.rule(EVALUATOR, point.id, upheld=True)
    log, status = Log(), lab.status()
    *_, entry = map(log.entry, lab.journal)
    assert entry.what == f"upheld {point_in_words(point.id)}"
    for sentence in (entry.what, status.rule.reason, status.tests[0].rule.reason):
        assert f"{kind}:" not in sentence


def test_an_unasked_accept_leads_to_the_attempt_before_it_or_else_after_it():
    lab = accepted_unasked(casts(min_trials=3, max_test_matches=3), "m n")
    first = lab.attempts()[-1]
    place = events.Place("attack", "k", "S1", Role.TRIAL, 2, 1)
    lab._note(events.Intent(NOW, place))
    lab._note(events.AcceptedUnasked(NOW, place))
    assert [point.attempt_seq for point in lab.status().open_points] == [first.seq, None]
    lab._note(events.Attempt(NOW, place, Outcome.NON_MATCH, NOW, 0))
    second = lab.attempts()[-1]
    assert [point.attempt_seq for point in lab.status().open_points] == [first.seq, second.seq]


def test_a_trial_that_is_still_due_stays_so_unless_its_point_is_upheld():
    lab = begun(casts(min_trials=2), "m v")
    (point,) = lab.status().open_points
    after = (foresee(lab.live, point.id, upheld, EVALUATOR)[1] for upheld in (False, True))
    assert [(each.trials_done, each.trials_planned) for each in after] == [(0, 2), (1, 2)]


def test_it_matters_who_rules():
    """An OPERATOR who goes on to act as an evaluator makes their own rulings doubtful."""
    lab = begun(mated(**at_most("frr", 0)), "eee m n", operator=True, max_enrolment_attempts=3)
    assert lab.review(OPERATOR, lab.waiting()[0], accept=True)
    (point,) = lab.status().open_points
    assert foresee(lab.live, point.id, False, EVALUATOR)[1].verdict == "PASS"
    insider = events.Actor(OPERATOR.name, EVALUATOR.role)
    told = consequences(*foresee(lab.live, point.id, False, insider), point.id, is_done=False)
    assert list(told)[1:] == [
        "The product would stay INCONCLUSIVE, because 1 open point waits for an evaluator.",
        "It would open the point on the doubtful TRIALs of TEST mated.",
    ]
    with pytest.raises(NotAllowed, match="only rules on transactions"):
        foresee(lab.live, point.id, False, OPERATOR)


def test_in_random_weeks_foresight_is_right_and_leaves_no_mark():
    kinds = Counter()
    for seed in range(60):
        week = Week(seed)
        for _ in range(40):
            week.act(EVALUATOR)
            points = judge(week.live).open_points
            if not points or week.random.random() < 0.5:
                continue
            point, was = week.random.choice(points), contents(week.live)
            upheld = week.random.random() < 0.7
            _, foreseen = foresee(week.live, point.id, upheld, EVALUATOR)
            assert contents(week.live) == was, seed
            why, covers = events.Reason(Cause.OTHER), tuple(point.doubts)
            week.note(events.Ruled(NOW, EVALUATOR, why, point.id, upheld, covers))
            assert judge(week.live) == foreseen, seed
            kinds[point.kind] += 1
    assert {"void_attack", "doubtful_trials", "top_up"} <= set(kinds)
