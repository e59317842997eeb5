"""What goes wrong on the line. A fault strikes one of the replies that follow a presentation."""

from random import Random
from typing import Annotated, NamedTuple

from pydantic import Field

from biorig.method.profile.fields import Share
from biorig_simulators.base import Faults
from biorig_simulators.ef01 import wire

DEFAULT_REPLIES = 4  # as many as a verification has


class Ef01Faults(Faults):
    not_chances = Faults.not_chances | {"reply"}

    corrupt: Share = 0  # a bit of the reply is flipped
    cut: Share = 0  # a byte of it is lost
    noise: Share = 0  # stray bytes come before it
    silence: Share = 0  # it never comes
    gap: Share = 0  # five bytes come, and the rest after `delay_s`
    late: Share = 0  # it comes after `delay_s`
    stale: Share = 0  # an old accept comes before it
    echo: Share = 0  # the command comes back before it
    bad_packet: Share = 0  # a short "bad packet" comes in its place
    unplug: Share = 0  # five bytes come, and the port goes
    restart: Share = 0  # the module boots instead of answering
    blind: Share = 0  # the sensor sees no finger, though the module answers
    dead: Share = 0  # the module never answers again
    # Which reply is struck, counted from the presentation. Left out, one of the first four.
    reply: Annotated[int, Field(ge=1)] | None = None


class InjectedFault(NamedTuple):
    kind: str
    reply: int
    random: Random


def spoil(
    injected: InjectedFault, command: bytes, reply: bytes, delay_s: float
) -> list[bytes | float]:
    """Returns what is sent in place of a reply: bytes, and pauses in seconds."""
    random, address = injected.random, int.from_bytes(command[2:6])
    at = random.randrange(len(reply))
    flipped = reply[at] ^ 1 << random.randrange(8)
    ways: dict[str, list[bytes | float]] = {
        "corrupt": [reply[:at] + bytes([flipped]) + reply[at + 1 :]],
        "cut": [reply[:at] + reply[at + 1 :]],
        "noise": [random.randbytes(random.randint(1, 12)) + reply],
        "gap": [reply[:5], delay_s, reply[5:]],
        "late": [delay_s, reply],
        "stale": [wire.frame(address, wire.ACK, _old_accept(command)), 0.005, reply],
        "echo": [command + reply],
        "bad_packet": [wire.frame(address, wire.ACK, b"\x01")],
        "unplug": [reply[:5]],
    }
    return ways.get(injected.kind, [])


def _old_accept(command: bytes) -> bytes:
    """Returns a stale accept of the right shape for this command, which names its slot."""
    score = (200).to_bytes(2)
    return b"\0" + {0x04: command[11:13] + score, 0x03: score}.get(command[9], b"")
