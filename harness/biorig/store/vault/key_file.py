"""A file with people's keys, kept apart from the backups that they open.

It also lists who was erased, so that no older copy of anything can bring a key back into it,
and who has withdrawn consent, so that a restore does not forget that.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from filelock import FileLock
from msgspec import DecodeError, Struct, json

from biorig.errors import Argument, BadInput
from biorig.store.db.durable_file import write_durably


class Keyring(Struct, tag="biorig keys 1", tag_field="format", forbid_unknown_fields=True):
    keys: dict[str, bytes]  # by their owner: a person, or a note
    erased: list[str]
    withdrawn: list[str] = []


def read(file: Path) -> Keyring:
    try:
        return json.decode(file.read_bytes(), type=Keyring)
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}; check ", Argument("keys")) from error
    except DecodeError:
        raise BadInput(f"{file}: this is no key file of biorig; check ", Argument("keys")) from None


def update(
    file: Path, keys: Mapping[str, bytes], erased: Iterable[str], withdrawn: Iterable[str] = ()
) -> None:
    """Adds keys, erasures and withdrawals. Other keys stay, as other backups may need them."""
    with FileLock(file.with_name(f"{file.name}.lock"), timeout=30):
        old = read(file) if file.exists() else Keyring({}, [])
        gone = {*old.erased, *erased}
        kept = {owner: key for owner, key in {**old.keys, **keys}.items() if owner not in gone}
        new = Keyring(kept, sorted(gone), sorted({*old.withdrawn, *withdrawn}))
        write_durably(file.resolve(), json.encode(new))
