import asyncio
import json
import os
import select
from importlib.metadata import EntryPoint
from threading import Event

import pytest
from serial.tools.list_ports_common import ListPortInfo
from typer.testing import CliRunner

from biorig.cli.main import app
from biorig.errors import CannotWork
from biorig.lab import devices
from biorig.lab.devices import simulate
from biorig.plugin import Finder, Found, Options
from biorig.store import claims
from biorig_adapters import finders
from tests.support.lab import mated

RELEASED = Event()


class Finds(Finder):
    def find(self):
        return [Found("1:2", "Reader\x1b[2J", ("upek",), "no permission; add a rule")]


class FindsNothing(Finder):
    def find(self):
        return []


class Fails(Finder):
    def find(self):
        raise OSError("no bus")


class Hangs(Finder):
    def find(self):
        RELEASED.wait()
        return []


def install(monkeypatch, **finders):
    points = [
        EntryPoint(kind, f"{__name__}:{name}", Finder.group) for kind, name in finders.items()
    ]
    monkeypatch.setattr(devices, "entry_points", lambda group: points)


def test_a_finder_that_fails_or_hangs_hides_no_other(monkeypatch):
    install(monkeypatch, a="Hangs", b="Fails", c="Missing", d="Finds")
    found = devices.attached(patience_s=0.5)
    RELEASED.set()
    assert "no answer within 0.5 s" in found["a"][0].problem
    assert "OSError: no bus" in found["b"][0].problem
    assert "install its package again" in found["c"][0].problem
    assert found["d"][0].address == "1:2"


def test_the_listing(monkeypatch):
    install(monkeypatch, usb="Finds", phones="FindsNothing")
    assert CliRunner().invoke(app, ["devices"]).stdout.splitlines() == [
        "phones: none",
        "usb:",
        "  1:2  Reader [2J  [upek]",
        "    ! no permission; add a rule",
    ]
    (device,) = json.loads(CliRunner().invoke(app, ["devices", "--json"]).stdout)
    assert (device["kind"], device["adapters"]) == ("usb", ["upek"])


@pytest.fixture
def pty(monkeypatch, tmp_path):
    """It stands for the one USB adapter of the machine, beside a ttyS that has no UART."""
    device, host = os.openpty()
    port, phantom = ListPortInfo(os.ttyname(host)), ListPortInfo(str(tmp_path / "ttyS9"))
    port.description, port.vid, port.pid = "CP2102", 0x10C4, 0xEA60
    (tmp_path / "tty/ttyS9").mkdir(parents=True)
    (tmp_path / "tty/ttyS9/type").write_text("0\n")
    (tmp_path / "by-id").mkdir()
    (tmp_path / "by-id/usb-CP2102").symlink_to(port.device)
    (tmp_path / "proc").mkdir()
    monkeypatch.setattr(finders, "comports", lambda: [port, phantom])
    for name, folder in ("BY_ID", "by-id"), ("TTYS", "tty"), ("PROCESSES", "proc"):
        monkeypatch.setattr(finders, name, tmp_path / folder)
    yield device
    os.close(device)
    os.close(host)


def test_a_port_gets_its_lasting_name_and_is_sent_nothing(pty, tmp_path):
    assert finders.PortFinder(Options()).find() == [
        Found(
            str(tmp_path / "by-id/usb-CP2102"), "CP2102 (USB 10c4:ea60)", ("ef01", "serial-lines")
        )
    ]
    assert not select.select([pty], [], [], 0)[0]


def test_the_cures_for_a_busy_and_a_forbidden_port(pty, tmp_path, monkeypatch):
    (tmp_path / f"proc/{os.getpid()}").symlink_to(f"/proc/{os.getpid()}")
    (busy,) = finders.PortFinder(Options()).find()
    assert f"(process {os.getpid()}) has it open; close that program" in busy.problem
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root is refused nothing
    (forbidden,) = finders.PortFinder(Options()).find()
    assert forbidden.problem.startswith("no permission; ")


def test_a_probe_shows_the_identity_under_the_claim(lab):
    with simulate("ef01") as address:
        lab.write(mated(), bench={"adapter": "ef01", "port": address})
        held = claims.claim(claims.device_lock(address), "it")
        with held, pytest.raises(CannotWork, match="is busy"):
            asyncio.run(devices.probe(lab.file))
        done = CliRunner().invoke(app, ["devices", "--probe", str(lab.file)])
    assert done.exit_code == 0
    assert done.stdout.startswith("adapter: ef01 (SIMULATED)\n  system_id: B10B\n")
    assert done.stdout.endswith("room: 1000 more references\nhealth check: answered\n")
    assert not lab.store.exists()


def test_a_probe_tells_what_is_wrong(lab):
    bench = {"adapter": "serial-lines", "patterns": {"accept": "OPEN"}}
    with pytest.raises(CannotWork, match="does not exist; plug the device in"):
        asyncio.run(
            devices.probe(lab.write(mated(), bench=bench | {"port": str(lab.folder / "x")}).file)
        )
    lab.write(mated(), bench=bench | {"simulator": {}})
    done = CliRunner().invoke(app, ["devices", "--probe", str(lab.file), "--json"])
    assert done.exit_code == 4
    assert "there is no command check" in json.loads(done.stdout)["problem"]
