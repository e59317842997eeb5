import asyncio
import tomllib

import pytest

from biorig import Control
from biorig.lab.read import case_samples
from biorig.lab.read.case_samples import Side
from biorig.testing import CHECKS, Rig
from tests.support.lab import ROOT, mated, open_lab
from tests.support.soak import soak
from tests.support.stops import shorten_grace

EXAMPLE = ROOT / "examples/http/evaluation.toml"
POLLED = tomllib.loads(EXAMPLE.read_text())["bench"] | {"poll_s": 0.01}
DIRECT = POLLED | {
    "verify": {
        key: value for key, value in POLLED["verify"].items() if key not in ("poll", "pending")
    }
    | {"path": "/verify", "body": {"user": "{id}", "transaction": "{transaction}"}}
}
PERFECT = {"fta": 0, "fnmr": 0, "fmr": 0}
both_ways = pytest.mark.parametrize("bench", [DIRECT, POLLED], ids=["direct", "polled"])


async def test_example(lab):
    status = await open_lab(lab.store).run(EXAMPLE)
    assert (status.verdict, status.simulated) == ("PASS", True)
    decided = [e for e in lab.events() if "score" in e]
    assert len({event["transaction"] for event in decided}) == len(decided) == 6


@both_ways
async def test_an_operator_gets_the_pictures_of_the_replies(lab, bench):
    steps = {name: bench[name] | {"sample": "picture"} for name in ("enrol", "verify")}
    bench = bench | steps | {"simulator": PERFECT | {"portraits": True}}
    await lab.write(mated(), bench=bench, profile={"operator": True}).run()
    (case,) = lab.evaluation.queue()
    one, other = (lab.evaluation.call(case_samples.shown, case.ticket, s, 1) for s in Side)
    assert (one.pixels().shape, one != other) == ((240, 240, 3), True)


@both_ways
@pytest.mark.parametrize("check", CHECKS)
def test_contract(check, bench):
    options = {key: value for key, value in bench.items() if key not in ("adapter", "simulator")}
    options["headers"] = {"Authorization": "Bearer t"}
    check(Rig("http", options, PERFECT | {"token": "t"}, absent={"headers": {}}, settle_s=0.1))


@pytest.mark.soak
@both_ways
async def test_soak(tmp_path, bench):
    kinds = "noise", "cut", "gap", "stale", "unplug", "gateway", "redirect"
    faults = dict.fromkeys(kinds, 0.1) | {"delay_s": 0.35}
    simulator = {"fnmr": 0.3, "fmr": 0.2, "fta": 0.1, "faults": faults}
    timing = {"reply_timeout_s": 0.3}
    await soak(tmp_path, bench | timing | {"simulator": simulator}, voids_per_trial=0.8, everyday=4)


@pytest.mark.parametrize(
    ("bench", "fault", "outcome"),
    [
        (POLLED, "blind", "ERROR"),
        (POLLED, "late", "VOID"),
        (DIRECT, "blind", "ERROR"),
        (DIRECT, "dead", "VOID"),
    ],
)
async def test_whose_failure_it_is(lab, bench, fault, outcome):
    bench = bench | {"timeout_s": 0.4, "reply_timeout_s": 0.3, "reopen_s": 0.01}
    await lab.write(mated(max_attempts=1), bench=bench | {"simulator": PERFECT}).run_until(1)
    broken = bench | {"simulator": PERFECT | {"faults": {fault: 1}}}
    await lab.write(mated(max_attempts=1), bench=broken).run_until(1)
    assert lab.attempts("trial")[0].outcome == outcome


async def test_a_server_that_never_answers_does_not_hold_up_a_pause(lab, server, monkeypatch):
    shorten_grace(monkeypatch)
    control, loop = Control(), asyncio.get_running_loop()
    server.answers["/health"] = 200, {"version": 1, "threshold": 1}
    server.answers["/enrol"] = lambda _: loop.call_soon_threadsafe(control.pause) and b""
    bench = {key: value for key, value in DIRECT.items() if key != "simulator"}
    robot = {"kind": "robot", "url": server.url}
    lab.write(mated(), bench=bench | {"url": server.url, "timeout_s": 3600, "presenter": robot})
    assert (await lab.run(control=control)).state == "paused"
    assert [attempt.outcome for attempt in lab.attempts()] == ["VOID"]
