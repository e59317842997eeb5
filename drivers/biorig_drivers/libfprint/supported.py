"""Which of libfprint's drivers takes a USB id, read from its udev list so as to probe nothing."""

import re
from pathlib import Path

# The first is systemd's copy, for systems on which libfprint installs none.
_LISTS = [
    Path(folder, "udev/hwdb.d", f"60-autosuspend-{name}.hwdb")
    for name in ("fingerprint-reader", "libfprint-2")
    for folder in ("/lib", "/usr/lib")
]


def known_readers() -> dict[str, str | None]:
    """Returns drivers by ids such as 04f3:0c88, with None for a reader known to have none."""
    drivers: dict[str, str | None] = {}
    for path in filter(Path.is_file, _LISTS):
        driver = None
        for line in path.read_text("utf-8").splitlines():
            if line.startswith("#"):
                named = re.fullmatch(r"# Supported by libfprint driver (\w+)", line)
                driver = named[1] if named else None
            elif ids := re.match(r"usb:v(\w{4})p(\w{4})", line):
                drivers[f"{ids[1]}:{ids[2]}".lower()] = driver
    return drivers
