"""The migration from format 0001, which takes the keys out of the database."""

import multiprocessing
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count
from zipfile import ZipFile

import psycopg
import pytest
from sqlalchemy import Engine, event

from biorig.errors import CannotWork
from biorig.report.evidence import signing
from biorig.store.claims import claim, file_name, of_evaluation
from biorig.store.db.postgres_session import Connector, Session
from biorig.store.journal.journal import Journal
from biorig.store.store import Store
from tests.robustness.test_read_only import MOUNT
from tests.store.databases import bytes_of, only_sqlite
from tests.stored_formats.stores import VISITS, unpack
from tests.support.lab import ROOT, open_lab

NOTICE = "still hold the lab's signing key"


@pytest.fixture
def keys(lab):
    """Those of the old store, by their owner."""
    unpack(VISITS, lab)
    query = "SELECT person, secret FROM person_keys UNION SELECT name, secret FROM lab_keys"
    return dict(lab.sql(query))


def keys_now(lab):
    with Store(lab.store) as store:
        found = {}
        for journal in Journal.all_in(store):
            found |= journal.person_keys()
        return found | {"signing": signing.lab_key(store).private_bytes_raw()}


def connect(lab):
    if isinstance(lab.store, str):
        return closing(psycopg.connect(lab.store, autocommit=True))
    return closing(sqlite3.connect(lab.store / "biorig.db"))


def test_it_keeps_every_key_leaves_none_in_the_clear_and_says_so_once(lab, keys, request):
    assert all(key in bytes_of(lab, request) for key in keys.values())
    with connect(lab) as idle:  # which keeps SQLite's WAL in being
        idle.execute("SELECT * FROM vault").fetchall()
        said = lab.cli("status", "e").stderr
        left = bytes_of(lab, request)
    assert not [key for key in keys.values() if key in left]
    assert keys_now(lab) == keys
    assert all(words in said for words in (NOTICE, "store.key", "signing-key --replace"))
    assert NOTICE not in lab.cli("status", "e").stderr


def open_and_die(location, step):
    """Is killed before and after each write to the database or to a file, as `step` says."""
    steps = count()

    def maybe_die(*_):
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def at_statement(connection, cursor, statement, *_):
        if not statement.lstrip().startswith(
            ("SELECT", "PRAGMA main.", "PRAGMA temp.", "show", "select")
        ):
            maybe_die()

    event.listen(Engine, "after_cursor_execute", at_statement)
    event.listen(Engine, "commit", maybe_die)
    event.listen(Engine, "begin", maybe_die)  # and so just after a commit
    fsync, os.fsync = os.fsync, lambda file: (maybe_die(), fsync(file), maybe_die())
    with Store(location) as store:
        store.keys()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_survives_a_kill_at_any_step(lab, keys, request, caplog):
    formats, pem = set(), (lab.folder / "lab.pem").read_text()
    for step in count():
        process = multiprocessing.get_context("fork").Process(
            target=open_and_die, args=(lab.store, step)
        )
        process.start()
        process.join()
        formats |= {lab.sql("SELECT * FROM alembic_version")[0][0]} if process.exitcode else set()
        assert keys_now(lab) == keys
        assert open_lab(lab.store).signing_key.public()[0] == pem
        assert lab.evaluation.verify().sound
        left = bytes_of(lab, request)
        assert not [key for key in keys.values() if key in left]
        if process.exitcode != -signal.SIGKILL:
            break
        if isinstance(lab.store, str):
            lab.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
            Store(lab.store).database.key_file.unlink()
        unpack(VISITS, lab)
    assert (process.exitcode, formats, step > 15) == (0, {"0001", "0002"}, True)


def test_it_waits_for_an_older_biorig_that_is_running(lab, keys):
    name = of_evaluation("e")
    if isinstance(lab.store, str):
        held = (session := Session(Connector(lab.store))).claim(name, "e")
    else:
        held = claim(lab.store / f"biorig-claims/{file_name(name)}.lock", name)
    with held, pytest.raises(CannotWork, match="stop every older biorig"):
        lab.status()
    if isinstance(lab.store, str):
        session.close()
    assert lab.sql("SELECT * FROM alembic_version") == [("0001",)]
    assert lab.status().state == "paused"


def test_an_older_biorig_that_was_idle_can_neither_read_a_key_nor_write_one(lab, keys):
    with connect(lab) as older:
        older.execute("SELECT secret FROM person_keys").fetchall()
        lab.status()
        for statement in (
            "SELECT secret FROM person_keys",
            "INSERT INTO lab_keys (name, secret) VALUES ('k', 'clear')",
        ):
            with pytest.raises((sqlite3.Error, psycopg.Error), match="secret"):
                older.execute(statement)


@only_sqlite
def test_an_old_copy_that_is_put_back_is_no_way_round_the_marks(lab, keys):
    assert lab.cli("run", lab.file).returncode == 0
    with ZipFile(VISITS) as archive:
        archive.extract("biorig-data/biorig.db", lab.folder)
    assert "an older copy" in lab.evaluation.verify().problem


@only_sqlite
def test_an_old_backup_is_no_store(lab, keys):
    (lab.folder / "backup.db").replace(lab.store / "biorig.db")
    with pytest.raises(CannotWork, match="is a backup"):
        lab.evaluation.status()


READER = """
import sys
import biorig
lab = biorig.Lab(sys.argv[1])
print(next(lab["e"].attempts()).subject, lab["e"].status().state)
from biorig.lab.reports.issue import issued
print(lab["e"].verify().sound, len(issued(lab["pictured"]._stored, 1)))
try:
    lab.signing_key.replace()
except biorig.CannotWork as error:
    print(error)
"""


@only_sqlite
def test_an_old_store_on_a_read_only_disk_is_still_read(lab, keys, lacking):
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        lacking("the right to mount")
    (scratch := lab.folder / "scratch").mkdir()
    command = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        MOUNT,
        lab.store,
        sys.executable,
        "-c",
        READER,
        lab.store,
    ]
    read = subprocess.run(
        command, capture_output=True, text=True, cwd=ROOT, env=os.environ | {"TMPDIR": str(scratch)}
    )
    *lines, refusal = read.stdout.splitlines() or [read.stderr]
    assert (lines, read.stderr) == (["S1 paused", "True 4"], "")
    assert "it can only be read" in refusal
    assert not list(scratch.iterdir())
