"""What goes wrong on the way back. A fault strikes the reply that carries a result."""

import json
from http import HTTPStatus
from random import Random
from typing import Any

from biorig.method.profile.fields import Share
from biorig_simulators.base import Faults


class HttpFaults(Faults):
    noise: Share = 0  # stray bytes come before it
    cut: Share = 0  # its body breaks off
    gap: Share = 0  # its body stops in the middle for `delay_s`
    late: Share = 0  # it comes after `delay_s`
    stale: Share = 0  # an accept of another transaction comes in its place
    unplug: Share = 0  # the connection closes without it
    gateway: Share = 0  # a proxy's page comes in its place, with status 502
    redirect: Share = 0  # a redirect comes in its place
    blind: Share = 0  # the sensor sees nothing, though the server answers
    dead: Share = 0  # the server never answers again


def message(status: int, body: bytes, *headers: str) -> bytes:
    lines = [
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}",
        "Server: biorig-simulator",
        "Connection: close",
        f"Content-Length: {len(body)}",
        *headers,
    ]
    return "\r\n".join([*lines, "", ""]).encode() + body


def reply(status: int, document: dict[str, Any]) -> bytes:
    return message(status, json.dumps(document).encode(), "Content-Type: application/json")


def spoil(
    fault: str, random: Random, result: dict[str, Any], delay_s: float
) -> list[bytes | float]:
    """Returns what is sent in place of a result: bytes, and pauses in seconds."""
    whole = reply(200, result)
    at = len(whole) - random.randint(1, 10)
    ways: dict[str, list[bytes | float]] = {
        "noise": [random.randbytes(random.randint(1, 12)) + whole],
        "cut": [whole[:at]],
        "gap": [whole[:at], delay_s, whole[at:]],
        "late": [delay_s, whole],
        "stale": [reply(200, result | {"result": "accept", "score": 99, "transaction": "old"})],
        "gateway": [message(502, b"<h1>Bad gateway</h1>", "Content-Type: text/html")],
        "redirect": [message(307, b"", "Location: /health")],
    }
    return ways.get(fault, [])
