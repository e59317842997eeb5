"""How other processes reach the one that holds an evaluation's claim, and so alone may append."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct, json
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from biorig.errors import NeedsEvaluator, NotAllowed
from biorig.method.events import AnyAmendment, Paused
from biorig.store.db.base import Unreachable
from biorig.store.db.tables import deleting, inbox, person_keys
from biorig.store.journal.journal import Journal
from biorig.store.vault import vault
from biorig.store.vault.notes import Note

Request = AnyAmendment | Paused

_ANSWER = update(inbox).values(answer=bindparam("text")).where(inbox.c.key == bindparam("letter"))
_DROP_KEY = deleting(person_keys, "evaluation", "person")
_OWNER = "l-"  # with a letter's number, it names the key that seals the letter's notes


class Letter(NamedTuple):
    number: int
    requests: list[Request]
    notes: dict[str, Note]  # by digest


class _Body(Struct):
    requests: list[Request]
    notes: bytes | None = None  # sealed under a key that lasts until the letter is answered


class Inbox:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._store = journal.store

    def post(self, requests: Sequence[Request], notes: Mapping[str, Note]) -> int:
        """Returns the letter's number. `notes` are those of the requests, by digest."""
        body = _Body([*requests])
        with self._store.transaction() as connection:
            posted = insert(inbox).values(evaluation=self._journal.key, body=json.encode(body))
            letter = int(connection.execute(posted.returning(inbox.c.key)).scalar_one())
            if notes:
                owner = f"{_OWNER}{letter}"
                key, adding_key = vault.new_key(self._store.key, self._journal.key, owner)
                body.notes = vault.encrypt(key, json.encode(notes), owner)
                connection.execute(*adding_key)
                sealed = update(inbox).filter_by(key=letter).values(body=json.encode(body))
                connection.execute(sealed)
            return letter

    def was_taken(self, letter: int) -> bool:
        """Whether it was written as yet. Raises its refusal, or LookupError if it is gone."""
        with self._store.connection() as connection:
            answer = connection.scalars(select(inbox.c.answer).filter_by(key=letter)).all()[0]
        if answer:
            needs_evaluator, message = json.decode(answer, type=tuple[bool, str])
            raise (NeedsEvaluator if needs_evaluator else NotAllowed)(message)
        return answer is not None

    def take_back(self, letter: int) -> None:
        with self._store.transaction() as connection:
            connection.execute(delete(inbox).filter_by(key=letter))
            connection.execute(_DROP_KEY, self._key_row(letter))

    def clear(self) -> None:
        """What is left was meant for an earlier sitting. A sender who still waits posts again."""
        with self._store.connection() as connection:
            left = self._unanswered(connection)
        for letter in left:
            self.take_back(letter)

    def waiting(self) -> list[Letter]:
        """Nothing while the server is away, since a result may be waiting in memory."""
        with suppress(Unreachable):
            if self._store.database.may_have_letters(self._journal.key):
                return self._opened()
        return []

    def _opened(self) -> list[Letter]:
        with self._store.connection() as connection:
            found = self._unanswered(connection)
            bodies = {number: json.decode(body, type=_Body) for number, body in found.items()}
            is_sealed = any(body.notes for body in bodies.values())
            keys = vault.keys(connection, self._journal.key) if is_sealed else {}
        letters = []
        for number, body in bodies.items():
            if not body.notes:
                letters.append(Letter(number, body.requests, {}))
            elif (owner := f"{_OWNER}{number}") in keys:  # or it was taken back just now
                notes = vault.decrypt(keys[owner], body.notes, owner)
                letters.append(
                    Letter(number, body.requests, json.decode(notes, type=dict[str, Note]))
                )
        return letters

    def _unanswered(self, connection: Connection) -> dict[int, bytes]:
        query = select(inbox.c.key, inbox.c.body).filter_by(
            evaluation=self._journal.key, answer=None
        )
        return {row.key: row.body for row in connection.execute(query.order_by(inbox.c.key))}

    def answer(self, letter: int, refusal: NotAllowed | None) -> None:
        """Records the answer, in one commit with the events that were taken."""
        text = json.encode((isinstance(refusal, NeedsEvaluator), str(refusal))) if refusal else b""
        answering = _ANSWER, [{"text": text.decode(), "letter": letter}]
        self._journal.attach(answering, (_DROP_KEY, self._key_row(letter)))

    def _key_row(self, letter: int) -> list[dict[str, object]]:
        return [{"evaluation": self._journal.key, "person": f"{_OWNER}{letter}"}]
