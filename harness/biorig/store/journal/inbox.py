"""The inbox, by which other processes send changes to the one that holds an evaluation's claim."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct, json
from sqlalchemy import bindparam, delete, insert, select, update

from biorig.errors import NeedsEvaluator, NotAllowed, Outdated
from biorig.method.events import AnyAmendment, Paused
from biorig.store.db.base import Unreachable
from biorig.store.db.cipher import decrypt, encrypt
from biorig.store.db.tables import deleting, inbox, person_keys
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Note
from biorig.store.vault import new_key

Request = AnyAmendment | Paused

_ANSWER = update(inbox).values(answer=bindparam("text")).where(inbox.c.key == bindparam("message"))
# Each sitting asks several times a second, and to build a query costs more than to run it.
_UNANSWERED = select(inbox.c.key, inbox.c.body).filter_by(
    evaluation=bindparam("evaluation"), answer=None
)
_DROP_KEY = deleting(person_keys, "evaluation", "person")
_OWNER = "l-"  # with a message's number, it names the key that seals the message's notes
_REFUSALS = NeedsEvaluator, Outdated, NotAllowed


class Message(NamedTuple):
    """Events that a sender asks for, with their notes."""

    number: int
    requests: list[Request]
    notes: dict[str, Note]  # by digest
    seen: int | None  # the last event that the sender knew of


class _Body(Struct):
    requests: list[Request]
    seen: int | None = None
    notes: bytes | None = None  # sealed under a key that lasts until the message is answered


class Inbox:
    """One evaluation's messages. A sender uses `post`; the running sitting uses `answer`."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._store = journal.store

    def post(self, requests: Sequence[Request], notes: Mapping[str, Note], seen: int | None) -> int:
        """Stores a message and returns its number. `notes` are the requests', by digest."""
        body = _Body([*requests], seen)
        with self._store.transaction() as connection:
            posted = insert(inbox).values(evaluation=self._journal.key, body=json.encode(body))
            message = int(connection.execute(posted.returning(inbox.c.key)).scalar_one())
            if notes:
                owner = f"{_OWNER}{message}"
                key, adding_key = new_key(self._store.key, self._journal.key, owner)
                body.notes = encrypt(key, json.encode(notes), owner)
                connection.execute(*adding_key)
                sealed = update(inbox).filter_by(key=message).values(body=json.encode(body))
                connection.execute(sealed)
            return message

    def was_taken(self, message: int) -> bool:
        """Tells whether it was written. Raises its refusal, or LookupError if it is gone."""
        answer = self._store.rows(select(inbox.c.answer).filter_by(key=message))[0].answer
        if answer:
            kind, why = json.decode(answer, type=tuple[int, str])
            raise _REFUSALS[kind](why)
        return answer is not None

    def remove(self, message: int) -> None:
        with self._store.transaction() as connection:
            connection.execute(delete(inbox).filter_by(key=message))
            connection.execute(_DROP_KEY, self._key_row(message))

    def clear(self) -> None:
        """Removes unanswered messages of an earlier sitting. A waiting sender posts again."""
        for message in self._unanswered():
            self.remove(message)

    def waiting(self) -> list[Message]:
        """Returns the unanswered messages, or none while the server is away.

        It does not raise then, since a result may be waiting in memory.
        """
        with suppress(Unreachable):
            if self._store.database.may_have_messages(self._journal.key):
                return self._opened()
        return []

    def _opened(self) -> list[Message]:
        bodies = {n: json.decode(body, type=_Body) for n, body in self._unanswered().items()}
        keys = self._journal.person_keys() if any(body.notes for body in bodies.values()) else {}
        messages = []
        for number, body in bodies.items():
            if not body.notes:
                messages.append(Message(number, body.requests, {}, body.seen))
            elif (owner := f"{_OWNER}{number}") in keys:  # or it was taken back just now
                notes = json.decode(decrypt(keys[owner], body.notes, owner), type=dict[str, Note])
                messages.append(Message(number, body.requests, notes, body.seen))
        return messages

    def _unanswered(self) -> dict[int, bytes]:
        rows = self._store.rows(_UNANSWERED, evaluation=self._journal.key)
        return dict(sorted(rows))

    def answer(self, message: int, refusal: NotAllowed | None) -> None:
        """Answers a message, in one commit with the events that it caused."""
        kinds = (number for number, kind in enumerate(_REFUSALS) if isinstance(refusal, kind))
        text = json.encode((next(kinds), str(refusal))) if refusal else b""
        answering = _ANSWER, [{"text": text.decode(), "message": message}]
        self._journal.attach(answering, (_DROP_KEY, self._key_row(message)))

    def _key_row(self, message: int) -> list[dict[str, object]]:
        return [{"evaluation": self._journal.key, "person": f"{_OWNER}{message}"}]
