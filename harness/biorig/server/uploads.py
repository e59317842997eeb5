"""Uploaded documents, for the readers of files."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biorig.errors import BadInput, concerning

# Before Python 3.12, only the system's own kind of path can be subclassed.
if TYPE_CHECKING:
    _Path = Path
else:
    _Path = type(Path())

_ZIP = b"PK\x03\x04"


class Upload(_Path):
    """A document in memory. It is named after its field in the request."""

    data: bytes

    @classmethod
    def of(cls, field: str, data: bytes) -> "Upload":
        upload = cls(f"{field}.xlsx" if data.startswith(_ZIP) else field)
        upload.data = data
        return upload

    def open(self, *_: Any, **__: Any) -> Any:
        return BytesIO(self.data)


@contextmanager
def unnamed(file: Path) -> Iterator[None]:
    """Takes the name of a file, which the caller does not know, from the start of a refusal."""
    try:
        yield
    except BadInput as error:
        error.args = error.args[0].removeprefix(f"{file}: "), *error.args[1:]
        raise


@contextmanager
def uploaded(field: str, data: bytes) -> Iterator[Upload]:
    """Gives a field's document. What is wrong with it is that field's fault."""
    upload = Upload.of(field, data)
    with concerning(field), unnamed(upload):
        yield upload
