"""Whichever call of whichever plug-in goes wrong, no result is wrong and the run can go on."""

import math
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from biorig import scores
from biorig.errors import CannotWork
from biorig.lab.devices import simulate
from biorig.plugin import Decision, Enrolled, Identity, MatcherIdentity
from biorig.runner import watchdog
from tests.robustness.plugins import CALLS, WRONG, Scorer

AWAITED = [
    *(f"adapter.{call}" for call in ("open", "arm", "enrol", "holds", "remove", "close")),
    *(f"presenter.{call}" for call in ("present", "lift")),
    *(f"imager.{call}" for call in ("open", "capture", "close")),
]
OTHERS = [
    *(f"adapter.{call}" for call in ("verify", "thread")),
    *(f"presenter.{call}" for call in ("ready", "show")),
    *(f"simulator.{call}" for call in ("address", "present", "lift")),
]
SLIPS = [
    ("adapter.open", lambda: None),
    ("adapter.open", lambda: Identity(None)),
    ("adapter.open", lambda: Identity(room="9")),
    ("imager.open", lambda: None),
    ("adapter.storing", lambda: 7),
    ("adapter.enrol", lambda: Enrolled("")),
    ("adapter.enrol", lambda: Enrolled("\udcff")),
    ("adapter.trace", lambda: b"\xff"),
    ("adapter.verify", lambda: Decision(None)),
    ("adapter.holds", lambda: None),
]


async def ends_well(lab):
    with suppress(CannotWork):
        await lab.run()
    status = await lab.run()
    assert all(CALLS[call] >= number for call, number in WRONG)
    assert (status.state, status.enrolment.still_held) == ("finished", 0)
    assert [row[-1] for row in lab.counted()] == ["MATCH", "MATCH", "NON_MATCH"]
    assert "Zebedee" not in str(lab.events())
    assert lab.evaluation.verify().sound


@pytest.mark.parametrize(
    ("call", "way"),
    [
        *((call, "exit") for call in AWAITED + OTHERS),
        *((call, "hang") for call in AWAITED[3:]),  # the first are among the runner's tests
        *((f"simulator.{call}", "raise") for call in ("check_plan", "start", "stop")),
        ("adapter.init", "exit"),
        ("presenter.init", "raise"),
        ("adapter.verify", "panic"),
        ("adapter.thread", "stop"),
        *SLIPS,
    ],
)
async def test_a_call_that_goes_wrong(wrong, call, way):
    await ends_well(wrong(call, way))


@pytest.mark.parametrize("answer", ["false", -1, 0.2])
async def test_what_is_merely_true_to_python_is_no_accept(wrong, answer):
    lab = wrong("adapter.verify", lambda: Decision(answer), number=2)
    await ends_well(lab)
    assert "give True or False" in lab.attempts("trial")[1].reason


async def test_facts_are_made_printable(wrong):
    lab = wrong("adapter.open", lambda: Identity({"model": "A\udcff\x1b[2J"}))
    await lab.run()
    assert [e["identity"] for e in lab.events() if "identity" in e] == [{"model": "A  [2J"}]


async def test_a_time_out_while_the_program_stood_still_is_not_the_toes(wrong, monkeypatch):
    monkeypatch.setattr(watchdog, "STALL_S", 0.5)
    lab = wrong("adapter.wait", lambda: time.sleep(0.6), timeout_s=0.5)
    WRONG["adapter.verify", 1] = "hang"
    await lab.run()
    assert lab.attempts("trial")[0].reason == "the time ran out while this program was held up"
    assert lab.attempts("trial")[0].outcome == "VOID"


@pytest.mark.parametrize(
    ("name", "flaw"),
    [
        ("forgetful", "`close` must be async"),
        ("unfinished", "it lacks check, enrol, remove, verify"),
        ("other", "no subclass of Adapter"),
    ],
)
async def test_a_plug_in_of_the_wrong_shape_is_refused_at_once(wrong, name, flaw):
    with pytest.raises(CannotWork, match=flaw):
        await wrong("", None, adapter=name).run()


@pytest.mark.parametrize(
    ("call", "way"),
    [
        ("matcher.open", "exit"),
        ("matcher.open", lambda: MatcherIdentity({}, math.nan)),
        ("matcher.template", "panic"),
        ("matcher.compare", lambda: {0: 0.9}),
    ],
)
async def test_a_matcher_that_goes_wrong_pauses_the_run(lab, wrong, call, way):
    WRONG[call, 1] = way
    status = await with_corpus(lab).run()
    assert (status.state, CALLS[call] > 0) == ("paused", True)
    assert "mend that, then resume" in status.state_reason
    assert "Zebedee" not in str(lab.events())


async def test_distances_are_exported_as_distances(lab, wrong, monkeypatch):
    monkeypatch.setattr(Scorer, "gives_distances", True)
    monkeypatch.setattr(Scorer, "compare", lambda _, a, others: [float(a != b) for b in others])
    await with_corpus(lab).run()
    lab.evaluation.export_scores("t", out=lab.folder / "t.parquet")
    assert scores.read([lab.folder / "t.parquet"])["t.parquet"].distance


@pytest.mark.parametrize("call", ["start", "play", "address", "stop"])
def test_a_simulator_that_goes_wrong_while_it_is_served(wrong, call):
    WRONG[f"simulator.{call}", 1] = "exit"
    with pytest.raises(CannotWork, match="the simulator raised SystemExit"), simulate("lock"):
        pass


def test_ctrl_c_ends_a_run_whose_plug_in_blocks_the_event_loop():
    program = """
import signal, time
from biorig.cli.output import progress
async def blocking(control):
    signal.raise_signal(signal.SIGINT)
    time.sleep(600)
progress.PATIENCE_S = 0
progress.sit(blocking)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (ended.returncode, b"blocks the run" in ended.stderr) == (4, True)


def with_corpus(lab):
    for name in ("a_1", "a_2", "b_1", "b_2"):
        (lab.folder / f"{name}.png").write_text(name[0])
    test = {"id": "t", "corpus": "c", "min_subjects": 2, "min_trials": 1}
    test["criteria"] = [{"metric": "fmr", "at_most": 0.0}]
    keys = {"corpus": {"c": {"images": "."}}, "matcher": {"kind": "scorer"}}
    return lab.write(profile={"technology_test": [test]}, **keys)
