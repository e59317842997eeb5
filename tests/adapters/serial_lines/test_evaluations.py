import tomllib

import pytest

from biorig import Control
from biorig.lab.devices import simulate
from biorig.testing import CHECKS, Rig
from biorig_simulators.serial_lines import SerialLinesSimulator
from tests.support.lab import ROOT, attack, mated, open_lab
from tests.support.soak import FAULTS, soak
from tests.support.stops import shorten_grace

EXAMPLE = ROOT / "examples/serial-lines/evaluation.toml"
BOARD = tomllib.loads(EXAMPLE.read_text())["bench"] | {"settle_s": 0.001}
PERFECT = {"fta": 0, "fnmr": 0, "fmr": 0}


def without_tokens(arm):
    """`arm` is None for a board that searches at each touch."""
    patterns = {kind: text.partition(" token=")[0] for kind, text in BOARD["patterns"].items()}
    commands = {name: text for name, text in (BOARD["commands"] | {"arm": arm}).items() if text}
    return BOARD | {"patterns": patterns, "commands": commands}


async def test_example(tmp_path):
    status = await open_lab(tmp_path).run(EXAMPLE)
    assert (status.verdict, status.simulated) == ("PASS", True)


@pytest.mark.parametrize("check", CHECKS)
def test_contract(check, tmp_path):
    """On the board that gives the least help: no claim, no token, and pseudonyms for names."""
    keys = without_tokens(None).items()
    options = {key: value for key, value in keys if key not in ("adapter", "simulator", "numbers")}
    absent = {"port": str(tmp_path / "none")}
    check(Rig("serial-lines", options, PERFECT, absent=absent, settle_s=0.1))


# pyserial sleeps on closing a socket, which is too slow for every day.
@pytest.mark.soak
@pytest.mark.parametrize("transport", ["pty", "socket"] if FAULTS >= 100 else ["pty"])
async def test_soak(tmp_path, transport):
    board = BOARD if transport == "socket" else without_tokens("VERIFY {id}")
    kinds = "noise", "corrupt", "cut", "gap", "late", "stale", "unplug"
    faults = dict.fromkeys(kinds, 0.1) | {"delay_s": 0.25}
    simulator = {"fnmr": 0.3, "fmr": 0.2, "fta": 0.1, "transport": transport, "faults": faults}
    timing = {"timeout_s": 0.2, "reply_timeout_s": 0.15, "settle_s": 0.005}
    await soak(
        tmp_path, board | timing | {"simulator": simulator}, voids_per_trial=0.65, everyday=4
    )


async def test_numbers_stay_taken_after_a_restart_and_attacks_are_flagged(lab):
    simulator = PERFECT | {"detects": 1, "species": {"k": {"accept": 1}}, "boot_s": 0.1}
    bench = BOARD | {"simulator": simulator, "numbers": [5, 6], "reply_timeout_s": 0.3}
    lab.write(mated(min_subjects=2), attack(controls=1), bench=bench)
    await lab.run_until(1)
    assert (await lab.run()).verdict == "PASS"
    assert [e["reference"] for e in lab.events() if e["event"] == "storing"] == ["5", "6"]
    assert [a.attack_detected for a in lab.attempts("trial")] == [False, False, True]
    assert not list(lab.store.rglob("*.template"))


@pytest.mark.parametrize(
    ("fault", "outcome"), [("blind", "ERROR"), ("restart", "ERROR"), ("dead", "VOID")]
)
async def test_whose_failure_it_is(lab, fault, outcome):
    bench = BOARD | {"timeout_s": 0.4, "reply_timeout_s": 0.2, "reopen_s": 0.01}
    await lab.write(mated(max_attempts=1), bench=bench | {"simulator": PERFECT}).run_until(1)
    broken = bench | {"simulator": PERFECT | {"faults": {fault: 1}}}
    await lab.write(mated(max_attempts=1), bench=broken).run()
    assert lab.attempts("trial")[0].outcome == outcome


async def test_a_silent_board_does_not_hold_up_a_pause(lab, monkeypatch):
    shorten_grace(monkeypatch)
    bench = BOARD | {"timeout_s": 3600, "reply_timeout_s": 0.2}
    lab.write(mated(), bench=bench | {"simulator": {"faults": {"dead": 1}}})
    control = Control()
    present = SerialLinesSimulator.present
    monkeypatch.setattr(SerialLinesSimulator, "present", lambda *a: (present(*a), control.pause()))
    assert (await lab.run(control=control)).state == "paused"


def test_a_simulator_gives_itself_away_without_a_health_check(lab):
    board = without_tokens(None)
    with simulate("serial-lines", ["fta=0"]) as address:
        bench = {key: board[key] for key in ("adapter", "patterns", "settle_s")}
        lab.write(mated(), bench=bench | {"port": address})
        lab.cli("run", lab.file, keys="\ny\n\n\ny\n")
    assert lab.status().simulated
