"""Connections to PostgreSQL, and the one by which a store both holds its claims and writes.

A claim is a row that names its holder. It counts while the holder's session has the advisory lock
of that number, and the server ends a session that falls silent. Since events go through the same
session, none can be committed once the claim has expired.
"""

import logging
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, RLock, Thread
from time import monotonic, sleep
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from biorig.errors import BadInput, CannotWork
from biorig.store import claims
from biorig.store.db.base import ClaimLost, Unreachable

OLDEST = 14  # the first that can end a silent session

# Or it prints what it ignored in tidying up after a failure, which is reported anyway.
logging.getLogger("psycopg").addHandler(logging.NullHandler())

_DEFAULTS = {
    "fallback_application_name": "biorig",
    "target_session_attrs": "read-write",
    # A link that is cut gives no sign. With these it is noticed in about ten seconds.
    "connect_timeout": 10,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 4,
    "keepalives_interval": 2,
    "keepalives_count": 3,
}

# Whatever the server's defaults are, a commit returns only once it is on the disk.
_DURABLE = """
    SELECT current_setting('fsync')::bool,
        set_config('default_transaction_isolation', 'read committed', false),
        CASE current_setting('synchronous_commit')
            WHEN 'off' THEN set_config('synchronous_commit', 'on', false) END
"""

_RIGHTS = "let this role create and own tables there, as `createdb --owner` does"
_CURES = {  # by SQLSTATE
    "53100": "the server's disk is full; free some space, then give the same command again",
    "42501": _RIGHTS,
    "3F000": _RIGHTS,
}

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


class Connector:
    """Opens connections to one server, and refuses one that is not durable."""

    def __init__(self, url: str) -> None:
        given = _parse(url)
        host = given.get("host") or given.get("hostaddr") or os.environ.get("PGHOST", "")
        port = f":{given['port']}" if "port" in given else ""
        self.name = f"postgresql://{host}{port}/{given.get('dbname', '')}"
        is_here = all(re.fullmatch(r"|/.*|localhost|127[.\d]+|::1", h) for h in host.split(","))
        is_chosen = "service" in given or {"PGSSLMODE", "PGSERVICE"} & os.environ.keys()
        tls = {} if is_here or is_chosen else {"sslmode": "require"}
        self.parameters: dict[str, Any] = _DEFAULTS | tls | given | {"client_encoding": "utf8"}

    def connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(**self.parameters, autocommit=True)
        try:
            self._require(connection.info.server_version >= OLDEST * 10_000, f"version {OLDEST}")
            self._require(connection.execute(_DURABLE).fetchall()[0][0], "fsync = on")
        except BaseException:
            connection.close()
            raise
        connection.autocommit = False
        return connection

    def _require(self, is_met: bool, what: str) -> None:
        if not is_met:
            raise CannotWork(f"cannot use the store {self.name}: the server needs at least {what}")

    def explain(self, cause: BaseException) -> CannotWork:
        state = getattr(cause, "sqlstate", None) or ""
        # Only the first line: the others may quote a row.
        problem = f"cannot use the store {self.name} ({str(cause).partition(chr(10))[0]})"
        is_away = isinstance(cause, psycopg.OperationalError) and not state
        if is_away or state.startswith(("08", "57P", "25P03")):
            cure = "check the URL and the password, and that the server runs and has that database"
            if self.parameters.get("sslmode") == "require":
                cure += "; if it has no TLS and the network is trusted, add ?sslmode=disable"
            return Unreachable(f"{problem}: {cure}")
        return CannotWork(f"{problem}: {_CURES.get(state, 'the log of the server may say more')}")


def _parse(url: str) -> dict[str, str]:
    """Parses a URL. Refuses one in which libpq would take part of the password for the host."""
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):
        given = None  # raised outside this block, since the error quotes the URL
    if (
        given is None
        or not re.fullmatch(r"postgresql://([^@/?\0]*@)?[^@\0]*", url)
        or not re.fullmatch(r"[\d,]*", given.get("port", ""))
    ):
        raise BadInput(
            "that is no URL of the form postgresql://user@host:5432/database. In a "
            "password write @ / ? & % as %40 %2F %3F %26 %25, or put it in ~/.pgpass instead",
            field="store",
        )
    return given


def is_claimed(cursor: Any, name: str) -> bool:
    query = f"SELECT FROM holders WHERE claim = %s AND {_COUNTS}"
    return bool(cursor.execute(query, [name, GRACE_S]).rowcount)


def is_any_claimed(cursor: Any) -> bool:
    """Tells whether any claim is held. None can be taken until the transaction ends."""
    cursor.execute("LOCK holders IN SHARE MODE")
    return bool(cursor.execute(f"SELECT FROM holders WHERE {_COUNTS}", [GRACE_S]).rowcount)


class Session:
    def __init__(self, connector: Connector) -> None:
        self.messages = frozenset[int]()  # the evaluations whose inbox had any at the last beat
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
