"""Exporting the list of ATTEMPTs, and keeping track of each export for an erasure to name."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct, json
from sqlalchemy import insert

from biorig.errors import BadInput, CannotWork
from biorig.lab.core.attempt_record import AttemptRecord
from biorig.lab.core.output import new_file
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.attempts import attempts
from biorig.lab.read.spreadsheets import WRITERS
from biorig.store.db.tables import deleting
from biorig.store.db.tables import samples as table
from biorig.store.journal.journal import Journal
from biorig.store.vault import samples
from biorig.store.vault.keys import read_keys
from biorig.store.vault.particulars import people_of_entries, unseal
from biorig.store.vault.samples import Sealed

EXPORT = "export"  # its kind among the samples

_AT_ONCE = 5_000  # ATTEMPTs


class Export(Struct, frozen=True):
    """A list of ATTEMPTs that left the store: a file, or what one person took in one day."""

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


def export(stored: StoredEvaluation, out: str | Path | BinaryIO, form: str, by: str) -> None:
    """Writes every ATTEMPT to a new file or a stream, and records who took the list."""
    if form not in WRITERS:
        raise BadInput(f"give one of {', '.join(WRITERS)}", field="form")
    if not isinstance(out, str | Path):
        return WRITERS[form](_remembered(stored, Export.now(by, form, _file_behind(out))), out)
    with new_file(Path(out)) as file:
        return WRITERS[form](_remembered(stored, Export.now(by, form, Path(out))), file)


def _file_behind(stream: BinaryIO) -> Path | None:
    """Returns the file that a stream goes to, where the system tells."""
    with suppress(OSError):
        if (file := Path(f"/proc/self/fd/{stream.fileno()}").resolve()).is_file():
            return file
    return None


def _remembered(stored: StoredEvaluation, export: Export) -> Iterator[AttemptRecord]:
    """Yields every ATTEMPT. The vault learns of each person before their id is handed out."""
    records, known, is_writable = attempts(stored), set[str](), True
    while batch := list(islice(records, _AT_ONCE)):
        if is_writable and (new := ids_in(batch, export.form) - known):
            is_writable = remember(stored, export, new)
            known |= new
        yield from batch


def ids_in(records: Iterable[AttemptRecord], form: str) -> set[str]:
    """Returns the crew ids that those ATTEMPTs show in that format."""
    named = ((r.subject, r.claim, None if form == "text" else r.attacker) for r in records)
    return {id_ for ids in named for id_ in ids if id_}


def remember(stored: StoredEvaluation, export: Export, ids: Collection[str]) -> bool:
    """Records that it holds those crew ids. A store that cannot be written must still be read."""
    with stored.store.connection() as connection:
        keys = read_keys(connection, stored.key)
        who = unseal(connection, stored.key, keys)
        person_of = people_of_entries(connection, stored.key)
    people = {person_of[s] for s, each in who.items() if s.startswith("s-") and each.id in ids}
    rows = [{"evaluation": stored.key, **_sealed(export, p, keys)._asdict()} for p in people]
    try:
        if rows:
            replacing = deleting(table, "evaluation", "kind", "name")
            stored.store.apply((replacing, rows), (insert(table), rows))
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
        keys = read_keys(connection, journal.key)
        rows = list(samples.read(connection, journal.key, kind=EXPORT, person=person))
    return sorted((json.decode(row.opened(keys), type=Export) for row in rows), key=lambda e: e.at)
