"""Finds this computer's serial ports, USB readers, cameras and phones, for `biorig devices`."""

import os
import shutil
import sys
from contextlib import suppress
from ctypes.util import find_library
from pathlib import Path

from serial.tools.list_ports import comports
from serial.tools.list_ports_common import ListPortInfo

from biorig.plugin import Finder, Found
from biorig.plugin.trace import printable
from biorig_drivers import synaptics, upek
from biorig_drivers.android import adb
from biorig_drivers.android.adb import CURES, INSTALL, Listed
from biorig_drivers.libfprint.library import MISSING, known_readers
from biorig_drivers.usb_bus import Attached, UsbError, access_problem, bus, holder

BY_ID = Path("/dev/serial/by-id")
TTYS = Path("/sys/class/tty")
PROCESSES = Path("/proc")


_OUR_READERS = {
    "synaptics": ("Synaptics match-on-chip sensor", synaptics.MODELS),
    "upek": ("UPEK TouchChip image sensor", upek.MODELS),
}
# Makers of nothing but fingerprint readers, so that one is seen even without libfprint's list:
# DigitalPersona, AuthenTec, Fingerprint Cards, Validity, UPEK and EgisTec.
_MAKERS = {0x05BA, 0x08FF, 0x10A5, 0x138A, 0x147E, 0x1C7A}

_PHONE_PROBLEMS = {
    "device": None,
    "unauthorized": CURES["unauthorized"],
    "authorizing": CURES["unauthorized"],
    "offline": CURES["offline"],
    "connecting": CURES["offline"],
    "no permissions": CURES["permissions"],
    None: "adb has not greeted it; run `adb devices`, and allow USB debugging on the phone",
}


def _file_problem(device: Path, usual_group: str, processes: Path) -> str | None:
    """Returns why the device cannot be opened, with the cure, or None."""
    if device.exists() and not os.access(device, os.R_OK | os.W_OK):
        return f"no permission; {_way_in(device, usual_group)}"
    return _opened_by(device, processes)


def _way_in(device: Path, usual_group: str) -> str:
    with suppress(KeyError):
        if device.stat().st_gid:  # nobody is advised to join root's group
            return f"run `sudo usermod -aG {device.group()} $USER`, and log in again"
    return f"give it to the group {usual_group} by a udev rule, and join that group"


def _opened_by(device: Path, processes: Path) -> str | None:
    """Names a process that has it open, on Linux and among those that this user may look at."""
    for process in processes.glob("[0-9]*"):
        with suppress(OSError):
            for descriptor in (process / "fd").iterdir():
                with suppress(OSError):  # it was closed meanwhile
                    if descriptor.readlink() == device:
                        name = (process / "comm").read_text(errors="replace").strip()
                        return (
                            f"busy: {name} (process {process.name}) has it open; close that program"
                        )
    return None


class PortFinder(Finder):
    def find(self) -> list[Found]:
        ports = [port for port in sorted(comports()) if not _is_phantom(port)]
        lasting = {str(link.resolve()): str(link) for link in BY_ID.glob("*")}
        return [
            Found(
                lasting.get(port.device, port.device),
                _description(port),
                ("ef01", "serial-lines"),
                _file_problem(Path(port.device), "dialout", PROCESSES),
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


class UsbFinder(Finder):
    def find(self) -> list[Found]:
        try:
            with bus() as attached:
                known, has_libfprint = known_readers(), bool(find_library("fprint-2"))
                found = [_reader(device, known, has_libfprint) for device in attached]
        except UsbError as error:
            return [Found(None, "USB", problem=str(error))]
        return sorted(filter(None, found), key=lambda reader: str(reader.address))


def _reader(device: Attached, known: dict[str, str | None], has_libfprint: bool) -> Found | None:
    driver = known.get(device.id)
    adapters = [
        name for name, (_, models) in _OUR_READERS.items() if any(m.fits(device) for m in models)
    ]
    if not (adapters or device.id in known or device.vendor in _MAKERS):
        return None
    kind = _OUR_READERS[adapters[0]][0] if adapters else f"{driver or 'unknown'} fingerprint reader"
    if driver and has_libfprint:
        adapters.append("libfprint")

    problem = access_problem(device)
    if not adapters:
        problem = (
            'no adapter drives it; try a newer libfprint, or use adapter = "manual"'
            if has_libfprint
            else MISSING
        )
    elif not problem and (name := holder(device)):
        problem = f"the kernel driver {name} holds it; if opening fails, run: modprobe -r {name}"
    return Found(device.port, f"{kind} ({device.id})", tuple(adapters), problem)


class CameraFinder(Finder):
    root = Path("/")

    def find(self) -> list[Found]:
        if sys.platform != "linux":
            problem = "they are listed on Linux only; try `biorig capture camera --set source=0`"
            return [Found(None, "cameras", ("camera",), problem)]
        nodes = (self.root / "sys/class/video4linux").glob("video*")
        # A USB camera has a second node, which gives data about frames and no pictures.
        cameras = [node for node in nodes if _attribute(node / "index") in ("0", "")]
        cameras.sort(key=lambda node: (len(node.name), node.name))
        return [self._found(node) for node in cameras]

    def _found(self, node: Path) -> Found:
        device = self.root / "dev" / node.name
        # Such a name survives replugging, where the number may change.
        links = sorted((self.root / "dev/v4l/by-id").glob("*"))
        address = next((link for link in links if link.resolve() == device.resolve()), device)
        description = _attribute(node / "name") or "a camera"
        return Found(str(address), description, ("camera",), self._problem(device))

    def _problem(self, device: Path) -> str | None:
        if not device.exists():
            return f"it has no device file here; start a container with --device {device}"
        return _file_problem(device, "video", self.root / "proc")


def _attribute(file: Path) -> str:
    try:
        return printable(file.read_text("utf-8", "replace").strip())
    except OSError:
        return ""


class PhoneFinder(Finder):
    def find(self) -> list[Found]:
        phones = {phone.serial: phone for phone in (*adb.on_usb(), *adb.known_to_server())}
        found = list(map(_phone, phones.values()))
        if not shutil.which("adb"):
            found.append(Found(None, "Android phones", problem=f"adb is missing; {INSTALL}"))
        return found


def _phone(phone: Listed) -> Found:
    problem = _PHONE_PROBLEMS.get(phone.state, f"the phone is in {phone.state} mode; restart it")
    description = f"Android phone {phone.model}".strip()
    return Found(phone.serial, description, ("android", "android-app"), problem)
