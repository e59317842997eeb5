"""Output for other programs: always UTF-8, whatever the terminal speaks."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from msgspec import json

from biorig.errors import BadInput

_encode = json.Encoder().encode


def json_line(document: object) -> bytes:
    return _encode(document) + b"\n"


def as_json(document: object) -> None:
    sys.stdout.buffer.write(json_line(document))


def write_json_lines(records: Iterable[object], out: BinaryIO) -> None:
    out.writelines(map(json_line, records))


def redirected_to() -> Path | None:
    """Returns the file that standard output goes to, where the system tells."""
    file = Path("/proc/self/fd/1").resolve()
    return file if file.is_file() else None


@contextmanager
def opened(path: Path | None) -> Iterator[BinaryIO]:
    """A new file, which a failure does not leave half written; or else standard output."""
    if path is None:
        yield sys.stdout.buffer
        return
    try:
        path.touch(mode=0o600, exist_ok=False)  # it will hold crew ids
        file = path.open("wb")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}; give another name") from error
    try:
        with file:
            yield file
    except BaseException:
        path.unlink()
        raise
