"""The computer's clock is set in the midst of a sitting."""

import time
from datetime import datetime, timedelta

import pytest

from biorig.method import log
from biorig.runner import recorder
from biorig.store import tokens
from biorig.store.journal.journal import Journal
from biorig.store.store import Store
from tests.robustness.conftest import BENCH
from tests.robustness.plugins import WRONG
from tests.support.lab import mated


@pytest.fixture
def clock(monkeypatch):
    class Clock(datetime):
        ahead = timedelta()

        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + cls.ahead

        @classmethod
        def move(cls, hours):
            cls.ahead += timedelta(hours=hours)

    monkeypatch.setattr(recorder, "datetime", Clock)
    return Clock


@pytest.mark.parametrize("hours", [500_000, -500_000])
@pytest.mark.parametrize("call", ["adapter.arm", "presenter.show"])  # around the enrolment's stamp
async def test_a_wait_is_neither_cut_short_nor_endless(lab, wrong, clock, call, hours):
    WRONG[call, 1] = lambda: clock.move(hours)
    lab.write(mated(min_hours_after_enrolment=24), bench=BENCH)
    for passing, state in [(0, "paused"), (23.9, "paused"), (0.2, "finished")]:
        clock.move(passing)
        assert (await lab.run()).state == state
    assert lab.evaluation.verify().sound


async def test_going_back_while_the_tester_is_waited_for(lab, wrong, clock):
    await lab.write(mated(min_hours_after_enrolment=24), bench=BENCH).run()
    clock.move(25)
    WRONG["presenter.ready", 2] = lambda: clock.move(-2)
    assert "hours that must pass" in (await lab.run()).state_reason


async def test_durations_and_the_order_hold_and_the_log_tells(lab, wrong, clock):
    WRONG["adapter.wait", 1] = lambda: clock.move(-3)
    status = await lab.write(mated(min_trials=2), bench=BENCH).run()
    assert status.verdict == "PASS"
    assert [(a.trial, 0 < a.duration_ms < 3e6) for a in lab.attempts("trial")] == [
        (1, True),
        (2, True),
    ]
    with Store(lab.store) as store:
        entries = map(log.Log().entry, (e for _, e in Journal.named(store, "e").read()))
        told = [entry.what for entry in entries if entry]
    assert any("the clock jumped back by 10,80" in what for what in told)


def test_a_session_that_began_in_the_future_ends_when_the_clock_is_put_right(lab, monkeypatch):
    with Store(lab.store) as store:
        token = tokens.digest(tokens.create(store, "Ann", "tester"))
        with monkeypatch.context() as patch:
            patch.setattr(tokens, "time", lambda: time.time() + 86_400)
            secret = tokens.begin_session(store, token)
            assert tokens.find_session(store, secret)
        assert not tokens.find_session(store, secret)
