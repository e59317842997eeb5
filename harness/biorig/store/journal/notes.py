"""Notes: people's own words, which stay out of the journal. An event holds only a digest.

Each is sealed under a key of its own, so deleting that key also kills the note in every backup.
An event's annex is kept in the same way, but as the lab's record, which nobody can strike out.
"""

import secrets
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import sha256

from msgspec import Struct, json
from sqlalchemy import select

from biorig.errors import UnsoundJournal
from biorig.method.events import Event, Reason, Struck, annex_of, note_of
from biorig.method.vocabulary import Cause
from biorig.store import vault
from biorig.store.db import tables
from biorig.store.db.store_key import StoreKey
from biorig.store.db.tables import deleting, person_keys
from biorig.store.db.writer import Statement
from biorig.store.journal.journal import Journal
from biorig.store.vault import Sealed, new_key, read_keys

NOTE = "note"  # its kind among the samples, where its name is its event's seq
ANNEX = "annex "  # with an annex's name, likewise

_SALT_BYTES = 16
_AT_ONCE = 500  # seqs in one query
_NAME = tables.samples.c.name


class Note(Struct, frozen=True, omit_defaults=True):
    salt: bytes  # it goes with the note, and then the digest confirms no guess
    text: str
    transaction: str | None = None  # as external tooling gave it, for an ATTEMPT

    @property
    def digest(self) -> str:
        return sha256(json.encode(self)).hexdigest()


@dataclass
class Notebook:
    """An evaluation's notes, with those that wait for their events."""

    kept: dict[int, Note] = field(default_factory=dict)  # by their event's seq
    waiting: dict[str, Note] = field(default_factory=dict)  # by digest

    def write(self, text: str, transaction: str | None = None) -> str:
        """Adds a note and returns its digest. It is stored only with an event that holds that."""
        note = Note(secrets.token_bytes(_SALT_BYTES), text, transaction)
        self.waiting[note.digest] = note
        return note.digest

    def reason(self, cause: Cause, text: str | None = None) -> Reason:
        """Returns the reason for an event, whose text becomes a note."""
        return Reason(cause, self.write(text) if text else None)

    def keeping(
        self, store_key: StoreKey, evaluation: int, seq: int, event: Event
    ) -> list[Statement]:
        """Returns the statements that store an event's note and annex, in that event's commit."""
        statements = []
        if digest := note_of(event):
            self.kept[seq] = self.waiting[digest]
            statements += self._sealing(store_key, evaluation, seq, NOTE, digest)
        if annex := annex_of(event):
            name, digest = annex
            statements += self._sealing(store_key, evaluation, seq, ANNEX + name, digest)
        return statements

    def _sealing(
        self, store_key: StoreKey, evaluation: int, seq: int, kind: str, digest: str
    ) -> list[Statement]:
        key, adding_key = new_key(store_key, evaluation, name := owner(seq, digest))
        sealed = Sealed.of(kind, str(seq), name, key, json.encode(self.waiting[digest]))
        return [adding_key, vault.adding_sample(evaluation, sealed)]


def owner(seq: int, digest: str) -> str:
    """Returns the name of a note's key. The journal alone gives it, also once the note is gone."""
    return f"n-{digest[:18]}-{seq}"


def owners(journal: Journal, seqs: Collection[int]) -> dict[int, str]:
    """Returns the names of the keys of those events' notes, by seq."""
    return {seq: owner(seq, digest) for seq, digest in _digests(journal, seqs).items()}


def struck_owners(journal: Journal) -> list[str]:
    """Returns the names of the keys of all notes that were struck out."""
    seqs = [seq for _, struck in journal.find(Struck) for seq in struck.notes]
    return list(owners(journal, seqs).values())


def striking(evaluation: int, names: Mapping[int, str]) -> list[Statement]:
    """Returns the statements that delete notes and their keys. `names` is from `owners`."""
    keys = [{"evaluation": evaluation, "person": name} for name in names.values()]
    rows = [vault.discarding_sample(evaluation, NOTE, str(seq)) for seq in names]
    return [(deleting(person_keys, "evaluation", "person"), keys), *rows] if names else []


def read(journal: Journal, seqs: Collection[int] | None = None) -> dict[int, Note]:
    """Returns all notes or those of some events, by seq, each checked against its digest."""
    found = {}
    for batch in _batches(held(journal) if seqs is None else seqs):
        query = vault.SEALED.filter_by(evaluation=journal.key, kind=NOTE)
        picked = journal.store.rows(query.where(_NAME.in_([*map(str, batch)])))
        rows = {int(row.name): Sealed._make(row) for row in picked}
        names = [row.person for row in rows.values()]
        keys = read_keys(journal.store, journal.key, names) if names else {}
        digests = _digests(journal, rows)
        for seq in sorted(seq for seq in rows if rows[seq].person in keys):
            if sha256(body := rows[seq].opened(keys)).hexdigest() != digests.get(seq):
                raise UnsoundJournal(f"the note of event {seq} does not match its digest")
            found[seq] = json.decode(body, type=Note)
    return found


def held(journal: Journal) -> list[int]:
    """Returns the seqs of the events whose notes are in the vault. It needs no key."""
    query = select(_NAME).filter_by(evaluation=journal.key, kind=NOTE)
    return sorted(int(name) for (name,) in journal.store.rows(query))


def events_at(journal: Journal, seqs: Collection[int]) -> Iterator[tuple[int, Event]]:
    """Yields any number of events, in order."""
    for batch in _batches(seqs):
        yield from sorted(journal.pick(batch).items())


def _batches(seqs: Collection[int]) -> Iterator[list[int]]:
    ordered = sorted(seqs)
    return (ordered[at : at + _AT_ONCE] for at in range(0, len(ordered), _AT_ONCE))


def _digests(journal: Journal, seqs: Collection[int]) -> dict[int, str]:
    return {seq: digest for seq, event in events_at(journal, seqs) if (digest := note_of(event))}
