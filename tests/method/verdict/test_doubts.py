"""Which TRIALs are doubtful, when that raises a point, and what a ruling on it does."""

from types import SimpleNamespace

import pytest

from biorig import Review, Why
from biorig.errors import NotAllowed
from biorig.lab.setup import check
from biorig.method import events
from biorig.method.fold.apply import apply
from biorig.method.plan.next_step import Planner
from biorig.method.vocabulary import RULES
from tests.method.steering.labs import EVALUATOR as STAFF
from tests.method.steering.labs import NOW, InMemory
from tests.method.steering.toes import Toe, at_most, judged
from tests.support.lab import EVALUATOR, TESTER, attack, ef01, mated, non_mated


def listed(status):
    (point,) = (each for each in status.open_points if each.kind == "doubtful_trials")
    return [(doubt.kind, doubt.subject, doubt.trial) for doubt in point.doubts]


async def accept(lab):
    return await lab.do("rule", point=lab.status().open_points[0].id, upheld=False)


@pytest.mark.parametrize(("ceiling", "verdict"), [(0.2, "PASS"), (0.19, "INCONCLUSIVE")])
async def test_a_loose_cable_costs_paperwork_only_where_it_could_matter(lab, ceiling, verdict):
    test = mated(min_trials=5, **at_most("frr", ceiling))
    status = await lab.write(test, words="fault fault " + "match " * 5).run()
    assert (status.verdict, status.tests[0].verdict) == (verdict, "PASS")


async def test_an_acceptance_covers_only_what_was_listed(lab):
    lab.write(mated(min_trials=3, max_test_non_matches=1), words="fault match")
    first = (await lab.run(by="Tess")).open_points[0].id
    assert (await accept(lab)).open_points == []
    second = (await lab.say("fault").run(by="Tess")).open_points[0].id
    status = await lab.say("match fault match").run(by="Tom")
    assert listed(status) == [("void", "S1", 1), ("void", "S1", 2), ("void", "S1", 3)]
    with pytest.raises(NotAllowed, match="its list of TRIALs has changed"):
        await lab.do("rule", point=second, upheld=False)

    status = await accept(lab)
    assert status.verdict == "PASS"
    assert [[act.name for act in each.point.acts] for each in status.ruled_points] == [
        ["Tess"],
        ["Tess", "Tom"],
    ]
    status = await lab.do("rule", point=first, upheld=True)
    (test,) = status.tests
    assert (status.verdict, test.rule.name, test.trials.match) == ("FAIL", "point_upheld", 3)


async def test_a_pass_that_a_bound_would_take_is_inconclusive_once_upheld(lab):
    test = mated(min_subjects=10, **at_most("frr", 0.17, confidence=0.8))
    status = await lab.write(test, crew=11, words="fault " + "match " * 10).run()
    status = await lab.do("rule", point=status.open_points[0].id, upheld=True)
    assert (status.verdict, status.tests[0].verdict) == ("INCONCLUSIVE", "INCONCLUSIVE")
    with pytest.raises(NotAllowed, match="upheld, which is final"):
        await lab.do("top_up", test="mated")


async def test_a_withdrawn_error_stands_with_the_attempts_that_it_used_up(lab):
    test = mated(max_attempts=2, **at_most("frr", 0))
    await lab.write(test, words="error").run()
    await lab.withdraw()
    assert lab.status().open_points == []  # one ERROR of two allowed changes nothing
    assert listed(await lab.say("error match").run()) == [("withdrawn", "S1", 1)]


@pytest.mark.parametrize(("first", "verdict"), [("match", "PASS"), ("error match", "INCONCLUSIVE")])
async def test_only_somebody_in_trouble_is_left_out_doubtfully(lab, first, verdict):
    await lab.write(mated(min_trials=3, **at_most("frr", 0.6)), words=first).run()
    await lab.do("skip", TESTER, subjects=["S1"])
    await lab.do("top_up", test="mated")
    status = await lab.say("match match").run()
    assert status.verdict == verdict
    assert verdict == "PASS" or listed(status) == [("left_out", "S1", 2), ("left_out", "S1", 3)]


async def test_practice_and_another_finger_are_signs_too(lab):
    test = mated(min_subjects=2, **at_most("frr", 0))
    lab.write(test, crew="id,person\nL,A\nR,A\nS3,B", words="non_match match")
    await lab.run(practice=1)
    await lab.do("skip", TESTER, subjects=["R"])
    assert listed(lab.status()) == [("left_out", "R", 1)]


async def test_doubt_goes_when_they_come_back(lab):
    await lab.write(mated(min_trials=3, **at_most("frr", 0.6)), words="error match").run()
    assert (await lab.do("skip", TESTER, subjects=["S1"])).open_points
    await lab.do("top_up", test="mated", subject="S1")
    assert (await lab.say("match match").run()).verdict == "PASS"


async def test_a_reserve_who_did_well_is_not_put_before_one_who_did_badly(lab):
    tests = mated(id="wide", min_subjects=3), mated(id="strict", **at_most("frr", 0))
    await lab.write(*tests, words="match non_match match").run()
    await lab.do("skip", TESTER, test="strict")
    await lab.do("top_up", test="strict", subject="S3")
    assert listed(await lab.say("match").run()) == [("left_out", "S3", 1)]


async def test_trials_are_not_handed_to_more_people_to_narrow_a_bound(lab):
    test = mated(min_subjects=5, min_trials=2, **at_most("frr", 0.42, confidence=0.8))
    status = await lab.write(test, crew=6, words="non_match " + "match " * 10).run()
    assert status.tests[0].rule.name == "not_shown"
    await lab.withdraw()
    await lab.do("skip", TESTER, subjects=["S5"])
    await lab.do("top_up", test="mated")
    status = await lab.run()
    assert (status.tests[0].verdict, listed(status)) == ("PASS", [("left_out", "S5", 2)])


async def test_a_top_up_is_surplus_once_what_it_replaced_counts_after_all(lab):
    test = attack(min_trials=2, controls=1, max_test_matches=None, **at_most("iapar", 0.4))
    # The closing control fails, so the attack that was resisted is made again with a reserve.
    await lab.write(test, words="match match non_match non_match").run()
    closing = lab.attempts("control")[-1].seq
    await lab.do("top_up", test="attack", subject="S2")
    await lab.withdraw(seq=closing)
    status = await lab.say("match match non_match match").run()
    assert (status.tests[0].meaning, listed(status)) == ("resisted", [("surplus", "S2", 1)])


async def test_attacks_that_no_control_vouched_for_water_no_rate_down(lab):
    test = attack(min_trials=2, controls=1, **at_most("apcer", 0.4))
    await lab.write(test, words="match attack_detected attack_detected non_match").run()
    await lab.do("top_up", test="attack")
    status = await lab.say("match attack_detected non_match match").run()
    assert (status.verdict, status.tests[0].rule.reason[:32]) == (
        "FAIL",
        "APCER in SETTING k is 50% (1 of ",
    )


async def test_stand_ins_water_no_fte_down(lab):
    bench = ef01(simulator={"cannot_enrol": ["S1"]})
    test = mated(min_subjects=2, min_trials=2, max_enrolment_attempts=1, **at_most("fte", 0.3))
    await lab.write(test, crew=4, bench=bench).run_until(3)
    await lab.do("skip", TESTER, subjects=["S3"])
    await lab.do("top_up", test="mated")
    status = await lab.run()
    assert (status.tests[0].verdict, listed(status)) == ("PASS", [("surplus", "S4", None)])


async def test_riapar_takes_in_the_doubts_of_the_frr(lab):
    casts = attack(controls=0, **at_most("riapar", 0.4))
    status = await lab.write(mated(min_trials=2), casts, words="fault match match non_match").run()
    (point,) = status.open_points
    assert (point.test, [doubt.test for doubt in point.doubts]) == ("attack", ["mated"])


@pytest.mark.parametrize(("level", "points"), [("high", 1), ("substantial", 0)])
async def test_one_success_at_worst_matters_at_level_high(lab, level, points):
    settings = [{"id": "k", "attack_potential": 1}]
    test = attack(settings=settings, min_trials=2, controls=0, max_test_matches=2)
    profile = {"max_attack_potential": "basic"}
    await lab.write(test, level=level, profile=profile, words="error non_match").run()
    status = await lab.do("skip", TESTER, subjects=["S1"])
    assert len(status.open_points) == points
    for point in status.open_points:
        assert (await lab.do("rule", point=point.id, upheld=True)).verdict == "FAIL"


async def test_an_extended_test_is_doubted_for_what_people_do_and_not_for_faults(lab):
    test = mated(extended=True, max_test_non_matches=1)
    assert (await lab.write(test, words="fault match").run()).verdict == "PASS"
    await lab.withdraw()
    await lab.say("non_match").run()
    await lab.withdraw()
    assert listed(await lab.say("match").run()) == [("withdrawn", "S1", 1)]


@pytest.mark.parametrize(("rehearsal", "kinds"), [("match", ["rated_beyond"]), ("non_match", [])])
async def test_an_attack_is_not_tried_out_in_one_test_and_rated_away_in_another(
    lab, rehearsal, kinds
):
    def write(points):
        tests = (
            attack(id=id_, controls=0, settings=[{"id": "cast", "attack_potential": rating}])
            for id_, rating in (("rehearsal", 30), ("real", points))
        )
        return lab.write(*tests, words=rehearsal, profile={"max_attack_potential": "basic"})

    await write(5).run()
    await write(30).amend()
    assert [point.kind for point in (await lab.say("match").run()).open_points] == kinds


async def test_a_non_mated_top_up_tries_the_same_pair_again(lab):
    test = non_mated(min_subjects=4, min_trials=3, max_attempts=1)
    await lab.write(test, crew=4, words="non_match error " + "non_match " * 11).run()
    await lab.do("top_up", test="others")
    await lab.run()
    assert [a.claim for a in lab.attempts("trial") if a.subject == "S1"] == ["S2", "S3", "S4", "S3"]


async def test_more_people_give_the_pairs_that_a_bound_needs(lab):
    test = non_mated(min_subjects=3, min_trials=2, **at_most("far", 0.25, confidence=0.8))
    status = await lab.write(test, crew=6, words="non_match " * 10).run()
    assert status.tests[0].rule.reason.endswith("it takes 5 people")
    for reserve in ("S5", "S4"):
        await lab.do("top_up", test="others", subject=reserve)
    with pytest.raises(NotAllowed, match="has enough conclusive TRIALs"):
        await lab.do("top_up", test="others", subject="S6")
    (test,) = (await lab.run()).tests
    assert (test.verdict, test.people) == ("PASS", 5)


async def test_the_others_go_on_once_somebody_who_never_comes_is_skipped(lab):
    lab.write(non_mated(min_subjects=3, min_trials=2), words="non_match " * 4)
    await lab.run(present=["S1", "S2"])
    assert lab.evaluation.outstanding().to_enrol == ["S3"]
    assert "S3 must enrol first" in lab.cli("outstanding", "e").stdout
    await lab.do("skip", TESTER, subjects=["S3"])
    status = await lab.run(present=["S1", "S2"])
    assert (status.state, status.tests[0].conclusive) == ("finished", 4)


@pytest.mark.parametrize(("before", "points"), [("error", 1), ("", 0)])
async def test_a_claim_that_has_gone_is_doubtful_by_what_was_known_then(lab, before, points):
    lab.write(non_mated(min_subjects=3, min_trials=2), words=f"{before} non_match")
    await lab.run()  # S1 has claimed S2, and is to claim S3
    await lab.do("withdraw_consent", TESTER, person="S3")
    status = await lab.say("error non_match non_match non_match").run()
    assert [a.claim for a in lab.attempts("trial")][-3:] == ["S2", "S1", "S1"]
    assert len(status.open_points) == points


async def test_an_operator_who_overruled_does_not_authorise_the_report(lab):
    lab.write(mated(max_test_non_matches=1), words="non_match", profile={"operator": True})
    await lab.run()
    (case,) = lab.evaluation.queue()
    await lab.evaluation.submit(
        Review(case=case.ticket, ruling="accept"), Why(by="The Evaluator", role="operator")
    )
    assert lab.status().verdict == "PASS"
    (lab.folder / "lab.toml").write_text('name = "Lab"')
    with pytest.raises(NotAllowed, match="another evaluator must authorise"):
        lab.evaluation.authorise(EVALUATOR, lab_file=lab.folder / "lab.toml")


def test_an_earlier_top_up_by_one_subject_leaves_a_setting_short():
    """The rules of today would refuse it, and a journal that has it must still open."""
    toe = Toe(judged("mated"))
    lab, hand = InMemory(toe.profile, toe.crew), SimpleNamespace(goes_on=lambda: True)
    hand.present = toe.answer
    lab.visit(hand, ["S1"])
    lab.skip(STAFF, "t")
    apply(lab.live, events.ToppedUp(NOW, STAFF, "here", "t", (events.Extra("k0", "S1", 6),)))
    lab.visit(hand)
    (test,) = lab.status().tests
    assert (test.conclusive, test.verdict, test.rule.name) == (9, "INCONCLUSIVE", "min_subjects")
    assert lab.top_up(STAFF, "t")
    lab.visit(hand)
    assert (lab.status().tests[0].subjects, lab.status().tests[0].verdict) == (3, "PASS")


async def test_a_weak_person_who_is_skipped_before_it_begins_is_still_claimed(lab):
    tests = mated(min_subjects=3), non_mated(min_subjects=3, min_trials=2)
    await lab.write(*tests, crew=4, words="match non_match match").run()
    await lab.do("skip", TESTER, test="others", subjects=["S2"])
    await lab.say("non_match " * 4).run()
    assert [a.claim for a in lab.attempts("trial") if a.claim] == ["S2", "S3", "S1", "S2"]


async def test_everybody_can_leave_a_non_mated_test_before_it_begins(lab):
    others = non_mated(min_subjects=2, **at_most("far", 0.3, confidence=0.8))
    await lab.write(mated(min_subjects=2), others, words="non_match non_match").run()
    for person in ("S1", "S2"):
        status = await lab.do("withdraw_consent", TESTER, person=person)
    assert status.verdict == "INCONCLUSIVE"


async def test_a_top_up_is_not_spread_over_many_people_to_narrow_a_bound(lab):
    test = mated(min_subjects=5, min_trials=3, **at_most("frr", 0.35, confidence=0.8))
    await lab.write(test, crew=8, words="non_match " + "match " * 11).run()
    await lab.do("skip", TESTER, test="mated")
    for reserve in ("S6", "S7", "S8"):
        await lab.do("top_up", test="mated", setting="k", subject=reserve, trials=1)
    status = await lab.say("match " * 3).run()
    assert status.tests[0].verdict == "PASS"
    assert listed(status) == [("surplus", reserve, 1) for reserve in ("S8", "S7", "S6")]


async def test_a_reserve_who_comes_does_not_unseat_a_top_up(lab):
    await lab.write(mated(min_subjects=2), words="match match").run(present=["S1"])
    await lab.do("skip", TESTER, test="mated")
    await lab.do("top_up", test="mated", subject="S2")
    assert (await lab.run(present=["S3"])).state == "paused"
    assert (await lab.run(present=["S2"])).tests[0].verdict == "PASS"


async def test_an_upheld_fte_stays_one_though_they_enrol_for_another_test(lab):
    def write(**simulator):
        tests = mated(id="a", **at_most("fte", 0)), mated(id="b")
        return lab.write(*tests, bench=ef01(simulator=simulator))

    await write(cannot_enrol=["S1"]).run_until(1)
    status = await lab.do("skip", TESTER, test="a")
    await lab.do("rule", point=status.open_points[0].id, upheld=True)
    assert [test.verdict for test in (await write().run()).tests] == ["FAIL", "PASS"]


async def test_a_riapar_that_fails_by_its_frr_is_not_rated_away(lab):
    def write(points):
        settings = [{"id": "k", "attack_potential": points}]
        tests = mated(), attack(settings=settings, controls=0, **at_most("riapar", 0.5))
        profile = {"max_attack_potential": "basic"}
        return lab.write(*tests, words="non_match non_match", profile=profile)

    assert (await write(5).run()).verdict == "FAIL"
    await write(30).amend()
    assert [point.kind for point in lab.status().open_points] == ["rated_beyond"]


async def test_a_riapar_gets_the_people_that_its_frr_lacks(lab):
    casts = attack(min_subjects=6, controls=0, **at_most("riapar", 0.6, confidence=0.8))
    lab.write(mated(min_subjects=2), casts, crew=6, words="match match " + "non_match " * 6)
    assert "riapar cannot be met" in " ".join(check.check(lab.file).cautions)
    assert (await lab.run()).tests[1].rule.name == "too_few_for_bound"
    await lab.do("top_up", test="mated")
    status = await lab.say("match " * 4).run()
    assert [(test.people, test.is_good_for_toe) for test in status.tests] == [(6, True), (6, True)]


async def test_a_trial_that_waits_for_an_operator_is_not_also_missing(lab):
    test = mated(min_trials=2, **at_most("fnmr", 0.4))
    status = await lab.write(test, words="non_match match", profile={"operator": True}).run()
    assert (status.tests[0].pending, status.verdict) == (2, "FAIL")


async def test_kept_samples_take_in_the_doubts_of_their_test(lab):
    simulator = {"seed": 4, "fta": 0, "fnmr": 0, "fmr": 0}
    bench = {"adapter": "camera", "settle_s": 0, "matcher": {"kind": "simulated"}}
    cross = {"id": "x", "samples_of": "mated", "min_subjects": 2, **at_most("fnmr", 0.02)}
    profile = {"keep_samples": True, "technology_test": [cross]}
    test = mated(min_subjects=2, min_trials=2)
    lab.write(test, bench=bench | {"simulator": simulator}, profile=profile)
    await lab.run_until(2)
    with lab.loaded(claimed=True) as record:  # as a kill leaves it
        recorder = record.recorder
        recorder.note(events.Started(NOW, STAFF, "1", rules=RULES))
        recorder.note(events.Intent(NOW, Planner(record.evaluation).next_step(NOW)))
        await recorder.commit()
    status = await lab.run()
    assert [test.verdict for test in status.tests] == ["PASS", "PASS"]
    assert (status.open_points[0].test, listed(status)) == ("x", [("void", "S1", 2)])


async def test_a_top_up_counts_what_comes_back_with_a_seat(lab):
    await lab.write(mated(min_trials=2), words="").run()
    await lab.do("skip", TESTER, test="mated")
    await lab.do("top_up", test="mated", subject="S2")
    await lab.do("skip", TESTER, subjects=["S2"])  # who never came, and so loses the seat
    with pytest.raises(NotAllowed, match="lacks 2 TRIALs"):
        await lab.do("top_up", test="mated", subject="S2")


async def test_a_poor_reference_is_not_swapped_by_letting_the_evaluation_finish(lab):
    await lab.write(mated(min_trials=3, **at_most("frr", 0.6)), words="non_match").run()
    await lab.do("skip", TESTER, test="mated")
    assert (await lab.run()).enrolment.still_held == 0
    await lab.do("top_up", test="mated", subject="S1")
    status = await lab.say("match match").run()
    assert listed(status) == [("enrolled_again", "S1", 2), ("enrolled_again", "S1", 3)]


async def test_an_upheld_attack_of_someone_who_has_left_is_not_also_lacking(lab):
    test = attack(min_trials=2, controls=0, max_test_matches=2)
    point = (await lab.write(test, words="fault").run()).open_points[0].id
    await lab.do("withdraw_consent", TESTER, person="S1")
    await lab.do("rule", point=point, upheld=True)
    assert (await lab.do("top_up", test="attack")).tests[0].topped_up == 1
