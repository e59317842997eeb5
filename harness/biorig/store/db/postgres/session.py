"""The one connection by which a store both holds its claims and writes its journals.

A claim is a row that names its holder. It counts while the holder's session has the advisory lock
of that number, and the server ends a session that falls silent. Since events go through the same
session, none can be committed once the claim has expired.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, RLock, Thread
from time import monotonic, sleep
from typing import Any

import psycopg

from biorig.errors import CannotWork
from biorig.store import claims
from biorig.store.db.base import ClaimLost, Unreachable
from biorig.store.db.postgres.connect import Connector

BEAT_S = 0.2
SILENCE_S = 30.0  # after so long without a beat, the server ends the session
GRACE_S = 30.0  # after its start, a server keeps older claims for their holders to come back to

_NOW = "extract(epoch FROM clock_timestamp())"
_STARTED = "extract(epoch FROM pg_postmaster_start_time())"
# The shared lock also keeps a holder from coming back in the midst of being replaced.
_COUNTS = f"""(NOT pg_try_advisory_xact_lock_shared(holders.holder)
    OR holders.since < {_STARTED} AND {_NOW} < {_STARTED} + %s)"""
_TAKE = f"""INSERT INTO holders VALUES (%s, %s, {_NOW}) ON CONFLICT (claim)
    DO UPDATE SET holder = excluded.holder, since = excluded.since WHERE NOT {_COUNTS}"""
_EXPIRE = """SELECT set_config(name, %s, false) FROM unnest(ARRAY['idle_session_timeout',
    'idle_in_transaction_session_timeout', 'tcp_user_timeout', 'lock_timeout',
    'tcp_keepalives_idle']) AS name"""
_END_THE_OLD = """SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'
    AND mode = 'ExclusiveLock' AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = %s"""


def is_claimed(cursor: Any, name: str) -> bool:
    query = f"SELECT FROM holders WHERE claim = %s AND {_COUNTS}"
    return bool(cursor.execute(query, [name, GRACE_S]).rowcount)


def is_any_claimed(cursor: Any) -> bool:
    """Tells whether any claim is held. None can be taken until the transaction ends."""
    cursor.execute("LOCK holders IN SHARE MODE")
    return bool(cursor.execute(f"SELECT FROM holders WHERE {_COUNTS}", [GRACE_S]).rowcount)


class Session:
    def __init__(self, connector: Connector) -> None:
        self.messages: frozenset[int] = (
            frozenset()
        )  # the evaluations whose inbox had any at the last beat
        self._connector = connector
        self._holder = secrets.randbits(63)
        self._held: dict[str, str | None] = {}  # each claim, and the evaluation that it guards
        self._lost: set[str] = set()
        self._connection: psycopg.Connection[Any] | None = None
        self._lock = RLock()
        self._closing = Event()
        self._heartbeat: Thread | None = None

    @contextmanager
    def transaction(self) -> Iterator[psycopg.Cursor[Any]]:
        """Opens a transaction. Raises Unreachable if the session ends; the next opens another."""
        with self._lock:
            try:
                connection = self._connection = self._connection or self._open()
                with connection.transaction():
                    yield connection.cursor()
            except psycopg.Error as error:
                if self._connection and not self._connection.closed:
                    raise
                self._connection, self.messages = None, frozenset()
                raise Unreachable(str(self._connector.explain(error))) from error

    def _open(self) -> psycopg.Connection[Any]:
        connection, me, held = self._connector.connect(), self._holder, list(self._held)
        try:
            connection.execute(_EXPIRE, [f"{SILENCE_S}s"])
            # Once the last session is gone, the fate of its last commit is settled.
            connection.execute(_END_THE_OLD, [me])
            connection.execute("SELECT pg_advisory_lock(%s)", [me])
            connection.execute(
                "DELETE FROM holders WHERE holder = %s AND claim <> ALL(%s)", [me, held]
            )
            renew = f"UPDATE holders SET since = {_NOW} WHERE holder = %s RETURNING claim"
            self._lost |= set(held) - {name for (name,) in connection.execute(renew, [me])}
            connection.commit()
        except BaseException:
            connection.close()
            raise
        if not self._heartbeat:
            self._heartbeat = Thread(target=self._beat, name="biorig-heart", daemon=True)
            self._heartbeat.start()
        return connection

    def _beat(self) -> None:
        while not self._closing.wait(BEAT_S):
            with suppress(CannotWork, psycopg.Error), self.transaction() as cursor:
                cursor.execute("SELECT DISTINCT evaluation FROM inbox WHERE answer IS NULL")
                self.messages = frozenset(key for (key,) in cursor)

    @contextmanager
    def claim(self, name: str, guards: str | None) -> Iterator[None]:
        deadline = monotonic() + claims.PATIENCE_S
        with suppress(Unreachable), self.transaction():
            pass  # finds out whether the session has ended since the last beat
        while not self._take(name, guards):
            if monotonic() > deadline:
                raise claims.busy(name)
            sleep(0.05)
        try:
            yield
        finally:
            self._release(name)

    def _take(self, name: str, guards: str | None) -> bool:
        with self._lock:
            if name in self._held:
                return False
            with self.transaction() as cursor:
                is_taken = bool(cursor.execute(_TAKE, [name, self._holder, GRACE_S]).rowcount)
            if is_taken:
                self._held[name] = guards
            return is_taken

    def _release(self, name: str) -> None:
        with self._lock:
            del self._held[name]
            self._lost.discard(name)
            if not self._connection:
                return  # the next session deletes the row
            try:
                with self.transaction() as cursor:
                    mine = [name, self._holder]
                    cursor.execute("DELETE FROM holders WHERE claim = %s AND holder = %s", mine)
            except (CannotWork, psycopg.Error):
                self._disconnect()

    def require_claims(self, id_: str) -> None:
        for name in self._lost:
            if self._held[name] == id_:
                raise ClaimLost(
                    f"another biorig took {name} while this one was cut off from the store; "
                    "`biorig status` shows where the evaluation stands"
                )

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def close(self) -> None:
        self._closing.set()
        if self._heartbeat:
            self._heartbeat.join()
        with self._lock:
            self._disconnect()
            self._heartbeat = None
            self._closing.clear()
