"""Finds out what keeps a user from a device file, without opening it."""

import os
from contextlib import suppress
from pathlib import Path


def access_problem(device: Path, usual_group: str, processes: Path) -> str | None:
    """Returns why the device cannot be opened, with the cure, or None."""
    if device.exists() and not os.access(device, os.R_OK | os.W_OK):
        return f"no permission; {_way_in(device, usual_group)}"
    return _holder(device, processes)


def _way_in(device: Path, usual_group: str) -> str:
    with suppress(KeyError):
        if device.stat().st_gid:  # nobody is advised to join root's group
            return f"run `sudo usermod -aG {device.group()} $USER`, and log in again"
    return f"give it to the group {usual_group} by a udev rule, and join that group"


def _holder(device: Path, processes: Path) -> str | None:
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
