"""How other processes reach the one that holds an evaluation's claim, and so alone may append."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import json
from sqlalchemy import bindparam, delete, insert, select, update

from harness.method.events import AnyAmendment, Paused
from harness.store.database import Unreachable
from harness.store.journal import Journal
from harness.store.tables import inbox

Request = AnyAmendment | Paused

_ANSWER = update(inbox).values(answer=bindparam("text")).where(inbox.c.key == bindparam("letter"))


class Inbox:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._store = journal.store

    def post(self, requests: Sequence[Request]) -> int:
        with self._store.transaction() as connection:
            posted = insert(inbox).values(evaluation=self._journal.key, body=json.encode(requests))
            return int(connection.execute(posted.returning(inbox.c.key)).scalar_one())

    def answer_to(self, letter: int) -> str | None:
        """Empty for "done", a refusal, or None as yet. Raises LookupError if it was thrown away."""
        with self._store.connection() as connection:
            answer: str | None = connection.scalars(
                select(inbox.c.answer).filter_by(key=letter)
            ).all()[0]
            return answer

    def take_back(self, letter: int) -> None:
        with self._store.transaction() as connection:
            connection.execute(delete(inbox).filter_by(key=letter))

    def clear(self) -> None:
        """What is left was meant for an earlier sitting. A sender who still waits posts again."""
        if self._unanswered():
            with self._store.transaction() as connection:
                connection.execute(
                    delete(inbox).filter_by(evaluation=self._journal.key, answer=None)
                )

    def waiting(self) -> list[tuple[int, list[Request]]]:
        """Nothing while the server is away, since a result may be waiting in memory."""
        with suppress(Unreachable):
            if self._store.database.may_have_letters(self._journal.key):
                return self._unanswered()
        return []

    def _unanswered(self) -> list[tuple[int, list[Request]]]:
        query = select(inbox.c.key, inbox.c.body).filter_by(
            evaluation=self._journal.key, answer=None
        )
        with self._store.connection() as connection:
            rows = connection.execute(query.order_by(inbox.c.key)).all()
        return [(key, json.decode(body, type=list[Request])) for key, body in rows]

    def answer(self, letter: int, text: str) -> None:
        """It goes to disk in one commit with the events that it caused."""
        self._journal.attach((_ANSWER, [{"text": text, "letter": letter}]))
