"""Writing into a folder that the user named."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from biorig.errors import BadInput, CannotWork


@contextmanager
def output_folder(folder: str | Path) -> Iterator[Path]:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        yield Path(folder)
    except (FileExistsError, NotADirectoryError) as error:
        raise BadInput(f"{folder}: a file is in the way; name a folder") from error
    except OSError as error:
        raise CannotWork(f"cannot write to {folder}: {error.strerror}; name another") from error


def write_whole(file: Path, data: bytes) -> None:
    """For its owner only. A full disk leaves no half of it, and costs no file that was there."""
    with output_folder(file.parent) as folder, TemporaryDirectory(dir=folder) as scratch:
        (partial := Path(scratch, "partial")).touch(mode=0o600)
        partial.write_bytes(data)
        partial.replace(file)
