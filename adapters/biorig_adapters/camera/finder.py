"""Lists cameras from what Linux says of them. Opening one would switch it on."""

import sys
from pathlib import Path

from biorig.plugin import Finder, Found
from biorig.plugin.trace import printable
from biorig_adapters.device_files import access_problem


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
        return access_problem(device, "video", self.root / "proc")


def _attribute(file: Path) -> str:
    try:
        return printable(file.read_text("utf-8", "replace").strip())
    except OSError:
        return ""
