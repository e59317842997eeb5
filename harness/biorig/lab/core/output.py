"""Writing for the user: to a file or a folder that they named, or to a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from biorig.errors import BadInput, CannotWork

_JOINERS = "\N{ZWJ}\N{ZWNJ}"  # they are part of a word's spelling


@contextmanager
def output_folder(folder: str | Path) -> Iterator[Path]:
    """Makes the folder, and turns a failure to write there into a clear error."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        yield Path(folder)
    except (FileExistsError, NotADirectoryError) as error:
        raise BadInput(f"{folder}: a file is in the way; name a folder") from error
    except OSError as error:
        raise CannotWork(f"cannot write to {folder}: {error.strerror}; name another") from error


def write_whole(file: Path, data: bytes) -> None:
    """Writes a file for its owner only. A full disk leaves no half of it, and loses no old one."""
    with output_folder(file.parent) as folder, TemporaryDirectory(dir=folder) as scratch:
        (partial := Path(scratch, "partial")).touch(mode=0o600)
        partial.write_bytes(data)
        partial.replace(file)


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """Opens a new file for its owner only, which a failure does not leave half written."""
    try:
        path.touch(mode=0o600, exist_ok=False)
        file = path.open("wb")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}; give another name") from error
    try:
        with file:
            yield file
    except BaseException:
        path.unlink()
        raise


def plain(line: str) -> str:
    """Returns the line with nothing in it that could steer a terminal."""
    spaced = (" " if c.isspace() else c for c in line)
    return "".join(c for c in spaced if c.isprintable() or c in _JOINERS)
