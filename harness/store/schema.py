"""Brings a database to this version's schema. Alembic is loaded only to migrate."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from harness.errors import BadInput, CannotWork
from harness.store.database import Database
from harness.store.tables import REVISION, metadata

_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def ensure_schema(database: Database, connection: Connection) -> None:
    if _revision(connection) == REVISION:
        return
    # One transaction, so that neither a kill nor a second process meets half a schema.
    database.begin_alone(connection)
    if (revision := _revision(connection)) is None:
        if inspect(connection).get_table_names():
            raise BadInput("--store: that database belongs to another program; name a new one")
        metadata.create_all(connection, checkfirst=False)
        _version.create(connection)
        connection.execute(insert(_version).values(version_num=REVISION))
    elif revision != REVISION:
        upgrade(connection)
    connection.commit()


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    try:
        command.upgrade(config, REVISION)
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
