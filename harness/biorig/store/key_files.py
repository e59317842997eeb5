"""Key files: people's keys, kept apart from the backups that they open.

One also lists who was erased, so that no older copy can bring a key back into it, and who has
withdrawn consent, so that a restore does not forget that. The store keeps each up to date.
"""

import logging
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from msgspec import DecodeError, Struct, json
from sqlalchemy import select

from biorig.errors import Argument, BadInput, BiorigError
from biorig.method.events import Consented, Event
from biorig.method.vocabulary import Consent
from biorig.store.db.durable_file import write_durably
from biorig.store.db.tables import key_files
from biorig.store.store import Store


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


class KeyFileFailure(NamedTuple):
    """A key file that could not be updated."""

    path: Path
    was_seen: bool  # otherwise it may be only the name that a failed backup left

    @property
    def in_words(self) -> str:
        if self.was_seen:
            return f"{self.path}; bring that file back, and run `biorig backup` with it"
        return f"{self.path}, if a backup ever wrote that file; then run `biorig backup` with it"


def expect(store: Store, file: Path) -> None:
    """Lists the key file of a backup that may yet fail. An erasure can do without such a one."""
    listing = store.insert(key_files).on_conflict_do_nothing()
    store.apply((listing, [{"path": str(file.absolute()), "was_seen": False}]))


def remember(store: Store, file: Path) -> None:
    """Lists a key file that an erasure must reach."""
    store.put(key_files, {"path": str(file.absolute()), "was_seen": True})


def tell(
    store: Store, *, erased: Collection[str] = (), withdrawn: Collection[str] = ()
) -> list[KeyFileFailure]:
    """Removes the `erased` owners' keys from every key file, and adds the withdrawals.

    Returns the files that it could not reach.
    """
    unreached = []
    for path, was_seen in store.rows(select(key_files.c.path, key_files.c.was_seen)):
        try:
            read(file := Path(path))  # or a new one is made where a disk is unplugged
            update(file, {}, erased, withdrawn)
        except (BiorigError, OSError) as error:
            if was_seen or not isinstance(error.__cause__, NotADirectoryError):
                unreached.append(KeyFileFailure(Path(path), was_seen))
        else:
            if not was_seen:
                remember(store, file)
    return unreached


def withdrawals(events: Iterable[Event]) -> list[str]:
    """Returns the people who withdraw their consent in these events."""
    consents = (event for event in events if isinstance(event, Consented))
    return [event.person for event in consents if event.consent is Consent.WITHDRAWN]


def tell_of_withdrawals(store: Store, people: Collection[str]) -> None:
    """Adds withdrawals to the key files. It only warns of a failure, since a run must go on."""
    try:
        places = [each.in_words for each in tell(store, withdrawn=people)]
    except BiorigError as error:
        places = [f"the key files ({error}); run `biorig backup`"]
    for place in places:
        logging.getLogger(__name__).warning(
            "The withdrawal is recorded, but a restore would forget it. It did not reach %s.", place
        )
