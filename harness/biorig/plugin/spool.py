"""A temporary file for a large sample on its way to the vault, which leaves no trace."""

import os
import secrets
from io import RawIOBase
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from biorig.plugin.sample import close_soon

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_BLOCK_BYTES = 16


class Spool(RawIOBase):
    """It is written once from start to end, and read in any order.

    It has no name, and its key is only in memory, so no erasure needs to reach its disk blocks.
    """

    def __init__(self) -> None:
        self._cipher = algorithms.AES(secrets.token_bytes(32))
        self._file = TemporaryFile()  # noqa: SIM115

    def write(self, data: "ReadableBuffer") -> int:
        size = self._file.write(self._crypted(self.seek(0, os.SEEK_END), data))
        self._file.flush()  # so that a full disk shows here
        return size

    def read(self, size: int = -1) -> bytes:
        return self._crypted(self.tell(), self._file.read(size))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def close(self) -> None:
        if not self.closed and hasattr(self, "_file"):  # which a full disk may have refused
            close_soon(self._file)
        super().close()

    def _crypted(self, position: int, data: "ReadableBuffer") -> bytes:
        block, skipped = divmod(position, _BLOCK_BYTES)
        stream = Cipher(self._cipher, modes.CTR(block.to_bytes(_BLOCK_BYTES))).encryptor()
        stream.update(bytes(skipped))
        return stream.update(memoryview(data))
