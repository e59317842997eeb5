"""Uploaded documents, which the file readers take from memory. They never touch the disk."""

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biorig.errors import Forbidden
from biorig.files.rulings import read_rulings

# Before Python 3.12, only the system's own kind of path can be subclassed.
if TYPE_CHECKING:
    _Path = Path
else:
    _Path = type(Path())

_ZIP = b"PK\x03\x04"


class Upload(_Path):
    """Its name is the request's field, for messages, and nothing that the caller chose."""

    data: bytes

    @classmethod
    def of(cls, field: str, data: bytes) -> "Upload":
        upload = cls(f"{field}.xlsx" if data.startswith(_ZIP) else field)
        upload.data = data
        return upload

    def open(self, *_: Any, **__: Any) -> Any:
        return BytesIO(self.data)


def refuse_rulings_of_others(table: Upload, operator: str) -> None:
    """The report counts each OPERATOR's mistakes, so none may put theirs down to another."""
    for row in read_rulings(table):
        if row.operator not in (None, operator):
            raise Forbidden(f"{row.place}a ruling in another's name takes an evaluator")
