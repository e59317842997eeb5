"""Output for other programs: always UTF-8, whatever the terminal speaks."""

import sys

from msgspec import json


def json_line(document: object) -> bytes:
    return json.encode(document) + b"\n"


def print_json(document: object) -> None:
    sys.stdout.buffer.write(json_line(document))
