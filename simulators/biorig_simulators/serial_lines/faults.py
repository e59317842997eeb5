"""What goes wrong on the line. A fault strikes the line that answers a presentation."""

from random import Random

from biorig.method.profile.fields import Share
from biorig_simulators.base import Faults


class LineFaults(Faults):
    corrupt: Share = 0  # a byte of it is no text
    noise: Share = 0  # stray bytes come before it
    cut: Share = 0  # it breaks off
    gap: Share = 0  # it stops in the middle for `delay_s`
    late: Share = 0  # it comes after `delay_s`
    stale: Share = 0  # an old accept comes before it
    unplug: Share = 0  # it breaks off, and the port goes
    restart: Share = 0  # the board boots instead
    blind: Share = 0  # the sensor sees nothing, though the board answers
    dead: Share = 0  # the board never answers again


def spoil(
    fault: str, random: Random, line: bytes, old_accept: bytes, delay_s: float
) -> list[bytes | float]:
    """Returns what is sent in place of a line: bytes, and pauses in seconds."""
    at = random.randrange(1, len(line.rstrip()))
    ways: dict[str, list[bytes | float]] = {
        "corrupt": [line[:at] + bytes([line[at] | 0x80]) + line[at + 1 :]],
        "noise": [random.randbytes(random.randint(1, 12)) + line],
        "cut": [line[:at]],
        "gap": [line[:at], delay_s, line[at:]],
        "late": [delay_s, line],
        "stale": [old_accept + line],
        "unplug": [line[:at]],
        "restart": [b"ERROR restarted\r\n"],
    }
    return ways.get(fault, [])
