"""Connects to the PostgreSQL server that a URL names, and explains its failures."""

import logging
import os
import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from biorig.errors import BadInput, CannotWork
from biorig.store.db.base import Unreachable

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
_SETTINGS = """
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
            self._require(connection.execute(_SETTINGS).fetchall()[0][0], "fsync = on")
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
