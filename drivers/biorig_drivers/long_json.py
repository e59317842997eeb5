"""Parses JSON that may hold a video, for all of which `json.loads` would hold the GIL."""

import json
import re
from collections.abc import Iterator
from typing import Any
from uuid import uuid4

LONG_BYTES = 1 << 20
PIECE_BYTES = 128 << 10

# No closing quote is followed by these, with which base64 and a data: URL begin.
_OPENING = re.compile(rb'(?<=(?<!\\)")[A-Za-z0-9+/\\]')
_OUTSIDE_AN_ESCAPE = re.compile(rb"(?<!\\)\\|(?<=[^\\]{6})|\Z")


class LongText:
    """A string that was left unparsed."""

    def __init__(self, raw: memoryview) -> None:
        self._raw = raw

    def pieces(self) -> Iterator[str]:
        """Yields it bit by bit. Raises ValueError if it is broken, and may unless it is ASCII."""
        raw, start = self._raw, 0
        while start < len(raw):
            cut = _OUTSIDE_AN_ESCAPE.search(raw, start + PIECE_BYTES)
            assert cut
            yield json.loads(b'"%b"' % raw[start : cut.start()])
            start = cut.start()


def loads(body: bytes | bytearray) -> Any:
    """Returns the document, with a LongText for each long string that may be base64."""
    view, key, texts = memoryview(body), uuid4().hex, list[LongText]()
    rest, done = list[bytes | memoryview](), 0
    for start, end in _long_strings(body):
        rest += view[done : start - 1], json.dumps({key: len(texts)}).encode()
        texts.append(LongText(view[start:end]))
        done = end + 1
    if not texts:
        return json.loads(body)
    short = b"".join([*rest, view[done:]])
    return json.loads(short, object_hook=lambda found: texts[found[key]] if key in found else found)


def _long_strings(body: bytes | bytearray) -> Iterator[tuple[int, int]]:
    """Yields where each begins and ends. None can lie between two of the places that are tried."""
    at = LONG_BYTES
    while (end := body.find(b'"', at)) >= 0:
        start = body.rfind(b'"', 0, at) + 1
        if end - start > LONG_BYTES and _OPENING.match(body, start) and body[end - 1] != ord("\\"):
            yield start, end
        at = end + LONG_BYTES
