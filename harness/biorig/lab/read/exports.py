"""Keeps track of the lists of ATTEMPTs that left the store, so that an erasure can name them."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from hashlib import sha256
from itertools import islice
from pathlib import Path

from msgspec import Struct, json
from sqlalchemy import insert

from biorig.errors import CannotWork
from biorig.lab import DEFAULT_STORE
from biorig.lab.core import status
from biorig.lab.core.attempt_record import AttemptRecord
from biorig.store.db.tables import deleting
from biorig.store.db.tables import samples as table
from biorig.store.journal.journal import Journal
from biorig.store.store import Store, StoreLike
from biorig.store.vault import samples, vault
from biorig.store.vault.samples import Sealed

EXPORT = "export"  # its kind among the samples

_AT_ONCE = 5_000  # ATTEMPTs


class Export(Struct, frozen=True):
    """One for each file; otherwise one for each day, name and format, with its last time."""

    at: datetime
    by: str
    form: str
    path: str | None = None  # None where it was printed or sent

    @classmethod
    def now(cls, by: str, form: str, file: Path | None = None) -> "Export":
        return cls(datetime.now(UTC), by, form, str(file.absolute()) if file else None)

    @property
    def identity(self) -> str:
        return self.path or f"{self.at.date()} {self.form} {self.by}"

    @property
    def in_words(self) -> str:
        made = f"{self.by} took as {self.form} at {self.at:%Y-%m-%d %H:%M} UTC"
        if not self.path:
            return f"their id in the ATTEMPTs that {made}, wherever those were saved"
        moved = "" if Path(self.path).exists() else ", if it was moved and not deleted"
        return f"their id in {self.path}, which {made}{moved}"


def attempts(
    id_: str, store: StoreLike = DEFAULT_STORE, *, export: Export
) -> Iterator[AttemptRecord]:
    """Yields what `status.attempts` does. The vault learns of each person before their id goes."""
    with Store(store) as opened:
        journal, records = status.journal_of(opened, id_), status.attempts(id_, opened)
        known, is_writable = set[str](), True
        while batch := list(islice(records, _AT_ONCE)):
            if is_writable and (new := ids_in(batch, export.form) - known):
                is_writable = remember(journal, export, new)
                known |= new
            yield from batch


def ids_in(records: Iterable[AttemptRecord], form: str) -> set[str]:
    """Returns the crew ids that those ATTEMPTs show in that format."""
    named = ((r.subject, r.claim, None if form == "text" else r.attacker) for r in records)
    return {id_ for ids in named for id_ in ids if id_}


def remember(journal: Journal, export: Export, ids: Collection[str]) -> bool:
    """Records that it holds those crew ids. A store that cannot be written must still be read."""
    with journal.store.connection() as connection:
        keys = vault.keys(connection, journal.key)
        who = vault.unseal(connection, journal.key, keys)
        person_of = vault.people(connection, journal.key)
    people = {person_of[s] for s, each in who.items() if s.startswith("s-") and each.id in ids}
    rows = [{"evaluation": journal.key, **_sealed(export, p, keys)._asdict()} for p in people]
    try:
        if rows:
            replacing = deleting(table, "evaluation", "kind", "name")
            journal.store.apply((replacing, rows), (insert(table), rows))
    except CannotWork as error:
        logging.getLogger(__name__).warning(
            "`biorig erase` will not know of this list of ATTEMPTs, since %s", error
        )
        return False
    return True


def _sealed(export: Export, person: str, keys: Mapping[str, bytes]) -> Sealed:
    name = sha256(export.identity.encode(errors="replace") + keys[person]).hexdigest()
    return Sealed.of(EXPORT, name, person, keys[person], json.encode(export))


def holding_id_of(journal: Journal, person: str) -> list[Export]:
    """Returns the exports that hold one of that person's ids, from the oldest on."""
    with journal.store.connection() as connection:
        keys = vault.keys(connection, journal.key)
        rows = list(samples.read(connection, journal.key, kind=EXPORT, person=person))
    return sorted((json.decode(row.opened(keys), type=Export) for row in rows), key=lambda e: e.at)
