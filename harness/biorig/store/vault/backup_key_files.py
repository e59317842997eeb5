"""Keeps the key files of a store's backups up with its erasures and withdrawals of consent."""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from biorig.errors import BiorigError
from biorig.method.events import Consented, Event
from biorig.method.vocabulary import Consent
from biorig.store.db.tables import key_files
from biorig.store.store import Store
from biorig.store.vault import key_file


class Unreached(NamedTuple):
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
) -> list[Unreached]:
    """Removes the `erased` owners' keys from every key file, and adds the withdrawals.

    Returns the files that it could not reach.
    """
    unreached = []
    for path, was_seen in store.rows(select(key_files.c.path, key_files.c.was_seen)):
        try:
            key_file.read(file := Path(path))  # or a new one is made where a disk is unplugged
            key_file.update(file, {}, erased, withdrawn)
        except (BiorigError, OSError) as error:
            if was_seen or not isinstance(error.__cause__, NotADirectoryError):
                unreached.append(Unreached(Path(path), was_seen))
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
