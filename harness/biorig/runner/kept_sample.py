"""Reading a sample from the vault, whether it is one row or many pieces."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from io import BufferedReader, BytesIO, RawIOBase
from typing import Any, BinaryIO, Self

from biorig.plugin.sample import Sample, Typed
from biorig.store import vault
from biorig.store.journal.journal import Journal
from biorig.store.journal.pieces import PIECE_BYTES, Manifest, Pieces
from biorig.store.vault import Sealed


@dataclass(frozen=True)
class KeptSample(Typed):
    """A sample in the vault. A large one is read only as it is asked for, piece by piece."""

    kind: str
    name: str
    person: str
    media_type: str
    size: int
    read: Callable[[int, int], Iterator[bytes]]  # from a start, up to a stop

    @classmethod
    def of(cls, journal: Journal, row: Sealed, keys: Mapping[str, bytes]) -> Self:
        kind, name, person, _ = row
        if manifest := Manifest.unpacked(packed := row.opened(keys)):
            read = partial(Pieces(journal, kind, name).read, manifest)
            return cls(kind, name, person, manifest.media_type, manifest.size, read)
        data, media_type = (sample := Sample.unpacked(packed)).data, sample.media_type
        return cls(kind, name, person, media_type, len(data), lambda a, b: iter([data[a:b]]))

    @classmethod
    def find(cls, journal: Journal, kind: str, seq: int) -> Self | None:
        """Returns an ATTEMPT's sample of that kind, if the vault has it."""
        for row in list(vault.read_samples(journal.store, journal.key, kind=kind, name=str(seq))):
            if keys := vault.read_keys(journal.store, journal.key, [row.person]):  # or just erased
                return cls.of(journal, row, keys)
        return None

    def __iter__(self) -> Iterator[bytes]:
        return self.read(0, self.size)

    def opened(self) -> BinaryIO:
        """Returns it as a file, which holds one piece at a time."""
        return BufferedReader(_Ranges(self), PIECE_BYTES)

    def whole(self) -> Sample:
        """Returns it in memory."""
        data = BytesIO()  # unlike a join, this holds one copy
        data.writelines(self)
        return Sample(data.getvalue(), self.media_type)


class _Ranges(RawIOBase):
    def __init__(self, sample: KeptSample) -> None:
        self._sample = sample
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = max(0, offset + (0, self._at, self._sample.size)[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._sample.size:
            return 0
        data = next(self._sample.read(self._at, self._at + len(buffer)))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
