"""Lists serial ports without opening any, since that resets many boards."""

from contextlib import suppress
from pathlib import Path

from serial.tools.list_ports import comports
from serial.tools.list_ports_common import ListPortInfo

from biorig.plugin import Finder, Found
from biorig_adapters.device_files import access_problem

BY_ID = Path("/dev/serial/by-id")
TTYS = Path("/sys/class/tty")
PROCESSES = Path("/proc")


class PortFinder(Finder):
    def find(self) -> list[Found]:
        ports = [port for port in sorted(comports()) if not _is_phantom(port)]
        lasting = {str(link.resolve()): str(link) for link in BY_ID.glob("*")}
        return [
            Found(
                lasting.get(port.device, port.device),
                _description(port),
                ("ef01", "serial-lines"),
                access_problem(Path(port.device), "dialout", PROCESSES),
            )
            for port in ports
        ]


def _is_phantom(port: ListPortInfo) -> bool:
    """Returns whether a port has no UART behind it: Linux lists ttyS0 to ttyS31 regardless."""
    with suppress(OSError):
        return (TTYS / port.name / "type").read_text().strip() == "0"
    return False


def _description(port: ListPortInfo) -> str:
    name = "serial port" if port.description in ("n/a", port.name) else port.description
    return name if port.vid is None else f"{name} (USB {port.vid:04x}:{port.pid:04x})"
