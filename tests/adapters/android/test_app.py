"""The android-app adapter and the real adb, against the simulated app."""

import pytest

from biorig.errors import BadInput, CannotWork
from biorig.plugin import BenchFault, Decision, Pause, Undecided
from biorig_simulators.android.app import AppPhone
from tests.adapters.android.bench import LOG, SCREEN, app, sitting_at
from tests.support.lab import attack, mated

pytestmark = pytest.mark.usefixtures("adb")


async def present(sitting, subject=0, seconds=None):
    return await sitting.attempt(sitting.request(subject, 0), seconds)


async def test_scores_and_attacks_are_read_and_the_adaptive_lock_is_undone(lab):
    await lab.write(mated(), attack(min_trials=6), bench=app({"android": 15})).run()
    genuine, *attacks = lab.attempts("trial")
    assert (genuine.outcome, genuine.score >= 50) == ("MATCH", True)
    assert [(a.outcome, a.attack_detected) for a in attacks] == [("NON_MATCH", True)] * 6


async def test_the_screen_is_read_and_one_that_never_stands_still_gives_a_void():
    async with sitting_at(app(screen=SCREEN)) as sitting:
        assert [await present(sitting, n) for n in (1, 0)] == [Decision(False), Decision(True)]
        sitting.strike("never_idle")
        with pytest.raises(BenchFault, match="screen could not be read"):
            await present(sitting, 1, seconds=0.1)


async def test_a_crash_is_an_error_and_another_apps_text_no_result():
    async with sitting_at(app(screen=SCREEN)) as sitting:
        sitting.strike("restart")  # and the launcher shows "Verified"
        assert await present(sitting) == Undecided("the app ended without a decision")


@pytest.mark.parametrize(
    ("fault", "cause"), [("locked_out", "is locked out"), ("screen_off", "locked itself")]
)
async def test_an_app_that_could_not_answer_gives_a_void(fault, cause):
    async with sitting_at(app()) as sitting:
        sitting.strike(fault)
        with pytest.raises(BenchFault, match=cause):
            await present(sitting, 1, seconds=0.1)


async def test_patterns_that_overlap_give_no_accept():
    async with sitting_at(app(screen=SCREEN | {"accept": "(?i)verified"})) as sitting:
        with pytest.raises(BenchFault, match="make them stricter"):
            await present(sitting, 1)


async def test_a_result_from_before_the_prompt_is_none(monkeypatch):
    async with sitting_at(app()) as sitting:
        show = AppPhone._show
        monkeypatch.setattr(AppPhone, "_show", lambda p, *_: show(p, "", "result=accepted score=1"))
        with pytest.raises(BenchFault, match="before anyone was asked"):
            await present(sitting, 1)
        assert await sitting.adapter.has_accepted(beyond_one=False)
        monkeypatch.setattr(AppPhone, "_show", lambda p, *_: show(p, "", "result=blocked"))
        with pytest.raises(Pause, match="locked out"):
            await present(sitting, 1)


def test_the_tester_enrols_and_clears_where_nothing_else_can(lab):
    log = {meaning: LOG[meaning] for meaning in ("accept", "reject")}
    lab.write(mated(), bench=app(log=log, clear_data=False, presenter={"kind": "terminal"}))
    ran = lab.cli("run", lab.file, keys="\ny\n\ny\n")
    assert (ran.returncode, "Delete the enrolment in the app" in ran.stderr) == (0, True)


@pytest.mark.parametrize(
    ("options", "kind", "cure"),
    [
        ({"log": {"accept": "yes"}}, BadInput, "give a pattern for reject"),
        ({"log": LOG | {"accept": "(yes"}}, BadInput, "log > accept: is not a regular expression"),
        ({"log": LOG | {"accept": "yes|"}}, BadInput, "matches even an empty line"),
        ({"package": "a; reboot"}, BadInput, "package: should be a name"),
        ({"package": "com.example.other"}, CannotWork, "install it"),
    ],
)
async def test_refusals(lab, options, kind, cure):
    with pytest.raises(kind, match=cure):
        await lab.write(mated(), bench=app(**options)).run()


async def test_an_activity_that_does_not_start_is_the_benchs_fault():
    async with sitting_at(app(activity=".Hidden")) as sitting:
        with pytest.raises(BenchFault, match="did not start"):
            await present(sitting)
