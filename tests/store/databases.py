"""Fixtures for tests on both databases. Import `lab` and `postgres` into a conftest.py.

`lab` then gives each test twice: with a folder as `lab.store`, and with a URL.
"""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

from tests.support.lab import LabFolder

PASSWORD = "Sesame/@open"
_SERVER = pytest.StashKey()


class Server:
    """Debian's PostgreSQL in a temporary folder, on a socket there and on no port."""

    def __init__(self, programs):
        self.folder = Path(tempfile.mkdtemp(prefix="biorig-pg-"))  # pytest's is closed to others
        self.data = self.folder / "data"
        self._programs, self._numbers, self._process = programs, count(), None
        self._user = {"cwd": self.folder}
        if os.geteuid() == 0:  # which it refuses to run as
            shutil.chown(self.folder, "postgres", "postgres")
            self._user |= {"user": "postgres", "group": "postgres", "extra_groups": []}

    def make(self):
        options = "--no-sync", "--no-locale", "--encoding=UTF8", "--username=admin"
        initdb = [self._programs / "initdb", *options, self.data]
        subprocess.run(initdb, check=True, capture_output=True, **self._user)
        (self.data / "pg_hba.conf").write_text("local all admin trust\nlocal all all scram-sha-256")
        self.start()
        self.admin(f"CREATE ROLE lab LOGIN PASSWORD '{PASSWORD}'")
        self._usual = self.new_database()

    def start(self, *settings):
        command = [self._programs / "postgres", "-D", self.data, "-k", self.folder, "-p", "5432"]
        command += [f"--{setting}" for setting in ("listen_addresses=", *settings)]
        with (log := self.folder / "log").open("ab") as out:
            self._process = subprocess.Popen(command, stdout=out, stderr=out, **self._user)
        while True:
            try:
                return self.admin("SELECT 1")
            except psycopg.OperationalError:
                assert self._process.poll() is None, log.read_text()
                time.sleep(0.02)

    def stop(self, *, crash=False):
        """A crash writes nothing more, so the next start has to recover from the log."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait()
            self._process = None

    def restart(self, *settings, crash=False):
        self.stop(crash=crash)
        self.start(*settings)

    def remove(self):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def admin(self, statement, database="postgres"):
        where = {"host": str(self.folder), "port": 5432, "dbname": database}
        with psycopg.connect(**where, user="admin", autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def new_database(self):
        """Its URL. It is empty, and its owner is no superuser."""
        name = f"lab{next(self._numbers)}"
        self.admin(f"CREATE DATABASE {name} OWNER lab")
        password, host = (quote(str(part), safe="") for part in (PASSWORD, self.folder))
        return f"postgresql://lab:{password}@{host}:5432/{name}"

    def emptied_database(self):
        """The same one each time, which is much quicker than a new one."""
        name = self._usual.rpartition("/")[2]
        emptying = "DROP SCHEMA public CASCADE; CREATE SCHEMA public AUTHORIZATION lab"
        self.admin("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'lab'")
        self.admin(f"ALTER DATABASE {name} OWNER TO lab; ALTER DATABASE {name} RESET ALL")
        self.admin(emptying, name)
        return self._usual


class PostgresLab(LabFolder):
    def __init__(self, folder, url):
        super().__init__(folder)
        self.store = url

    def sql(self, statement, *values):
        with psycopg.connect(self.store) as connection:
            cursor = connection.execute(statement.replace("?", "%s"), values or None)
            return cursor.fetchall() if cursor.description else []

    def cli(self, *arguments, **options):
        return super().cli(*self._with_store(arguments), **options)

    def start(self, *arguments, **options):
        return super().start(*self._with_store(arguments), **options)

    def _with_store(self, arguments):
        return arguments if "--store" in arguments else (*arguments, "--store", self.store)


def bytes_of(lab, request):
    """The database's own files, as they lie on the disk. PostgreSQL's logs are not among them."""
    if not isinstance(lab, PostgresLab):
        return b"".join(file.read_bytes() for file in lab.store.glob("biorig.db*"))
    (postgres := request.getfixturevalue("postgres")).admin("CHECKPOINT")
    ((oid,),) = lab.sql("SELECT oid FROM pg_database WHERE datname = current_database()")
    return b"".join(file.read_bytes() for file in (postgres.data / f"base/{oid}").iterdir())


@pytest.fixture
def postgres(request, lacking, tmp_path, monkeypatch):
    """The one server of this process. A test that stops it need not start it again."""
    if _SERVER not in (stash := request.config.stash):
        if not (found := sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
            lacking("PostgreSQL's server (Debian: postgresql)")
        stash[_SERVER] = Server(found[-1].parent)
        request.config.add_cleanup(stash[_SERVER].remove)
        stash[_SERVER].make()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))  # where simulators keep their memory
    if not (server := stash[_SERVER])._process:
        server.start()
    return server


@pytest.fixture(params=["sqlite", "postgresql"])
def lab(request, tmp_path):
    if request.param == "sqlite":
        return LabFolder(tmp_path)
    return PostgresLab(tmp_path, request.getfixturevalue("postgres").emptied_database())


only_sqlite = pytest.mark.parametrize("lab", ["sqlite"], indirect=True)
only_postgres = pytest.mark.parametrize("lab", ["postgresql"], indirect=True)
