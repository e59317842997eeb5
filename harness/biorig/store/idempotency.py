"""Stores the answer to each API call by its idempotency key, so that a retry never acts twice.

A request and its answer may name people. Both are kept under the caller's token and key, which
the store does not have, and an erasure leaves only the fact that the call was made.
"""

import hmac
from time import time
from typing import NamedTuple

from sqlalchemy import bindparam, case, delete, null, or_, select, update

from biorig.errors import BadInput
from biorig.store.db.cipher import decrypt, encrypt
from biorig.store.db.tables import answers, evaluations
from biorig.store.db.writer import Statement
from biorig.store.store import Store

KEPT_S = 24 * 3600


class KeyReused(BadInput):
    """The key came before, with another request."""


class StoredResponse(NamedTuple):
    """The answer that the first call with this key got."""

    status: int | None  # None while it is under way, or if its server died meanwhile
    body: bytes | None  # None until then, and once somebody was erased


class Call:
    """One API call, identified by its caller's token and its idempotency key."""

    def __init__(self, store: Store, token: str, key: str) -> None:
        self._store = store
        self._secret = _mac(token.encode(errors="replace"), key.encode(errors="replace"))
        self._key = _mac(self._secret, b"key")
        self._seal = _mac(self._secret, b"answer")

    def begin(self, request: bytes, evaluation: str | None = None) -> StoredResponse | None:
        """Returns the earlier answer, or None to the one caller who is to act.

        That caller must then `finish` or `abandon`.
        """
        digest = _mac(self._secret, b"request " + request)
        row = {"key": self._key, "request": digest, "evaluation": evaluation, "created": time()}
        with self._store.transaction() as connection:
            connection.execute(delete(answers).where(answers.c.created < time() - KEPT_S))
            adding = self._store.insert(answers).values(row).on_conflict_do_nothing()
            if connection.execute(adding.returning(answers.c.key)).first():
                return None
            first = connection.execute(select(answers).filter_by(key=self._key)).first()
        if first is None:  # abandoned this very moment
            return self.begin(request, evaluation)
        if first.request not in (None, digest):
            raise KeyReused("that idempotency key was used for another request; make a new one")
        return StoredResponse(
            first.status, first.body and decrypt(self._seal, first.body, "answer")
        )

    def finish(self, status: int, body: bytes) -> None:
        sealed = encrypt(self._seal, body, "answer")
        unless_erased = case((answers.c.request.is_not(None), sealed))
        mine = update(answers).filter_by(key=self._key)
        self._store.execute(mine.values(status=status, body=unless_erased))

    def abandon(self) -> None:
        """Frees the key of a call that surely did nothing, so that it may be tried again."""
        self._store.execute(delete(answers).filter_by(key=self._key))


def forgetting(evaluation: int) -> Statement:
    """Returns the statement that empties the calls about an evaluation, or about none."""
    id_ = select(evaluations.c.id).where(evaluations.c.key == bindparam("about")).scalar_subquery()
    theirs = or_(answers.c.evaluation == id_, answers.c.evaluation.is_(None))
    emptying = update(answers).where(theirs).values(request=null(), body=null())
    return emptying, [{"about": evaluation}]


def _mac(key: bytes, message: bytes) -> bytes:
    return hmac.digest(key, message, "sha256")
