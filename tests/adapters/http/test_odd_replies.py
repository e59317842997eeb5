"""A liveness service that answers oddly where it would be wrong gets no PASS by that."""

import pytest

from tests.support.liveness import bona_fide, spoofs

LIVE, SPOOF = (200, {"score": 0.9}), (200, {"score": 0.1})


@pytest.mark.parametrize(
    ("odd", "at", "point"),
    [
        ((200, {}), 0, "doubtful_trials"),
        ((200, {"score": float("nan")}), 1, "void_attack"),
        ((422, {"score": 0.9}), 1, "void_attack"),
    ],
)
async def test_a_void_that_is_then_answered_rightly_opens_a_point(lab, server, odd, at, point):
    replies = [LIVE, SPOOF, LIVE]
    replies.insert(at, odd)
    server.answers["/d"] = lambda _: replies.pop(0)
    bench = {"adapter": "http", "url": server.url, "check": {"path": "/"}}
    bench["detect"] = {"path": "/d", "score": "score", "threshold": 0.5}
    attacks = spoofs(controls=1, interleave={"test": "live", "attacks": 1, "bona_fide": 1})
    live = bona_fide(min_trials=2, criteria=[{"metric": "bpcer", "at_most": 0}])
    lab.write(live, attacks, bench=bench).cli("run", lab.file, keys="\n" * 5)
    status = lab.status()
    assert (status.state, status.verdict, replies) == ("finished", "INCONCLUSIVE", [])
    assert [each.kind for each in status.open_points] == [point]
