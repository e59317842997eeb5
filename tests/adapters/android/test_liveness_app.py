"""An app that only says live or attack, through the real adb."""

from datetime import datetime, timedelta

import pytest

from biorig.errors import BadInput
from tests.adapters.android.bench import LIVENESS_LOG, app, liveness_app
from tests.support.liveness import bona_fide, spoofs

SCREEN = {"bona_fide": "^Live$", "attack": "^Not live$", "score": r"^Score: (?P<score>\S+)"}


@pytest.mark.usefixtures("adb")
@pytest.mark.parametrize("patterns", [{}, {"screen": SCREEN}], ids=["log", "screen"])
async def test_its_word_and_its_score_are_read(lab, patterns):
    bench = liveness_app({"threshold": 0.5}, threshold=0.5, **patterns)
    status = await lab.write(bona_fide(), spoofs(), bench=bench).run()
    live, spoof = lab.attempts()
    assert (live.outcome, spoof.outcome, status.verdict) == ("MATCH", "NON_MATCH", "PASS")
    assert 0 < spoof.score < 0.5 <= live.score < 1


@pytest.mark.usefixtures("adb")
async def test_the_watch_after_a_reject_is_no_part_of_its_duration(lab):
    await lab.write(spoofs(), bench=liveness_app(settle_s=0.3)).run()
    (spoof,) = (event for event in lab.events() if event["event"] == "attempt")
    began, ended = (datetime.fromisoformat(spoof[key]) for key in ("started_at", "at"))
    assert ended - began - timedelta(milliseconds=spoof["duration_ms"]) > timedelta(seconds=0.29)


@pytest.mark.parametrize(
    ("bench", "cause"),
    [
        (app(), 'put mode = "detects"'),
        (liveness_app(mode="unlocks"), 'add mode = "detects"'),
        (liveness_app(log=LIVENESS_LOG | {"reject": "x"}), "results are bona_fide, attack"),
        (liveness_app(log={"bona_fide": "x"}), "give a pattern for attack"),
        (liveness_app(screen=SCREEN | {"score": "Score"}), "mark the number"),
        (liveness_app(clear_data=True), "nobody enrols"),
    ],
)
async def test_a_bench_that_does_not_fit_is_refused(lab, bench, cause):
    with pytest.raises(BadInput, match=cause):
        await lab.write(bona_fide(), bench=bench).run()
