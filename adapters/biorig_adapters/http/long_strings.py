"""Keeps a reply's long strings out of memory and away from the parser: one may be a video."""

import json
import re
from asyncio import to_thread
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import suppress
from itertools import chain
from uuid import uuid4

from biorig.plugin.sample import MAX_SAMPLE_BYTES
from biorig.plugin.spool import Spool

LONG_BYTES = 1 << 20
MAX_LONG_STRINGS = 16  # of one reply, since each is an open file
MAX_ASIDE_BYTES = 2 * MAX_SAMPLE_BYTES  # of one reply: room for base64, with its escapes
PART_BYTES = 32 << 10  # what is decoded at once, which holds the GIL
BUNCH_BYTES = 128 << 10  # what is set aside at once; more would need new pages of memory each time

_UNFINISHED_ESCAPE = re.compile(rb"\\(u[0-9A-Fa-f]{0,3})?\Z")


class LongString:
    """A string as the document spells it. All but its start is in a temporary file, or lost."""

    def __init__(self, start: bytes) -> None:
        self._start = start
        self._rest: Spool | None = None
        self._is_lost = False

    def add(self, raw: bytearray, has_room: bool) -> None:
        with suppress(OSError):
            if has_room and not self._is_lost:
                self._rest = self._rest or Spool()
                self._rest.write(raw)
                return
        self.close()

    def parts(self) -> Iterator[str]:
        """Yields its text. Raises ValueError if it is broken or lost, or is not ASCII."""
        held = b""
        for part in chain([self._start], self._rest_in_parts()):
            raw = held + part
            # Encoders escape base64's /, + and =, and its line breaks.
            unfinished = _UNFINISHED_ESCAPE.search(raw, len(raw) - 5)
            cut = unfinished.start() if unfinished else len(raw)
            raw, held = raw[:cut], raw[cut:]
            yield json.loads(b'"%b"' % raw) if b"\\" in raw else raw.decode("ascii")

    def close(self) -> None:
        self._is_lost = True
        if self._rest:
            self._rest.close()

    def _rest_in_parts(self) -> Iterator[bytes]:
        if self._is_lost or not (rest := self._rest):
            raise ValueError("it was lost")
        rest.seek(0)
        yield from iter(lambda: rest.read(PART_BYTES), b"")


class Sieve:
    """Takes the long strings out of a JSON document as it arrives, and leaves a name for each."""

    def __init__(self) -> None:
        self.long: dict[str, LongString] = {}
        self._text: bytearray | None = None  # of the string that is open, and not yet handed on
        self._aside: LongString | None = None  # that string, once it is known to be long
        self._room = MAX_ASIDE_BYTES

    async def __call__(self, chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
        async for chunk in chunks:
            left = bytearray()
            for number, part in enumerate(chunk.split(b'"') if b'"' in chunk else [chunk]):
                if number:
                    left += await self._at_quote()
                (left if self._text is None else self._text).extend(part)
            if self._text and len(self._text) > (BUNCH_BYTES if self._aside else LONG_BYTES):
                await self._set_aside(self._text)
            yield bytes(left)
        if self._text is not None:
            yield b'"'  # so that the parser sees it unended

    async def _at_quote(self) -> bytes:
        """Opens or closes a string, and returns what that adds to the document."""
        if (text := self._text) is None:
            self._text = bytearray()
            return b""
        if _is_escaping(text):
            text += b'"'
            return b""
        if self._aside or len(text) > LONG_BYTES:
            self.long[name := uuid4().hex] = await self._set_aside(text)
            text += name.encode()
        self._text = self._aside = None
        return b'"%b"' % bytes(text)

    async def _set_aside(self, text: bytearray) -> LongString:
        """Empties the text, but for a backslash that may escape a quote."""
        raw = text[: len(text) - _is_escaping(text)]
        del text[: len(raw)]
        if not self._aside:
            self._aside, raw = LongString(bytes(raw[:PART_BYTES])), raw[PART_BYTES:]
        self._room -= len(raw)
        has_room = self._room >= 0 and len(self.long) < MAX_LONG_STRINGS
        await to_thread(self._aside.add, raw, has_room)
        return self._aside


def _is_escaping(text: bytearray) -> bool:
    """Whether it ends in a backslash that is not itself escaped."""
    return text.endswith(b"\\") and (len(text) - len(text.rstrip(b"\\"))) % 2 == 1
