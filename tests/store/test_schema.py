import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from biorig.errors import BadInput, CannotWork
from biorig.store.db import migrate, tables
from biorig.store.store import Store
from tests.store.databases import only_sqlite
from tests.support.lab import mated


def test_the_migrations_lead_to_the_schema_that_new_stores_get(lab):
    (database := Store(lab.store).database).make()
    with database.engine.connect() as connection:
        migrate.upgrade(connection)
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == tables.REVISION
        assert compare_metadata(context, tables.metadata) == []
    database.close()


async def test_a_newer_format_is_refused(lab):
    await lab.write(mated(), words="match").run()
    lab.sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(CannotWork, match=r"format 9999.*upgrade biorig"):
        lab.status()


@only_sqlite
def test_a_file_that_is_no_store_is_left_alone(lab):
    lab.write(mated(), words="match").store.mkdir()
    (lab.store / "biorig.db").write_text("somebody's notes " * 100)
    done = lab.cli("run", lab.file)
    assert (done.returncode, "not a biorig store" in done.stderr) == (4, True)
    assert (lab.store / "biorig.db").read_text() == "somebody's notes " * 100


@only_sqlite
def test_a_store_can_be_given_as_a_url(lab):
    url = f"sqlite:///{lab.folder}/deep/lab.db"
    assert lab.write(mated(), words="match").cli("run", lab.file, "--store", url).returncode == 0
    assert lab.cli("verify", "e", "--store", url).returncode == 0


def test_many_may_make_one_store_at_once(lab):
    together = Barrier(4, timeout=60)

    def make(location):
        with Store(location) as store:
            together.wait()
            store.make()
            return store.keys()

    with ThreadPoolExecutor(4) as pool:
        # SQLite's race is the narrower, and so takes more tries.
        folders = [lab.store / str(n) for n in range(15)] if isinstance(lab.store, Path) else None
        for location in folders or [lab.store]:
            assert list(pool.map(make, [location] * 4)) == [{}] * 4


@only_sqlite
async def test_status_loads_neither_alembic_nor_the_profile_schema(lab):
    await lab.write(mated(), words="match").run()
    code = "import sys, biorig; biorig.Lab()['e'].status(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=lab.folder, text=True)  # noqa: ASYNC221
    assert not {"alembic", "pydantic", "psycopg"} & set(loaded.split())


async def test_another_programs_database_is_left_alone(lab):
    with Store(lab.store) as store:
        store.database.make()
        lab.sql("CREATE TABLE invoices (total INTEGER)")
        with pytest.raises(BadInput, match="belongs to another program"):
            await lab.write(mated(), words="match").run()
        assert inspect(store.engine).get_table_names() == ["invoices"]
        if store.engine.name == "sqlite":
            assert lab.sql("PRAGMA journal_mode") == [("delete",)]


@only_sqlite
async def test_a_database_that_was_cut_short_is_not_sound(lab):
    await lab.write(mated(min_trials=200), words="match " * 200).run()
    file = lab.store / "biorig.db"
    file.write_bytes(file.read_bytes()[:50_000])
    verified = lab.cli("verify", "e", "--json")
    assert (verified.returncode, json.loads(verified.stdout)["sound"]) == (1, False)
