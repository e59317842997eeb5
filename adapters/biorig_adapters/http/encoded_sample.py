"""A sample that a reply holds in base64, or as a data: URL."""

from binascii import a2b_base64
from collections.abc import Iterable, Iterator
from itertools import chain

from biorig.plugin import BenchFault, Sample
from biorig.plugin.sample import OPAQUE, SIGNATURES, LocalSample, Seekable
from biorig.plugin.spool import Spool
from biorig_adapters.http.long_strings import LongString


class LongSample(LocalSample):
    """It is decoded only if it is kept, and once the result is on disk."""

    def __init__(self, text: LongString, data: Iterable[bytes], media_type: str) -> None:
        super().__init__(media_type)
        self._text = text
        self._data = data
        self._file: Spool | None = None

    def opened(self) -> Seekable:
        try:
            self._file = file = Spool()
            file.writelines(self._data)
        except (OSError, ValueError):
            raise BenchFault("the reply's sample could not be read") from None
        finally:
            self._text.close()
        return file

    def close(self) -> None:
        self._text.close()
        if self._file:
            self._file.close()


def sample_in(text: str | LongString, media_type: str | None) -> Sample | LongSample:
    """Returns what the text holds. Raises ValueError or BenchFault unless it begins a sample."""
    parts = iter([text]) if isinstance(text, str) else text.parts()
    head, _, encoded = next(parts).rpartition(",")
    rest = _decoded(chain([encoded], parts))
    if not (first := next(rest)):
        raise ValueError("it is empty")
    stated = media_type or head.removeprefix("data:").partition(";")[0].lower()
    known = (each for each, start in SIGNATURES.items() if first.startswith(start))
    data, media_type = chain([first], rest), stated or next(known, OPAQUE)
    if isinstance(text, str):
        return Sample(b"".join(data), media_type)
    return LongSample(text, data, media_type)


def _decoded(parts: Iterable[str]) -> Iterator[bytes]:
    text = ""
    for part in parts:
        text += "".join(part.split())
        whole = len(text) - len(text) % 4
        yield a2b_base64(text[:whole], strict_mode=True)
        text = text[whole:]
    if text:
        raise ValueError("it was cut short")
