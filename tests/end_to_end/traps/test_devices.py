"""A TOE's own failures must not vanish as VOIDs."""

import sys
from itertools import cycle

from tests.adapters.http.conftest import server  # noqa: F401 (a fixture)
from tests.support.lab import mated


async def test_void_phase2(lab, server):  # noqa: F811
    """A TOE that crashes on two presentations in three."""
    crash, accept = (500, b"Internal Server Error"), (200, {"r": "ok"})
    answers = cycle([crash, crash, accept])
    server.answers |= {"/users": accept, "/verify": lambda _: next(answers)}
    call = {"body": {"user": "{id}"}, "result": "r"}
    bench = {
        "adapter": "http",
        "url": server.url,
        "check": {"path": "/health"},
        "remove": {"method": "DELETE", "path": "/users/{id}"},
        "enrol": call | {"path": "/users", "enrolled": "ok"},
        "verify": call | {"path": "/verify", "accept": "ok", "reject": "no"},
        "presenter": {"kind": "robot", "command": [sys.executable, "-Sc", "input()"]},
    }
    criteria = [{"metric": "frr", "at_most": 0.05}]
    test = mated(max_attempts=1, min_subjects=2, min_trials=3, criteria=criteria)
    status = await lab.write(test, bench=bench).run()
    (found,) = status.tests
    assert (found.trials.match, found.trials.error, found.void) == (2, 4, 0)
    assert status.verdict != "PASS"
