"""High-water marks: how far each journal has come, in a file beside a SQLite database.

They show up a database that was copied without its log, or put back from an older copy. A mark is
written after its commit and never synced, so a kill or a power cut can only leave it behind.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from struct import Struct

from biorig.store.db.durable_file import write_durably

# An evaluation's key says where its slot is. The seq is there twice, so a torn slot is no mark.
_SLOT = Struct("<ii")


class Marks:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._descriptor: int | None = None

    def read(self) -> dict[int, int] | None:
        """Returns the seq of each evaluation by its key, or None if the file is missing."""
        try:
            data = self.file.read_bytes()
        except FileNotFoundError:
            return None
        slots = _SLOT.iter_unpack(data[: len(data) - len(data) % _SLOT.size])
        return {key: seq for key, (seq, inverse) in enumerate(slots) if seq == ~inverse}

    def begin(self, seqs: Mapping[int, int]) -> None:
        """Makes the file, with these marks."""
        slots = (
            _slot(seqs[key]) if key in seqs else bytes(_SLOT.size)
            for key in range(max(seqs, default=0) + 1)
        )
        write_durably(self.file, b"".join(slots))

    def advance(self, key: int, seq: int) -> None:
        if self._descriptor is None:
            self._descriptor = os.open(self.file, os.O_WRONLY)
        os.pwrite(self._descriptor, _slot(seq), key * _SLOT.size)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None


def _slot(seq: int) -> bytes:
    return _SLOT.pack(seq, ~seq)
