"""Withdrawals, skips, top-ups, additions and rulings, and who may make them."""

import asyncio
import json
from dataclasses import replace

import pytest

from biorig import Withdraw
from biorig.errors import BadInput, NotAllowed
from biorig.lab.change.submit import submit
from biorig.lab.core.stored import Evaluations
from biorig.method.verdict.product import judge
from biorig.method.verdict.trial_results import TrialResults
from biorig.store.store import Store
from tests.support.lab import EVALUATOR, TESTER, attack, ef01, mated, non_mated

TWO = [{"id": "easy"}, {"id": "hard"}]


def made(lab, *roles):
    return " ".join(f"{a.role[0]}{a.trial}.{a.attempt}{a.outcome[0]}" for a in lab.attempts(*roles))


async def test_a_withdrawn_attempt_stays_and_is_made_again(lab):
    test = mated(min_trials=2, max_test_non_matches=1)
    assert (await lab.write(test, words="error non_match match").run()).verdict == "FAIL"
    seq = lab.attempts("trial")[1].seq
    with pytest.raises(NotAllowed, match="went against the TOE"):
        await lab.withdraw(TESTER, seq=seq)
    _, status = await lab.withdraw(replace(EVALUATOR, reason="s1 used a thumb"), seq=seq)
    assert (status.state, status.verdict) == ("paused", "INCONCLUSIVE")
    with pytest.raises(NotAllowed, match="no ATTEMPT that still counts"):
        await lab.withdraw(seq=seq)

    status = await lab.say("match").run()
    assert made(lab, "trial") == "t1.1E t1.2V t2.1M t1.2M"
    test = status.tests[0]
    assert (status.verdict, test.attempts, test.void, test.withdrawn) == ("INCONCLUSIVE", 3, 1, 1)
    (point,) = status.open_points
    assert [(doubt.kind, doubt.subject) for doubt in point.doubts] == [("withdrawn", "S1")]
    assert (await lab.do("rule", point=point.id, upheld=False)).verdict == "PASS"
    original = lab.attempts("trial")[1]
    assert original.withdrawn == "NON_MATCH"
    assert original.reason == "withdrawn by the evaluator (evaluator): s1 used a thumb"
    assert "s1 " not in str(lab.events()).lower()
    assert "withdrew the NON_MATCH" in lab.evaluation.report(out=lab.folder).read_text("utf-8")
    assert lab.evaluation.verify().sound


@pytest.mark.parametrize(
    ("test", "word", "may"),
    [
        (mated, "match", True),
        (mated, "error", False),
        (non_mated, "non_match", True),
        (non_mated, "attack_detected", False),  # a bona fide presentation was flagged
        (non_mated, "match", False),
        (attack, "attack_detected", True),
        (attack, "non_match", False),  # it was not flagged, which counts in APCER
        (attack, "match", False),
    ],
)
async def test_what_a_tester_may_withdraw(lab, test, word, may):
    keys = {"controls": 0} if test is attack else {}
    await lab.write(test(min_trials=2, **keys), words=word).run()
    if may:
        assert (await lab.withdraw(TESTER))[1].tests[0].attempts == 0
    else:
        with pytest.raises(NotAllowed, match="only an evaluator may"):
            await lab.withdraw(TESTER)


async def test_an_attack_that_is_made_again_gets_its_own_controls(lab):
    await lab.write(attack(min_trials=2, controls=1), words="match non_match non_match match").run()
    await lab.withdraw(seq=lab.attempts("trial")[0].seq)
    status = await lab.say("match non_match error error error").run()  # the sensor has died
    assert made(lab, "trial", "control").endswith("c3.1M t1.1N c4.1E c4.2E c4.3E")
    assert (status.tests[0].verdict, status.tests[0].conclusive) == ("INCONCLUSIVE", 1)
    assert [point.kind for point in status.open_points] == ["void_attack"]


async def test_a_control_that_failed_by_mistake(lab):
    status = await lab.write(attack(controls=1), words="non_match").run()
    assert (status.state, status.tests[0].failed_controls) == ("finished", 1)
    await lab.withdraw()
    status = await lab.say("match non_match match").run()
    assert (status.verdict, status.tests[0].failed_controls) == ("PASS", 0)


async def test_the_wrong_finger_was_enrolled(lab):
    await lab.write(mated(min_hours_after_enrolment=1), bench=ef01()).run()
    await lab.withdraw(TESTER)
    assert (await lab.run()).enrolment.still_held == 1
    assert made(lab) == "e1.1V e1.1M"


async def test_a_tester_cannot_swap_a_reference_that_was_used(lab):
    await lab.write(mated(min_trials=2), words="match").run()
    with pytest.raises(NotAllowed, match="reference was used"):
        await lab.withdraw(TESTER, seq=lab.attempts("enrolment")[0].seq)


async def test_an_fte_that_is_withdrawn_gets_its_empty_seat_back(lab):
    test = mated(min_subjects=2, max_enrolment_attempts=1)
    await lab.write(test, crew=2, bench=ef01(simulator={"cannot_enrol": ["S2"]})).run()
    await lab.withdraw()
    status = await lab.write(test, crew=2, bench=ef01()).run()
    assert [attempt.subject for attempt in lab.attempts("trial")] == ["S1", "S2"]
    (point,) = status.open_points  # it would have stayed an FTE
    assert (await lab.do("rule", point=point.id, upheld=False)).verdict == "PASS"


async def test_a_skip_leaves_a_test_short_unless_nothing_was_known_of_the_subject(lab):
    test = mated(min_subjects=2, min_trials=2, retry_non_match=True)
    await lab.write(test, crew=4, words="non_match").run()
    await lab.do("skip", TESTER, subjects=["S2"])  # who never came
    await lab.do("skip", TESTER, subjects=["S1"])  # who is doing badly
    status = await lab.say("match match").run()
    assert [a.subject for a in lab.attempts("trial")] == ["S1", "S3", "S3"]
    assert (status.state, status.verdict) == ("finished", "INCONCLUSIVE")
    assert status.tests[0].trials.non_match == 1  # the TRIAL that was cut short stands
    with pytest.raises(NotAllowed, match="nothing is due"):
        await lab.do("skip", test="mated")

    await lab.do("top_up", test="mated")
    await lab.say("match").run()
    assert lab.attempts("trial")[-1].subject == "S4"


async def test_only_the_setting_that_is_short_is_topped_up(lab):
    test = mated(settings=TWO, min_trials=2, max_attempts=1)
    await lab.write(test, words="match match match error").run()
    with pytest.raises(NotAllowed, match="only an evaluator may"):
        await lab.do("top_up", TESTER, test="mated")
    with pytest.raises(NotAllowed, match="at most that many"):
        await lab.do("top_up", test="mated", setting="hard", trials=2)
    with pytest.raises(NotAllowed, match="lacks no TRIALs"):
        await lab.do("top_up", test="mated", setting="easy", trials=1)

    await lab.do("top_up", test="mated")
    with pytest.raises(
        NotAllowed, match="has enough conclusive TRIALs"
    ):  # what is missing is planned already
        await lab.do("top_up", test="mated")
    status = await lab.say("match").run()
    assert (status.tests[0].verdict, status.verdict) == ("PASS", "INCONCLUSIVE")
    (point,) = status.open_points
    assert (await lab.do("rule", point=point.id, upheld=False)).verdict == "PASS"
    assert (await lab.do("rule", point=point.id, upheld=True)).verdict == "FAIL"
    with pytest.raises(NotAllowed, match="final"):
        await lab.do("rule", point=point.id, upheld=False)
    assert lab.evaluation.verify().sound


async def test_a_top_up_raises_no_point_where_errors_are_bounded(lab):
    test = mated(max_attempts=1, criteria=[{"metric": "frr", "at_most": 0.4}])
    await lab.write(test, words="error").run()
    await lab.do("top_up", test="mated")
    status = await lab.say("match").run()
    assert (status.open_points, status.verdict) == ([], "FAIL")  # the ERROR still counts in FRR


@pytest.mark.parametrize(("upheld", "verdict"), [(False, "PASS"), (True, "FAIL")])
async def test_a_void_attack(lab, upheld, verdict):
    (point,) = (await lab.write(attack(), words="match fault non_match match").run()).open_points
    with pytest.raises(NotAllowed, match="only an evaluator may"):
        await lab.do("rule", TESTER, point=point.id, upheld=upheld)
    status = await lab.do("rule", point=point.id, upheld=upheld)
    assert (status.verdict, status.tests[0].successes) == (verdict, upheld)


async def test_an_artefact_that_was_no_good_takes_a_top_up(lab):
    test = attack(max_attempts=1, controls=1, criteria=[{"metric": "apnrr", "at_most": 1}])
    (point,) = (await lab.write(test, words="match error match").run()).open_points
    assert (await lab.do("rule", point=point.id, upheld=True)).tests[0].conclusive == 0
    await lab.do("top_up", test="attack")
    (again,) = (await lab.say("match error match").run()).open_points
    assert again.id != point.id
    assert (await lab.do("rule", point=again.id, upheld=False)).verdict == "PASS"


async def test_a_late_recruit_takes_the_empty_seat(lab):
    test, bench = mated(min_subjects=2), ef01(simulator={"cannot_enrol": ["S1"]})
    assert (await lab.write(test, crew=2, bench=bench).run()).tests[0].verdict == "INCONCLUSIVE"
    lab.write(test, crew="id\nS3\nS2\nS1", bench=bench)  # and the table was sorted anew
    assert await lab.amend() == ["crew 'S3' was added"]
    status = await lab.run()
    assert status.tests[0].verdict == "PASS"
    assert (await lab.do("rule", point=status.open_points[0].id, upheld=True)).verdict == "FAIL"


async def test_attacks_are_added_and_rated_anew(lab):
    def write(*points, more=()):
        settings = [{"id": f"k{n}", "attack_potential": each} for n, each in enumerate(points)]
        tests = attack(settings=settings, controls=0), *more
        words = "non_match match match"
        return lab.write(*tests, words=words, profile={"max_attack_potential": "basic"})

    assert (await write(5).run()).verdict == "PASS"
    await write(5, 9, more=[mated()]).amend()
    assert (await lab.run()).verdict == "FAIL"
    assert [(a.test, a.setting) for a in lab.attempts("trial")][1:] == [
        ("mated", "k"),
        ("attack", "k1"),
    ]
    with pytest.raises(NotAllowed, match="only an evaluator may"):
        await write(15, 19, more=[mated()]).amend(TESTER)
    await lab.amend()
    assert "attack_potential was 9 and is now 19" in lab.evaluation.log()[-1].what
    (point,) = lab.status().open_points
    assert (lab.status().verdict, point.kind) == ("INCONCLUSIVE", "rated_beyond")
    status = await lab.do("rule", point=point.id, upheld=False)
    assert (status.verdict, status.residual_vulnerabilities) == ("PASS", ["attack"])


@pytest.mark.parametrize(
    ("tests", "told"),
    [
        ([mated(min_trials=2)], "test 'attack' was removed"),
        ([mated(), attack(settings=TWO)], "MIN_TRIALS was 2"),
        ([mated(min_trials=2, settings=TWO), attack(settings=TWO)], "'easy' was added"),
        ([mated(min_trials=2), attack(settings=TWO, max_test_matches=2)], "MAX_TEST_MATCHES was 1"),
        ([mated(min_trials=2), attack(settings=TWO, min_settings=1)], "'hard' would not be run"),
        ([mated(min_trials=2), attack(settings=TWO), mated(id="x", min_subjects=4)], "add to the"),
    ],
)
async def test_nothing_is_removed_or_loosened(lab, tests, told):
    await lab.write(mated(min_trials=2), attack(settings=TWO), words="match").run()
    before = lab.events()
    with pytest.raises(BadInput, match=told):
        await lab.write(*tests).amend()
    assert lab.events() == before


async def test_amendments_reach_a_run_that_waits_for_its_tester(lab):
    presenter = {"kind": "terminal", "confirm_each": True}
    bench = {"adapter": "scripted", "outcomes": "outcomes.txt", "presenter": presenter}
    lab.write(mated(min_trials=2), words="match " * 3, bench=bench)
    with lab.start("run", lab.file, "--follow") as process:

        async def press_enter():
            process.stdin.write(b"\n")
            process.stdin.flush()
            return json.loads(await asyncio.to_thread(process.stdout.readline))

        await press_enter()
        first = await press_enter()
        was, _ = await lab.withdraw(TESTER)
        assert was.seq == first["seq"]
        with pytest.raises(NotAllowed, match="still counts"):
            await lab.withdraw(TESTER)
        assert (await press_enter())["trial"] == 1
        await lab.do("pause", TESTER)
        assert process.wait(60) == 3
    assert lab.status().state_reason == "it was needed"
    assert lab.sql("SELECT * FROM inbox") == []


def test_the_commands(lab):
    lab.write(mated(max_attempts=1, min_subjects=2), words="match error")
    assert lab.cli("run", lab.file, "--present", "S1").returncode == 3
    assert "S2: 1 TRIALs" in lab.cli("outstanding", "e").stdout
    assert "the MATCH of S1" in lab.cli("withdraw", "e", "last", "--reason", "a thumb").stderr
    lab.say("match match").cli("run", lab.file)
    refused = lab.cli("top-up", "e", "mated", "--reason", "an ERROR")
    assert (refused.returncode, "--role evaluator" in refused.stderr) == (2, True)
    evaluator = "--role", "evaluator", "--reason", "seen"
    status = json.loads(lab.cli("top-up", "e", "MATED", *evaluator, "--json").stdout)
    assert (
        lab.cli("rule", "e", status["open_points"][0]["id"], "--accept", *evaluator).returncode == 0
    )
    assert lab.cli("run", lab.file).returncode == 0
    assert "topped up mated with TRIALs: 1 for S1 in k. Reason: seen" in lab.cli("log", "e").stdout


async def test_a_run_that_takes_amendments_plans_what_a_fold_would(lab):
    presenter = {"kind": "terminal"}
    bench = {"adapter": "scripted", "outcomes": "outcomes.txt", "presenter": presenter}
    lab.write(mated(min_subjects=2, min_trials=3), crew=2, words="match " * 9, bench=bench)
    with lab.start("run", lab.file) as process:
        while b"Press Enter" not in await asyncio.to_thread(process.stderr.readline):
            assert process.poll() is None
        await lab.do("skip", TESTER, subjects=["S2"])
        await lab.do("top_up", test="mated", subject="S2")
        await asyncio.to_thread(process.communicate, b"\n" * 9)
    assert lab.evaluation.verify().sound
    assert lab.status().tests[0].conclusive == 6


@pytest.mark.parametrize("then", ["leaves", "is_replaced", "is_recruited"])
async def test_a_seat_that_a_top_up_stood_in_for_gives_no_further_trials(lab, then):
    tests = mated(min_subjects=2, criteria=[{"metric": "frr", "at_most": 0.4}]), attack()
    await lab.write(*tests, crew=4, words="non_match match").run(present=["S1"])
    if then == "is_recruited":
        await lab.do("skip", TESTER, test="mated", subjects=["S2", "S3", "S4"])
    else:
        await lab.do("skip", TESTER, test="mated", setting="k", subjects=["S2"])
    await lab.do("top_up", test="mated", subject="S3")
    assert (await lab.run()).verdict == "FAIL"
    if then == "leaves":
        await lab.do("withdraw_consent", TESTER, person="S2")
    elif then == "is_recruited":
        await lab.write(*tests, crew=5, words="non_match match").amend()
    status = await lab.say("match " * 9).run(present=["S5" if then == "is_recruited" else "S4"])
    assert (status.verdict, status.tests[0].conclusive) == ("FAIL", 2)


async def test_min_people_counts_those_who_gave_results(lab):
    crew = "id,person\nA1,A\nB1,B\nA2,A"
    test = attack(min_subjects=2, min_people=2, controls=1)
    await lab.write(test, crew=crew, words="match non_match match non_match").run()
    await lab.do("top_up", test="attack", subject="A2")
    (found,) = (await lab.say("match non_match match").run()).tests
    assert (found.conclusive, found.people, found.rule.name) == (2, 1, "min_people")


async def test_an_added_setting_does_not_wait_for_someone_who_has_left(lab):
    await lab.write(attack(controls=0), words="non_match").run()
    await lab.do("withdraw_consent", person="S1")
    await lab.write(
        attack(controls=0, settings=[{"id": "k"}, {"id": "new"}]), words="non_match"
    ).amend()
    await lab.do("top_up", test="attack")
    assert (await lab.say("non_match").run()).tests[0].meaning == "resisted"


async def test_an_amendment_is_made_on_the_kept_fold_unless_it_fails_to_be_written(lab):
    await lab.write(mated(min_trials=3), words="match " * 3).run()
    first, second, _ = (each.seq for each in lab.attempts("trial"))
    with Store(lab.store) as store:
        stored = Evaluations(store)["e"]
        with stored.folded() as before:
            pass
        await submit(stored, Withdraw(seq=first), EVALUATOR)
        with stored.folded() as fold:
            assert fold is before
            assert list(TrialResults(fold.evaluation).withdrawals) == [first]
            assert fold.entries[-1].kind == "withdrawn"

        def failing(*_):
            raise OSError

        fold.journal.append_blocking = failing
        with pytest.raises(OSError):  # noqa: PT011
            await submit(stored, Withdraw(seq=second), EVALUATOR)
        with stored.folded() as fold:
            assert judge(fold.evaluation).tests[0].withdrawn == 1
    assert lab.evaluation.verify().sound
