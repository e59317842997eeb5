"""Output for other programs: always UTF-8, whatever the terminal speaks."""

import sys

from msgspec import json

_encode = json.Encoder().encode


def json_line(document: object) -> bytes:
    return _encode(document) + b"\n"


def as_json(document: object) -> None:
    sys.stdout.buffer.write(json_line(document))
