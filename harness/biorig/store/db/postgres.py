"""A store on a PostgreSQL server, which several computers share."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from time import monotonic, sleep
from typing import Any

from psycopg.errors import LockNotAvailable
from sqlalchemy import Connection, Table, create_engine, inspect
from sqlalchemy.dialects.postgresql import Insert

from biorig.errors import CannotWork
from biorig.store.claims import file_name
from biorig.store.db.base import ENGINE_OPTIONS, KEY_NAME, Database
from biorig.store.db.postgres_session import Connector, Session, is_any_claimed, is_claimed

KEY_VARIABLE = "BIORIG_STORE_KEY"
SCRUB_PATIENCE_S = 5.0  # for other transactions to end


class Postgres(Database):
    beyond_reach = (
        "their key in the PostgreSQL server's write-ahead log, freed disk blocks and statement "
        "log, and in its archives, replicas and dumps, where the store key still unwraps it; "
        "tell its administrator",
    )
    key_cure = (
        f"Copy {KEY_NAME} from ~/.biorig/ on the computer that first used or upgraded this "
        f"database, and put it there or name it in {KEY_VARIABLE}"
    )

    def __init__(self, url: str) -> None:
        self._connector = connector = Connector(url)
        self._session = Session(connector)
        self.name, self.location = connector.name, url
        readable = re.sub(r"\W", "_", connector.parameters.get("dbname", ""))
        self.folder = Path.home() / ".biorig" / f"{readable}-{file_name(self.name)[:8]}"
        self.key_file = Path(os.environ.get(KEY_VARIABLE) or self.beside(KEY_NAME)).expanduser()
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=connector.connect,
            paramstyle="format",  # the writer gives rows by position
            pool_pre_ping=True,  # the server may have been restarted
            use_native_hstore=False,
            **ENGINE_OPTIONS,
        )

    def exists(self) -> bool:
        return bool(inspect(self.engine).get_table_names())

    def make(self) -> None:
        """The server's administrator makes the database."""

    def adopt(self, connection: Connection) -> None:
        """The settings are each connection's own."""

    def migrating(self) -> AbstractContextManager[Connection]:
        return self.engine.connect()

    def begin_alone(self, connection: Connection) -> None:
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('biorig'), 0)")

    def begin_snapshot(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    def insert(self, table: Table) -> Insert:
        return Insert(table)

    @contextmanager
    def writing(self) -> Iterator[Any]:
        # As a pipeline, the statements of many benches take one round trip.
        with self._session.transaction() as cursor, cursor.connection.pipeline():
            yield cursor

    def claim(self, name: str, guards: str | None) -> AbstractContextManager[None]:
        return self._session.claim(name, guards)

    def is_claimed(self, name: str) -> bool:
        with self.engine.connect() as connection:
            return is_claimed(connection.connection.cursor(), name)

    def is_in_use(self, connection: Connection) -> bool:
        return is_any_claimed(connection.connection.cursor())

    def require_claims(self, id_: str) -> None:
        self._session.require_claims(id_)

    def may_have_messages(self, evaluation: int) -> bool:
        return evaluation in self._session.messages

    def require_free_space(self, size: int) -> None:
        """A client cannot see the server's disk."""

    def scrub(self, table: Table) -> list[str]:
        deadline = monotonic() + SCRUB_PATIENCE_S
        while not self._rewrite(table.name):
            if monotonic() > deadline:
                return [
                    f"the file of the table {table.name} in {self.name}, until its owner runs "
                    f"`VACUUM FULL {table.name}` while no older transaction is open"
                ]
            sleep(0.1)
        return []

    def _rewrite(self, table: str) -> bool:
        """Rewrites a table, and tells whether no deleted row is left in it.

        VACUUM keeps what an open transaction may see, and passes over another role's table.
        """
        details: list[str] = []
        with self._connector.connect() as connection, suppress(LockNotAvailable):
            connection.autocommit = True
            connection.add_notice_handler(
                lambda notice: details.append(notice.message_detail or "")
            )
            connection.execute("SET lock_timeout = '1s'")  # everybody else waits behind it
            connection.execute(f"VACUUM (FULL, VERBOSE) {table}")
        # "0 dead row versions cannot be removed yet", in the server's language.
        return any(re.match(r"\D*0\b", detail) for detail in details)

    def beside(self, name: str) -> Path:
        return self.folder / name

    def other_key_files(self) -> list[Path]:
        """Returns the key files in the folders of other spellings of the server's address."""
        return sorted(self.folder.parent.glob(f"*/{KEY_NAME}"))

    def explain(self, cause: BaseException) -> CannotWork:
        return self._connector.explain(cause)

    def close(self) -> None:
        self._session.close()
        super().close()
