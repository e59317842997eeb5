"""A file with people's keys, kept apart from the backups that they open.

It also lists who was erased, so that no older copy of anything can bring a key back into it.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile

from filelock import FileLock
from msgspec import DecodeError, Struct, json

from harness.errors import BadInput


class Keyring(Struct, tag="biorig keys 1", tag_field="format", forbid_unknown_fields=True):
    keys: dict[str, bytes]  # by person
    erased: list[str]


def read(file: Path) -> Keyring:
    try:
        return json.decode(file.read_bytes(), type=Keyring)
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}; check --keys") from error
    except DecodeError:
        raise BadInput(f"{file}: this is no key file of biorig; check --keys") from None


def update(file: Path, keys: Mapping[str, bytes], erased: Iterable[str]) -> None:
    """Keeps what the file has, since other backups may need it."""
    with FileLock(file.with_name(f"{file.name}.lock"), timeout=30):
        old = read(file) if file.exists() else Keyring({}, [])
        gone = {*old.erased, *erased}
        kept = {person: key for person, key in {**old.keys, **keys}.items() if person not in gone}
        with NamedTemporaryFile(dir=file.parent, delete=False) as partial:  # for its owner only
            try:
                partial.write(json.encode(Keyring(kept, sorted(gone))))
                partial.flush()
                os.fsync(partial.fileno())
                Path(partial.name).replace(file)
            finally:
                Path(partial.name).unlink(missing_ok=True)
