"""The one thread that writes to a store. It commits whatever is queued, together."""

import asyncio
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, NamedTuple

from sqlalchemy import Engine, UpdateBase
from sqlalchemy.engine.interfaces import DBAPIConnection

from harness.errors import CannotWork
from harness.store.database import explain

Change = tuple[UpdateBase, Sequence[Mapping[str, Any]]]  # a statement, and its rows by name
Write = tuple[str, Sequence[Sequence[Any]]]  # a compiled statement, and its rows


class _Job(NamedTuple):
    writes: Sequence[Write]
    done: asyncio.Future[None]


class Writer:
    def __init__(self, engine: Engine, file: Path) -> None:
        self._file = file
        # Statements are compiled once by Core and run on the driver's own connection: going
        # through Core for each commit costs as much as the fsync.
        self._pooled = engine.raw_connection()
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._thread = Thread(target=self._serve, name="biorig-writer", daemon=True)
        self._thread.start()

    def commit(self, writes: Sequence[Write]) -> asyncio.Future[None]:
        """Done once all of the writes are on disk. If it fails, none or all of them are."""
        done = asyncio.get_running_loop().create_future()
        self._jobs.put(_Job(writes, done))
        return done

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _serve(self) -> None:
        with closing(self._pooled):
            connection = self._pooled.dbapi_connection
            assert connection is not None
            while True:
                queued = [self._jobs.get()]
                while not self._jobs.empty():
                    queued.append(self._jobs.get())
                if jobs := [job for job in queued if job]:
                    self._write(connection, jobs)
                if len(jobs) < len(queued):
                    return

    def _write(self, connection: DBAPIConnection, jobs: list[_Job]) -> None:
        failure: Exception | None = None
        try:
            cursor = connection.cursor()
            for job in jobs:
                for statement, rows in job.writes:
                    cursor.executemany(statement, rows)
            connection.commit()
        except Exception as error:
            with suppress(sqlite3.Error):
                connection.rollback()
            if not isinstance(error, sqlite3.IntegrityError):
                failure = explain(error, self._file)
            elif len(jobs) == 1:
                failure = CannotWork(
                    "another process wrote to this evaluation; stop one of the two"
                )
            else:  # one journal's conflict must not stop the others
                for job in jobs:
                    self._write(connection, [job])
                return
        for job in jobs:
            with suppress(RuntimeError):  # its loop has closed, so nobody waits
                job.done.get_loop().call_soon_threadsafe(_settle, job.done, failure)


def _settle(done: asyncio.Future[None], failure: Exception | None) -> None:
    if done.cancelled():
        return
    if failure:
        done.set_exception(failure)
    else:
        done.set_result(None)
