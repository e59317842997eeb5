"""Appends to a store's journals. One thread commits whatever is queued, together."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from queue import SimpleQueue
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any, NamedTuple

from sqlalchemy import UpdateBase, bindparam, select

from biorig.errors import CannotWork
from biorig.store.db.base import ClaimLost, Database, Unreachable, Write
from biorig.store.db.chain import Head
from biorig.store.db.tables import events

OUTAGE_S = 300.0  # how long a commit waits for a server that is away
RETRY_S = 0.1
CROWD = 10  # tasks, which no sitting has by itself
BULK_A_CHECKPOINT = 2  # results wait for a checkpoint, so each is kept short

Statement = tuple[UpdateBase, Sequence[Mapping[str, Any]]]  # SQL, and its rows by name

_IS_THERE = select(events.c.seq).filter_by(
    evaluation=bindparam("evaluation"), seq=bindparam("seq"), hash=bindparam("hash")
)


class Commit(NamedTuple):
    id: str  # of the evaluation
    key: int
    head: Head | None  # its last event, if it has any
    writes: Sequence[Write]
    is_bulk: bool = False  # it is committed alone, so that it neither delays nor fails a result


class _Job(NamedTuple):
    commit: Commit
    done: Callable[[Exception | None], None]  # called on the writer's thread


class Writer:
    """Commits to one database, for any thread or event loop."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._thread: Thread | None = None
        self._starting = Lock()
        self._closing = Event()
        self._crowded_until = 0.0

    async def commit(self, commit: Commit) -> None:
        """Returns once the writes are on disk. A failure leaves all of them or none."""
        # Going to the thread and back adds much to a quick disk's sync. A task that is
        # alone on its loop holds up nobody by waiting for the disk itself.
        loop = asyncio.get_running_loop()
        if self._is_alone(loop) and self._write_at_once(commit):
            return
        future = loop.create_future()

        def done(failure: Exception | None) -> None:
            with suppress(RuntimeError):  # its loop has closed, so nobody waits
                loop.call_soon_threadsafe(_settle, future, failure)

        self._queue(_Job(commit, done))
        await future

    def commit_blocking(self, commit: Commit) -> None:
        """Does what `commit` does, for a caller that is not on an event loop."""
        outcome: SimpleQueue[Exception | None] = SimpleQueue()
        self._queue(_Job(commit, outcome.put))
        if failure := outcome.get():
            raise failure

    def _is_alone(self, loop: asyncio.AbstractEventLoop) -> bool:
        """Whether the loop has one task. A server's many are slow to count, and so seldom are."""
        if monotonic() < self._crowded_until:
            return False
        if (tasks := len(asyncio.all_tasks(loop))) > CROWD:
            self._crowded_until = monotonic() + 1
        return tasks == 1

    def _write_at_once(self, commit: Commit) -> bool:
        try:
            if (is_written := self._database.write_at_once(commit.writes)) and commit.head:
                self._database.mark(commit.key, commit.head.seq)
        except Exception as error:
            raise self._explain(error) from error
        return is_written

    def _queue(self, job: _Job) -> None:
        with self._starting:
            if not self._thread:
                self._thread = Thread(target=self._serve, name="biorig-writer", daemon=True)
                self._thread.start()
        self._jobs.put(job)

    def close(self) -> None:
        if self._thread:
            self._closing.set()
            self._jobs.put(None)
            self._thread.join()
            self._thread = None
            self._closing.clear()

    def _serve(self) -> None:
        """Commits all that is queued, but of the bulk only one at a time."""
        bulk, is_open, logged = deque[_Job](), True, 0
        while is_open or bulk:
            queued = [] if bulk or logged == BULK_A_CHECKPOINT else [self._jobs.get()]
            while not self._jobs.empty():
                queued.append(self._jobs.get())
            is_open &= None not in queued
            bulk += (job for job in queued if job and job.commit.is_bulk)
            if jobs := [job for job in queued if job and not job.commit.is_bulk]:
                self._write(jobs)
            if logged == BULK_A_CHECKPOINT:
                self._database.checkpoint()
                logged = 0
            elif bulk:
                self._write([bulk.popleft()])
                logged += 1

    def _write(self, jobs: list[_Job], deadline: float | None = None) -> None:
        """Commits the jobs. A deadline means that the server was away, so a try may be stored."""
        driver, failure = self._database.engine.dialect.loaded_dbapi, None
        while True:
            try:
                self._try([job.commit for job in jobs], is_repeat=deadline is not None)
            except Unreachable as error:
                deadline = deadline or self._begin_to_wait()
                if monotonic() < deadline and not self._closing.wait(RETRY_S):
                    continue
                failure = CannotWork(f"{error}. All that was shown is kept; resume once it is back")
            except (driver.IntegrityError, driver.DataError, ClaimLost) as error:
                if len(jobs) > 1:  # one journal's trouble must not stop the others
                    for job in jobs:
                        self._write([job], deadline)
                    return
                failure = self._explain(error)
            except Exception as error:
                failure = self._explain(error)
            break
        for job in jobs:
            job.done(failure)

    def _try(self, commits: list[Commit], is_repeat: bool) -> None:
        # Statements are compiled by Core and run on the driver's own cursor: going through Core
        # for each commit costs as much as the fsync.
        with self._database.writing() as cursor:
            for commit in commits:
                if is_repeat and self._came_through(cursor, commit):
                    continue
                self._database.require_claims(commit.id)
                for statement, rows in commit.writes:
                    cursor.executemany(statement, rows)
        for commit in commits:
            if commit.head:
                self._database.mark(commit.key, commit.head.seq)

    def _came_through(self, cursor: Any, commit: Commit) -> bool:
        if not commit.head:
            return False
        query = str(_IS_THERE.compile(self._database.engine))
        return bool(cursor.execute(query, (commit.key, *commit.head)).fetchall())

    def _begin_to_wait(self) -> float:
        logging.getLogger(__name__).warning(
            "The store %s is unreachable. Waiting up to %.0f s to save the last result.",
            self._database.name,
            OUTAGE_S,
        )
        return monotonic() + OUTAGE_S

    def _explain(self, error: Exception) -> CannotWork:
        if isinstance(error, self._database.engine.dialect.loaded_dbapi.IntegrityError):
            return CannotWork("another process wrote to this evaluation; stop one of the two")
        return error if isinstance(error, CannotWork) else self._database.explain(error)


def _settle(done: asyncio.Future[None], failure: Exception | None) -> None:
    if done.cancelled():
        return
    if failure:
        done.set_exception(failure)
    else:
        done.set_result(None)
