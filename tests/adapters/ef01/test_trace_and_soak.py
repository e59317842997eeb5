import json

import pytest

from biorig_drivers.ef01.module import Module
from tests.support.lab import ef01, mated
from tests.support.soak import FAULTS, soak


def traces(lab):
    rows = lab.sql("SELECT body FROM traces ORDER BY seq")
    return [[text for _, text, _ in json.loads(body)] for (body,) in rows]


async def test_the_trace_has_commands_and_codes_but_no_template(lab):
    secret = {"password": 0xC0FFEE42}
    await lab.write(mated(), bench=ef01(simulator=secret, **secret)).run()
    enrolment, verification = traces(lab)
    assert {"STORE 010000 -> ok", "data -> 512 bytes"} <= set(enrolment)
    score = f"{int(lab.attempts('trial')[0].score):04x}"
    assert verification[-5:] == [
        "CAPTURE -> no finger",
        "CAPTURE -> ok",
        "EXTRACT 01 -> ok",
        f"SEARCH 0100000001 -> ok 0000{score}",
        f"COMPARE -> ok {score}",
    ]
    assert max(map(len, enrolment + verification)) < 40


def test_the_password_is_not_traced(bench):
    lines = []
    wire = bench(password=0xC0FFEE42)
    wire.connect()
    Module(wire.port, trace=lines.append).greet(0xC0FFEE42)
    assert lines == ["VERIFY_PASSWORD -> ok", "READ_PARAMETERS -> ok"]


async def test_the_trace_of_a_void_ends_with_its_cause(lab):
    await lab.write(mated(), bench=ef01(faults={"silence": 1, "reply": 2})).run_until(1)
    assert traces(lab)[0][-1] == "EXTRACT 01 -> the module did not answer"


# pyserial sleeps on closing a socket, which is too slow for every day.
@pytest.mark.soak
@pytest.mark.parametrize("transport", ["pty", "socket"] if FAULTS >= 100 else ["pty"])
async def test_soak(tmp_path, transport):
    faults = dict.fromkeys(["noise", "corrupt", "cut", "gap", "late", "stale", "unplug"], 0.1)
    people = {"fnmr": 0.3, "fmr": 0.2, "fta": 0.1, "transport": transport}
    await soak(tmp_path, ef01(faults=faults, simulator=people), voids_per_trial=0.8)
