"""The summary, pooling, and fitting on a pilot's scores."""

import json
import random

import numpy as np
import pytest

from biorig import scores
from biorig.errors import BadInput
from biorig.stats.fusion import fit
from tests.adapters.fused.benches import told
from tests.support.lab import mated, non_mated, open_lab


def counts(row):
    return [(share.count, share.total) for share in (row.fused, *row.subsystems.values())]


async def test_voids_and_withdrawn_attempts_enter_no_rate(lab):
    bench = told("and", face="no no yes yes no", finger="fault yes error yes no")
    await lab.write(mated(min_trials=3), bench=bench).run()
    _, fnmr, fta = open_lab(lab.store).multimodal("e").rows
    assert (counts(fnmr), counts(fta)) == ([(2, 3), (2, 4), (1, 3)], [(1, 4), (0, 4), (1, 4)])
    assert fnmr.fused.value == lab.status().tests[0].rates[1].value


async def test_a_withdrawal_is_taken_out(lab):
    await lab.write(mated(min_trials=3), bench=told("and", face="yes no", finger="")).run_until(3)
    await lab.withdraw()
    assert counts(open_lab(lab.store).multimodal("e").rows[1]) == [(0, 1)] * 3


async def test_only_repeats_are_pooled(lab):
    async def run(id_, rule="and", crew=5, **finger):
        bench = told(rule, face="no", finger=finger)
        await lab.write(mated(min_subjects=5), crew=crew, bench=bench, id=id_).run()

    await run("e")
    await run("again")
    await run("others", crew="id\nA\nB\nC\nD\nE")
    await run("looser", "or")
    await run("changed", gives="distance")
    alone, again, others = (
        open_lab(lab.store).multimodal("e", *more) for more in ([], ["again"], ["others"])
    )
    assert (
        alone.digest
        == again.digest
        == others.digest
        != open_lab(lab.store).multimodal("looser").digest
    )
    assert counts(again.rows[1]) == counts(others.rows[1]) == [(2, 10), (2, 10), (0, 10)]
    # Only new people narrow the interval.
    assert others.rows[1].fused.interval[1] < again.rows[1].fused.interval[1]
    assert again.rows[1].fused.interval == pytest.approx(alone.rows[1].fused.interval)

    with pytest.raises(BadInput, match=r"e and looser are not .* function\.need is 2 against 1"):
        open_lab(lab.store).multimodal("e", "looser")
    with pytest.raises(BadInput, match=r'subsystems\.2\.identity\.score is "similarity" against'):
        open_lab(lab.store).multimodal("e", "changed")
    with pytest.raises(BadInput, match="each only once"):
        open_lab(lab.store).multimodal("e", "e")


async def test_one_modality_has_no_summary(lab):
    await lab.write(mated(), words="match").run()
    with pytest.raises(BadInput, match="has one modality"):
        open_lab(lab.store).multimodal("e")


async def test_a_function_fitted_on_a_pilot_gives_the_same_live(lab):
    draw = random.Random(1).gauss
    is_mated = np.arange(60) < 30
    table = np.array(
        [[round(draw(50 + 20 * m, 10), 1), round(draw(9 + m, 1), 1)] for m in is_mated]
    )
    words = {"face": " ".join(map(str, table[:, 0])), "finger": " ".join(map(str, table[:, 1]))}
    each = {"min_subjects": 10, "min_trials": 3}
    await lab.write(mated(**each), non_mated(**each), crew=10, bench=told("and", **words)).run()
    files = lab.evaluation.export_modality_scores(out=lab.folder / "pilot")
    assert [system.score.tolist() for system in scores.read(files).values()] == table.T.tolist()
    with pytest.raises(BadInput, match="already there"):
        lab.evaluation.export_modality_scores(out=lab.folder / "pilot")

    # The files' order is not the parts'.
    printed = lab.cli("scores", *files[::-1], "--fuse", "logistic", "--bootstrap", "0", "--json")
    assert json.loads(printed.stdout)["fusion"]["fitted_on"] == "other people"
    (lab.folder / "fusion.json").write_text(printed.stdout, "utf-16")  # as PowerShell saves it
    fusion = {"fitted": "fusion.json", "threshold": 0, "fitted_on": "the same people"}
    await lab.write(mated(min_trials=60), bench=told(fusion, **words), id="live").run()
    live = [e["score"] for e in lab.events() if "score" in e and e["event"] == "attempt"]
    assert live == pytest.approx(fit(table, is_mated, "logistic")(table).tolist(), abs=1e-4)
    assert open_lab(lab.store).multimodal("live").fitted_on == "the same people"

    with pytest.raises(BadInput, match=r"is for finger, face; .* named face\.csv, iris\.csv"):
        await lab.write(mated(), bench=told(fusion, face="", iris=""), id="x").run()
