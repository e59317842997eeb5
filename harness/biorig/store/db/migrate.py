"""Brings a database to this version's schema. Alembic is loaded only to migrate."""

import logging
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select, update

from biorig.errors import BadInput, CannotWork
from biorig.store.db.base import Database
from biorig.store.db.tables import REVISION, ends, key_check, metadata, person_keys

_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def ensure_schema(database: Database) -> None:
    with database.engine.connect() as connection:
        is_current = _revision(connection) == REVISION
    if not is_current:
        with database.migrating() as connection:
            _migrate(database, connection)
    with database.engine.connect() as connection:
        database.adopt(connection)
        has_stale_copies = connection.scalar(select(key_check.c.has_stale_copies))
    if has_stale_copies and not database.is_read_only:
        _remove_clear_keys(database)


def _migrate(database: Database, connection: Connection) -> None:
    # One transaction, so that neither a kill nor a second process meets half a schema.
    database.begin_alone(connection)
    if (revision := _revision(connection)) is None:
        if inspect(connection).get_table_names():
            raise BadInput(
                "that database belongs to another program; name a new one", field="store"
            )
        metadata.create_all(connection, checkfirst=False)
        _version.create(connection)
        connection.execute(insert(_version).values(version_num=REVISION))
        if database.marks:
            database.marks.begin({})
    elif revision != REVISION:
        if revision < REVISION and database.is_in_use(connection):
            raise CannotWork(
                f"the store {database.name} must be upgraded, and an older biorig is running an "
                "evaluation in it; stop every older biorig, then give the same command again"
            )
        upgrade(connection)
        # Marks that are there already stay, since this database may be an older copy.
        if database.marks and database.marks.read() is None:
            database.marks.begin(ends(connection))
    connection.commit()


def _remove_clear_keys(database: Database) -> None:
    """Ends the migration from format 0001. Each opening tries it, until one has come through."""
    warn = logging.getLogger(__name__).warning
    warn(
        "The store %s was upgraded. Its keys are now locked by %s: keep a copy of that file, apart "
        "from copies of the database, and give it to each computer that shares the store.\n"
        "Older copies of the database, and its dumps, logs and replicas, still hold the lab's "
        "signing key and the people's keys. Destroy them. If one may be in other hands, run "
        "`biorig signing-key --replace`.\n"
        "Run `biorig backup` now, so that its key file learns of earlier withdrawals of consent.",
        database.name,
        database.key_file,
    )
    for place in (left := database.scrub(person_keys)):
        warn("Keys are still in the clear in %s.", place)
    if not left:
        with database.engine.begin() as connection:
            connection.execute(update(key_check).values(has_stale_copies=False))


def upgrade(connection: Connection, to: str = REVISION) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    try:
        command.upgrade(config, to)
    except CommandError as error:
        raise CannotWork(
            f"the store has format {_revision(connection)}, and this biorig reads up to "
            f"{REVISION}; upgrade biorig"
        ) from error


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(_version.name):
        return None
    revision: str | None = connection.scalar(select(_version.c.version_num))
    return revision
