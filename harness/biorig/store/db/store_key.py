"""The store key: a file outside the database, which wraps every key that is inside it.

The database holds only a check value, by which a missing or a wrong file is told.
"""

import hmac
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, insert, select

from biorig.errors import CannotWork
from biorig.store.db import cipher
from biorig.store.db.base import Database
from biorig.store.db.durable_file import write_durably
from biorig.store.db.tables import evaluations, key_check, lab_keys

_HEADING = "biorig store key 1"
_PATIENCE_S = 30


class KeyMissing(CannotWork):
    """The store key is not at hand, so nothing that is sealed can be read or written."""


class StoreKey:
    """Wraps and unwraps the keys in a database. Its file is read on first use."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._secret: bytes | None = None

    @staticmethod
    def of(connection: Connection) -> "StoreKey":
        """Returns the key of the store that this connection is to."""
        key: StoreKey = connection.get_execution_options()["store_key"]
        return key

    def wrap(self, secret: bytes, owner: str) -> bytes:
        return cipher.encrypt(self._obtain(), secret, f"the key {owner}")

    def unwrap(self, wrapped: bytes, owner: str) -> bytes:
        return cipher.decrypt(self._obtain(), wrapped, f"the key {owner}")

    def require(self) -> None:
        """Raises KeyMissing unless the right file is there. A new store gets its key."""
        self._obtain()

    def _obtain(self) -> bytes:
        if self._secret is None:
            with self._database.explained(), self._database.engine.connect() as connection:
                if not (check := _check_in(connection)):
                    self._database.begin_alone(connection)
                    check = _check_in(connection) or self._give_to_new_store(connection)
                    connection.commit()
            self._secret = self._read_matching(check)
        return self._secret

    def _give_to_new_store(self, connection: Connection) -> bytes:
        if any(
            connection.execute(select(1).select_from(t)).first() for t in (evaluations, lab_keys)
        ):
            raise KeyMissing(
                f"{self._database.name} is a backup, and holds no keys; "
                "make a store from it with `biorig restore`"
            )
        return self.adopt(connection)

    def adopt_in_memory(self, connection: Connection) -> None:
        """Gives a scratch copy a key that no file has, so that a kill leaves nothing readable."""
        self._secret = cipher.generate_key()
        self.adopt(connection, self._secret)

    def adopt(self, connection: Connection, secret: bytes | None = None) -> bytes:
        """Records the check value in that transaction, and returns it."""
        check = check_value(secret or self.read_or_make())
        connection.execute(insert(key_check).values(value=check, has_stale_copies=False))
        return check

    def read_or_make(self) -> bytes:
        """Returns the file's key, for a database that has no check value yet.

        A file is never replaced: a start that was killed may have left it, or another store use it.
        """
        file = self._database.key_file
        if not file.exists():
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(file.with_name(f"{file.name}.lock"), timeout=_PATIENCE_S):
                if not file.exists():
                    write_durably(file, f"{_HEADING}\n{cipher.generate_key().hex()}\n".encode())
        return self._read(file)

    def _read_matching(self, check: bytes) -> bytes:
        usual = self._database.key_file
        for file in (usual, *self._database.other_key_files()):
            with suppress(KeyMissing):
                if check_value(secret := self._read(file)) == check:
                    return secret
        self._read(usual)  # which says what is wrong with it
        raise self._missing("is the key of another store")

    def _read(self, file: Path) -> bytes:
        try:
            with file.open("rb") as opened:
                heading, _, digits = opened.read(1024).decode().partition("\n")
            secret = bytes.fromhex(digits)
        except FileNotFoundError:
            raise self._missing("is missing") from None
        except OSError as error:
            raise self._missing(f"cannot be read ({error.strerror})") from error
        except ValueError:
            raise self._missing("is no store key") from None
        if heading.strip() != _HEADING or len(secret) != cipher.KEY_BYTES:
            raise self._missing("is no store key")
        return secret

    def _missing(self, cause: str) -> KeyMissing:
        database = self._database
        return KeyMissing(
            f"the keys of the store {database.name} are locked: {database.key_file} {cause}. "
            f"{database.key_cure}. If it is lost, `biorig restore` makes a new store from a backup"
        )


def check_value(secret: bytes) -> bytes:
    """Returns the value by which a database recognises its store key."""
    return hmac.digest(secret, b"check value", "sha256")


def _check_in(connection: Connection) -> bytes | None:
    check: bytes | None = connection.scalar(select(key_check.c.value))
    return check
