"""Puts a fixture's store where a lab has its own, on either database."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

from sqlalchemy import MetaData, insert

from biorig.store.db import migrate
from biorig.store.store import Store

VISITS = Path(__file__).with_name("visits.zip")


def unpack(fixture, lab):
    """On PostgreSQL, the migrations up to its format make the tables, and its rows fill them."""
    folder = lab.folder / "biorig-data"
    shutil.rmtree(folder, ignore_errors=True)
    with ZipFile(fixture) as archive:
        archive.extractall(lab.folder)
    if lab.store == folder:
        return
    with (
        closing(sqlite3.connect(folder / "biorig.db")) as old,
        Store(lab.store) as store,
        store.engine.begin() as connection,
    ):
        old.row_factory = sqlite3.Row
        for key in folder.glob("*.key"):
            store.database.key_file.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(key, store.database.key_file)
        migrate.upgrade(connection, old.execute("SELECT * FROM alembic_version").fetchone()[0])
        (tables := MetaData()).reflect(connection)
        for table in tables.sorted_tables:
            connection.execute(table.delete())
            if rows := [*map(dict, old.execute(f"SELECT * FROM {table.name}"))]:
                connection.execute(insert(table), rows)
    shutil.rmtree(folder)
