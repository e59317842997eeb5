"""A sample that a reply holds in base64, or as a data: URL."""

import asyncio
from base64 import b64decode
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain
from typing import BinaryIO

from biorig.plugin import BenchFault, Sample
from biorig.plugin.sample import OPAQUE, SIGNATURES, StreamedSample


class EncodedSample(StreamedSample):
    """It is decoded only if it is kept, and in pieces, so that other benches go on meanwhile."""

    def __init__(self, pieces: Iterator[str], media_type: str | None) -> None:
        """Reads the first piece. Raises BenchFault or ValueError unless that begins a sample."""
        head, _, encoded = next(pieces).rpartition(",")
        rest = _decoded(chain([encoded], pieces))
        if not (first := next(rest)):
            raise ValueError
        stated = media_type or head.removeprefix("data:").partition(";")[0].lower()
        known = (each for each, start in SIGNATURES.items() if first.startswith(start))
        super().__init__(stated or next(known, OPAQUE))
        self._data: Iterable[bytes] = chain([first], rest)

    async def content(self) -> BinaryIO:
        file = BytesIO()
        for data in self._pieces():
            file.write(data)
            await asyncio.sleep(0)
        return file

    def whole(self) -> Sample:
        return Sample(b"".join(self._pieces()), self.media_type)

    def close(self) -> None:
        self._data = ()

    def _pieces(self) -> Iterator[bytes]:
        try:
            yield from self._data
        except ValueError:
            raise BenchFault("a sample's base64 is broken") from None


def _decoded(pieces: Iterable[str]) -> Iterator[bytes]:
    text = ""
    for piece in pieces:
        text += "".join(piece.split())
        whole = len(text) - len(text) % 4
        yield b64decode(text[:whole], validate=True)
        text = text[whole:]
    yield b64decode(text, validate=True)
