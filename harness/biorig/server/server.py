"""What one server holds: its store, its benches and its workers."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from time import monotonic

from msgspec import convert

from biorig.errors import NotFound
from biorig.lab.core.attempt_record import AttemptRecord, may_name_people, with_crew_ids
from biorig.lab.core.status import current, with_context
from biorig.lab.core.status import status as status_of
from biorig.lab.core.stored import Evaluations, StoredEvaluation
from biorig.lab.read import exports
from biorig.method.status import Status
from biorig.method.vocabulary import Level, State, Verdict
from biorig.server.auth import Caller
from biorig.server.benches.config import BenchInfo, Config
from biorig.server.benches.queue import Benches
from biorig.server.leases import Leases
from biorig.server.paths import PathHider
from biorig.server.reports import Drafts
from biorig.server.workers import Workers
from biorig.store import server_state
from biorig.store.journal import summaries
from biorig.store.store import Store

MAX_THREADS = 64  # an amendment keeps one while it waits for a run
OTHERS_KEPT_S = 5


@dataclass(frozen=True)
class Listed:
    """An evaluation in brief, for a list."""

    id: str
    state: State
    verdict: Verdict
    simulated: bool
    imported: bool
    not_tested: list[str]
    toe: str
    profile: str
    level: Level
    bench: str | None  # None for one that was begun at the command line
    trials_done: int
    trials_planned: int
    trials_left_out: int
    open_points: int
    pending: int  # TRIALs that wait for an OPERATOR
    updated_at: datetime


@dataclass(frozen=True)
class BenchState(BenchInfo):
    holder: str | None  # the evaluation that has its lease
    queue: list[str]


class Server:
    """A lab as it is served. Making one opens the store, so that a mistake shows at once."""

    def __init__(self, store: str | Path, config: Config) -> None:
        self.config = config
        self.store = Store(store)
        self.store.make()
        self.store.key.require()
        self.hide = PathHider([config.path.parent, self.store.folder])
        self.evaluations = Evaluations(self.store)
        self._at_rest: dict[str, tuple[summaries.Summary, Listed]] = {}
        self._read: dict[str, tuple[float, Status]] = {}  # with its context, and until when
        self._sent: dict[tuple[str, str], tuple[str, set[str]]] = {}  # by evaluation and caller
        self.benches = Benches(self.evaluations, config, self.hide)
        self.leases = Leases()
        self.workers = Workers()
        self.drafts = Drafts(config, self.workers)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MAX_THREADS))
        with self.store:
            await self.benches.recover()
            leases = asyncio.create_task(self.benches.expire_leases())
            try:
                yield
            finally:
                leases.cancel()
                await self.benches.close()
                await asyncio.to_thread(self.workers.close)

    async def find(self, id_: str) -> StoredEvaluation:
        """Returns that evaluation. The refusal names no other, unlike the command line's."""
        evaluations = self.evaluations
        if stored := evaluations.known(id_) or await asyncio.to_thread(evaluations.get, id_):
            return stored
        raise NotFound(f"there is no evaluation {id_[:200]!r}")

    async def status(self, id_: str, caller: Caller) -> Status:
        """Returns the status for that caller: from memory, while this server runs it."""
        status = await self._status(id_, caller)
        if not status.state_reason:
            return status
        return replace(status, state_reason=self.hide.all(status.state_reason))

    async def _status(self, id_: str, caller: Caller) -> Status:
        sitting = self.benches.sittings.get(id_)
        if sitting and (loaded := sitting.loaded) and (status := sitting.feed.status):
            status = await self._with_context(status)
            is_named = caller.sees_crew and may_name_people(status)
            return with_crew_ids(status, loaded.ids, loaded.notebook.kept) if is_named else status

        return await asyncio.to_thread(status_of, await self.find(id_), caller.sees_crew)

    async def _with_context(self, status: Status) -> Status:
        """Adds the context. A sitting's followers ask many times a second, so they share it."""
        until, read = self._read.get(status.id, (0.0, status))
        if monotonic() > until:
            read = await asyncio.to_thread(with_context, status, self.evaluations[status.id])
            self._read[status.id] = monotonic() + OTHERS_KEPT_S, read
        return replace(
            status, other_evaluations=read.other_evaluations, authorised_by=read.authorised_by
        )

    def sending(self, id_: str, caller: Caller, attempts: Iterable[AttemptRecord]) -> None:
        """Records whose ids a caller is sent, once a day for each, so that polling stays cheap."""
        export = exports.Export.now(caller.name, "json")
        identity, known = self._sent.get((id_, caller.name), ("", set()))
        known = known if identity == export.identity else set()
        new = exports.ids_in(attempts, export.form) - known
        if caller.sees_crew and new and exports.remember(self.evaluations[id_], export, new):
            self._sent[id_, caller.name] = export.identity, known | new

    def listed(self) -> list[Listed]:
        """Returns each evaluation in brief, the newest first. It blocks."""
        benches = server_state.benches(self.store)
        return [
            self._in_brief(summary, benches.get(summary.id))
            for summary in reversed(summaries.read(self.store))
        ]

    def _in_brief(self, summary: summaries.Summary, bench: str | None) -> Listed:
        """Returns an evaluation's row of the list, cached while its summary is unchanged."""
        was = self._at_rest.get(summary.id)
        if was and was[0] == summary and was[1].bench == bench:
            return was[1]
        listed = _listed(current(self.evaluations[summary.id], summary), bench)
        cached = summary.status
        if cached and cached.seq == summary.seq and cached.state is not State.RUNNING:
            self._at_rest[summary.id] = summary, listed
        return listed

    def bench_states(self) -> list[BenchState]:
        found = []
        for name, info in self.config.benches.items():
            line = [*dict.fromkeys(each.booking.evaluation for each in self.benches.lines[name])]
            found.append(BenchState(**vars(info), holder=next(iter(line), None), queue=line[1:]))
        return found


def _listed(status: Status, bench: str | None) -> Listed:
    pending = sum(test.pending for test in status.tests)
    own = {"bench": bench, "open_points": len(status.open_points), "pending": pending}
    return convert(vars(status) | own, Listed)
