"""Which phones are attached, without a word to any of them.

The adb program is not run for this. It would start a server, which greets every phone, or kill
a server of another version.
"""

import os
import re
import socket
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from biorig_drivers.adb.program import LOOPBACK

DEFAULT_PORT = "5037"
MAX_LISTING_BYTES = 1 << 16
SYSFS = Path("/sys/bus/usb/devices")
NODES = Path("/dev/bus/usb")

_ADB_INTERFACE = ["ff", "42", "01"]  # class, subclass and protocol
_ROW = re.compile(
    r"(\S+)\s+(device|unauthorized|offline|no permissions|authorizing|connecting|recovery"
    r"|sideload|bootloader|rescue)\b(?:.* model:(\S+))?"
)


class Listed(NamedTuple):
    serial: str
    state: str | None  # as adb words it; None if no server has greeted the phone
    model: str


def parse_devices(text: str) -> list[Listed]:
    """Returns the phones in adb's list, without its heading and a server's remarks."""
    rows = filter(None, map(_ROW.match, text.splitlines()))
    return [Listed(row[1], row[2], (row[3] or "").replace("_", " ")) for row in rows]


def known_to_server() -> list[Listed]:
    """Returns the phones that adb's server knows, if one is already running."""
    port, request = os.environ.get("ANDROID_ADB_SERVER_PORT") or DEFAULT_PORT, b"host:devices-l"
    with (
        suppress(OSError, ValueError, OverflowError),
        socket.create_connection((LOOPBACK, int(port)), timeout=2) as server,
        server.makefile("rb") as reply,
    ):
        server.sendall(b"%04x%s" % (len(request), request))
        if reply.read(8).startswith(b"OKAY"):
            return parse_devices(reply.read(MAX_LISTING_BYTES).decode(errors="replace"))
    return []


def on_usb() -> list[Listed]:
    """Returns the phones on USB, from what Linux noted when they were plugged in."""
    found = []
    for interface in sorted(SYSFS.glob("*:*")):
        device = SYSFS / interface.name.partition(":")[0]
        with suppress(OSError):  # unplugged meanwhile
            kind = _read(interface, "bInterfaceClass", "bInterfaceSubClass", "bInterfaceProtocol")
            if kind == _ADB_INTERFACE:
                serial, model, bus, number = _read(device, "serial", "product", "busnum", "devnum")
                may_use = os.access(NODES / bus.zfill(3) / number.zfill(3), os.R_OK | os.W_OK)
                found.append(Listed(serial, None if may_use else "no permissions", model))
    return found


def _read(folder: Path, *names: str) -> list[str]:
    return [(folder / name).read_text("utf-8", "replace").strip() for name in names]
