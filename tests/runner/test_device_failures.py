"""Whatever an adapter does, the outcome is right and the run does not hang."""

import pytest

from biorig.errors import CannotWork
from tests.runner.plugins import Wayward
from tests.support.lab import attack, mated, non_mated


@pytest.mark.parametrize(
    ("does", "outcomes"),
    [
        ({"verify": "stall"}, [(1, "ERROR"), (2, "MATCH")]),
        ({"verify": "stall", "check": "stall"}, [(1, "VOID"), (1, "MATCH")]),
        ({"verify": "stall", "check": "raise"}, [(1, "VOID"), (1, "MATCH")]),
        ({"verify": "block"}, [(1, "VOID"), (1, "MATCH")]),
        ({"verify": "late"}, [(1, "MATCH")]),
        ({"verify": "raise"}, [(1, "VOID"), (1, "MATCH")]),
        ({"verify": "cancel"}, [(1, "VOID"), (1, "MATCH")]),
        ({"verify": "nonsense"}, [(1, "VOID"), (1, "MATCH")]),
        ({"arm": "behave stall"}, [(1, "VOID"), (1, "MATCH")]),
        (
            {"verify": "raise", "close": "block block", "open": "behave raise stall"},
            [(1, "VOID"), (1, "MATCH")],
        ),
        ({"remove": "stall raise"}, [(1, "MATCH")]),
    ],
    ids=str,
)
async def test_outcome(lab, wayward, does, outcomes):
    options = {"reopen_s": 30}
    status = await lab.write(mated(), bench=wayward(options, **does)).run()
    assert [(a.attempt, a.outcome) for a in lab.attempts("trial")] == outcomes
    assert (status.state, status.verdict, status.enrolment.still_held) == ("finished", "PASS", 0)
    assert lab.attempts()[-1].score is None


async def test_an_adapter_that_arms_too_late_asks_nobody(lab, wayward):
    await lab.write(mated(), bench=wayward(arm="behave late")).run()
    assert Wayward.calls.count("verify") == 1
    assert [a.outcome for a in lab.attempts("trial")] == ["VOID", "MATCH"]


async def test_the_device_is_opened_again_after_a_fault(lab, wayward):
    await lab.write(mated(), bench=wayward(verify="raise")).run()
    calls = "open arm enrol arm verify close open arm verify remove close"
    assert Wayward.calls == calls.split()


async def test_three_faults_in_a_row_pause_and_the_count_restarts(lab):
    lab.write(mated(min_trials=2), words="fault fault match fault fault fault fault fault match")
    paused = await lab.run()
    assert (paused.state, paused.tests[0].void) == ("paused", 5)
    finished = await lab.run()
    assert (finished.state, finished.tests[0].void, finished.tests[0].attempts) == (
        "finished",
        7,
        2,
    )


async def test_a_device_that_stays_away_pauses_the_run(lab, wayward):
    bench = wayward(verify="raise", open="behave" + " raise" * 50)
    status = await lab.write(mated(), bench=bench).run()
    assert status.state == "paused"
    assert "did not come back" in status.state_reason


@pytest.mark.parametrize("way", ["stall", "block", "raise"])
async def test_a_device_that_does_not_open_leaves_nothing_behind(lab, wayward, way):
    with pytest.raises(CannotWork):
        await lab.write(mated(), bench=wayward(open=way)).run()
    assert not lab.store.exists()


async def test_a_fault_before_the_attack_was_asked_for_opens_no_point(lab, wayward):
    test = attack(controls=0, max_test_matches=2)
    status = await lab.write(test, bench=wayward(arm="behave raise")).run()
    assert (status.tests[0].void, status.open_points) == (1, [])


@pytest.mark.parametrize(
    ("test", "outcome"),
    [(mated(), "NON_MATCH"), (non_mated(), "MATCH"), (attack(controls=0), "MATCH")],
)
async def test_an_accept_as_somebody_else(lab, wayward, test, outcome):
    status = await lab.write(test, bench=wayward(verify="as_other")).run()
    assert [(a.outcome, a.false_match) for a in lab.attempts("trial")] == [(outcome, True)]
    assert status.tests[0].false_matches == 1


async def test_a_changed_toe_pauses_the_run(lab, wayward):
    test = mated(min_trials=5)
    await lab.write(test, bench=wayward()).run_until(2)
    changed = await lab.write(test, bench=wayward({"firmware": "2.0"})).run()
    assert (changed.state, changed.trials_done) == ("paused", 1)
    assert "firmware was '1.0' and is now '2.0'" in changed.state_reason
    assert (await lab.write(test, bench=wayward()).run()).verdict == "PASS"


async def test_references_that_could_not_be_removed_are_removed_by_the_next_run(lab, wayward):
    left = await lab.write(mated(), bench=wayward(remove="raise raise raise")).run()
    assert (left.state, left.verdict, left.enrolment.still_held) == ("finished", "PASS", 1)
    assert (await lab.write(mated(), bench=wayward()).run()).enrolment.still_held == 0


async def test_a_plug_in_that_does_not_load_is_named(lab, wayward):
    with pytest.raises(CannotWork, match=r"'broken' did not load.*no_such_module"):
        await lab.write(mated(), bench={"adapter": "broken"}).run()


async def test_a_plug_ins_crash_is_logged_and_its_text_is_not_journalled(lab, wayward, caplog):
    await lab.write(mated(), crew="id\nZebedee", bench=wayward(verify="raise raise raise")).run()
    assert "KeyError" in str(lab.events())
    assert "Zebedee" not in str(lab.events())
    assert "KeyError: 'Zebedee'" in caplog.text


async def test_a_toe_that_keeps_losing_references_is_not_enrolled_for_ever(lab, wayward):
    await lab.write(mated(), bench=wayward()).run_until(1)
    status = await lab.write(mated(), bench=wayward(arm="lost behave " * 9)).run(forget_lost=True)
    assert (status.state, len(lab.attempts("enrolment"))) == ("paused", 2)
