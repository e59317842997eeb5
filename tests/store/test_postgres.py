"""What is particular to a store on a PostgreSQL server."""

import traceback
from contextlib import closing

import psycopg
import pytest

from biorig.errors import BadInput, BiorigError, CannotWork
from biorig.store import vault
from biorig.store.db.postgres_session import Connector
from biorig.store.store import Store
from tests.store.databases import bytes_of, only_postgres
from tests.support.lab import TESTER, mated, open_lab


def name_of(lab):
    return lab.store.rpartition("/")[2]


@only_postgres
def test_no_failure_shows_the_password(lab):
    host = lab.store.split("@")[1].split(":")[0]
    for url in (
        f"postgresql://lab:Sesame@{host}:5432/postgres",
        f"postgres://{host}:5432/postgres?user=lab&password=Sesame",
        f"postgresql://lab:Sesame@{host}%2Fnowhere/lab",
        lab.store + "_unknown",
        lab.store + "?sslmode=sometimes",
        lab.store + "?nonsense=1",
        f"postgresql://lab:a@Sesame@{host}/lab",
        f"postgresql://lab:1/Sesame@{host}/lab",
        f"postgresql://lab:Sesame%zz@{host}/lab",
        f"postgresql://lab:Sesame%ff@{host}/lab",
        f"postgresql://{host}?password=a@Sesame",
        f"postgresql://{host}:Sesame/lab",
        f"postgresql:/lab:Sesame@{host}/lab",
        f"postgresq://lab:Sesame@{host}/lab",
        f"'postgresql://lab:Sesame@{host}/lab'",
        "user=lab password=Sesame",
        lab.store,
    ):
        with pytest.raises(BiorigError) as caught:
            open_lab(url)["e"].status()
        assert "Sesame" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("rest", "mode"),
    [
        ("db.invalid/lab", "require"),
        ("localhost,db.invalid/lab", "require"),
        ("localhost.invalid/lab", "require"),
        ("db.invalid/lab?sslmode=verify-full", "verify-full"),
        ("127.0.0.1:5433/lab", None),
        ("/lab", None),
    ],
)
def test_keys_leave_this_computer_only_under_tls(rest, mode):
    assert Connector(f"postgresql://{rest}").parameters.get("sslmode") == mode


def test_without_the_extra_the_cure_is_named(monkeypatch):
    monkeypatch.setattr("biorig.store.store.find_spec", lambda name: None)
    with pytest.raises(CannotWork, match=r"pip install 'biorig\[postgres\]'"):
        Store("postgresql:///lab")


@only_postgres
def test_commits_are_durable_whatever_the_servers_defaults(lab, postgres):
    lab.sql(f"ALTER DATABASE {name_of(lab)} SET synchronous_commit = off")
    with Store(lab.store) as store:
        store.make()
        with store.database.writing() as cursor:
            assert cursor.execute("SHOW synchronous_commit").fetchall() == [("on",)]
    postgres.restart("fsync=off")
    try:
        with pytest.raises(CannotWork, match="fsync = on"):
            lab.status()
    finally:
        postgres.stop()


@only_postgres
async def test_a_role_that_may_not_make_tables_is_told_so(lab, postgres):
    postgres.admin("ALTER SCHEMA public OWNER TO admin", name_of(lab))
    with pytest.raises(CannotWork, match="createdb --owner"):
        await lab.write(mated(), words="match").run()


@only_postgres
def test_reading_an_empty_database_leaves_it_empty(lab):
    with pytest.raises(BadInput, match="there is no evaluation in postgresql://"):
        lab.status()
    assert lab.sql("SELECT FROM pg_tables WHERE schemaname = 'public'") == []


@only_postgres
async def test_an_erased_key_leaves_the_tables_files_or_that_is_said(
    lab, postgres, monkeypatch, request
):
    await lab.write(mated(), crew=60, words="match").run()
    lab.sql("ANALYZE person_keys")
    key_of = dict(lab.sql("SELECT person, wrapped FROM person_keys"))
    first, second = (key_of[row["person"]] for row in lab.events()[0]["crew"][:2])

    done = await lab.with_file.erase("S1", TESTER)
    assert (done.failed, "write-ahead log" in str(done.beyond_reach)) == ([], True)
    on_disk = bytes_of(lab, request)
    assert (first in on_disk, second in on_disk) == (False, True)
    assert lab.sql("SELECT FROM pg_stats WHERE attname = 'wrapped'") == []

    monkeypatch.setattr("biorig.store.db.postgres.SCRUB_PATIENCE_S", 0)
    with closing(psycopg.connect(lab.store)) as reader:
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT FROM events")
        done = await lab.with_file.erase("S2", TESTER)
        assert "VACUUM FULL person_keys" in done.failed[0]
        assert second in bytes_of(lab, request)
        reader.commit()
    with Store(lab.store) as store:
        assert vault.scrub(store) == []
        assert second not in bytes_of(lab, request)
        postgres.admin(f"ALTER DATABASE {name_of(lab)} OWNER TO admin")
        postgres.admin("ALTER TABLE person_keys OWNER TO admin", name_of(lab))
        assert "until its owner runs" in vault.scrub(store)[0]


@only_postgres
async def test_what_is_no_record_stays_in_the_home_folder(lab):
    status, report = await open_lab(lab.store).demo()
    (folder,) = (lab.folder / "home/.biorig").iterdir()
    assert report.is_relative_to(folder / "reports" / status.id)
    assert (folder / "simulators").is_dir()
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert not [file for file in files if b"Sesame" in bytes(file) + file.read_bytes()]
    assert "Sesame" not in str(lab.events())
