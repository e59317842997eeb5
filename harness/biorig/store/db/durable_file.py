"""Writes a small file so that a kill or a power cut leaves it whole."""

import errno
import os
from pathlib import Path
from tempfile import NamedTemporaryFile


def write_durably(file: Path, data: bytes) -> None:
    """Replaces the file, for its owner only. Returns once it is on the disk."""
    with NamedTemporaryFile(dir=file.parent, prefix=f"{file.name}.", delete=False) as partial:
        try:
            partial.write(data)
            partial.flush()
            os.fsync(partial.fileno())
            Path(partial.name).replace(file)
        finally:
            Path(partial.name).unlink(missing_ok=True)
    folder = os.open(file.parent, os.O_RDONLY)
    try:
        os.fsync(folder)  # which holds the file's name
    except OSError as error:
        if error.errno != errno.EINVAL:  # as on network shares that cannot sync a folder
            raise
    finally:
        os.close(folder)
