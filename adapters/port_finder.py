"""Lists serial ports without opening any, since that resets many boards."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from serial.tools.list_ports import comports
from serial.tools.list_ports_common import ListPortInfo

from harness.ports import Finder, Found

BY_ID = Path("/dev/serial/by-id")
TTYS = Path("/sys/class/tty")
PROCESSES = Path("/proc")


class PortFinder(Finder):
    def find(self) -> list[Found]:
        ports = [port for port in sorted(comports()) if not _is_phantom(port)]
        lasting = {str(link.resolve()): str(link) for link in BY_ID.glob("*")}
        holders = _holders({port.device for port in ports}) if ports else {}
        return [
            Found(
                lasting.get(port.device, port.device),
                _description(port),
                ("ef01", "serial-lines"),
                _forbidden(Path(port.device)) or holders.get(port.device),
            )
            for port in ports
        ]


def _is_phantom(port: ListPortInfo) -> bool:
    """Linux lists ttyS0 to ttyS31 whether or not there is a UART behind them."""
    with suppress(OSError):
        return (TTYS / port.name / "type").read_text().strip() == "0"
    return False


def _description(port: ListPortInfo) -> str:
    name = "serial port" if port.description in ("n/a", port.name) else port.description
    return name if port.vid is None else f"{name} (USB {port.vid:04x}:{port.pid:04x})"


def _forbidden(device: Path) -> str | None:
    if not device.is_char_device() or os.access(device, os.R_OK | os.W_OK):
        return None
    with suppress(KeyError):
        if (group := device.group()) != "root":
            return f"no permission; run `sudo usermod -aG {group} $USER`, and log in again"
    return "no permission; give the port to the group dialout by a udev rule, and join that group"


def _holders(devices: Collection[str]) -> dict[str, str]:
    """Only processes that this user may look at are seen, and only on Linux."""
    problems = {}
    for process in PROCESSES.glob("[0-9]*"):
        with suppress(OSError):
            for descriptor in (process / "fd").iterdir():
                with suppress(OSError):
                    if (device := str(descriptor.readlink())) in devices:
                        name = (process / "comm").read_text(errors="replace").strip()
                        problems[device] = (
                            f"busy: {name} (process {process.name}) has it open; close that program"
                        )
    return problems
