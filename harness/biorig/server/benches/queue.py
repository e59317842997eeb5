"""The bench queue. A bench is leased to the first sitting in its line, for as long as it lasts."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from msgspec import json

from biorig.errors import BiorigError, CannotWork
from biorig.lab.core.stored import Evaluations
from biorig.method.events import Actor
from biorig.runner.control import Beginning, SittingOptions
from biorig.server.benches.config import Config
from biorig.server.benches.feed import Feed, Waiting
from biorig.server.benches.sitting import Booking, ServedSitting
from biorig.server.paths import PathHider
from biorig.store import server_state

T = TypeVar("T")

LOOK_EVERY_S = 1.0

log = logging.getLogger("biorig")


class _Kept(NamedTuple):
    """What outlives a restart, of a booking. Conditions that were measured may not hold then."""

    by: Actor
    present: Sequence[str] | None
    practice: int
    attacker: str | None
    waiting: Sequence[Waiting] = ()  # the changes that a kill would lose
    explores: bool = False  # then it is not begun again: its note is for the vault alone


class Benches:
    """The benches' queues and sittings. Call it on the event loop, under the feed's `lock`."""

    def __init__(self, evaluations: Evaluations, config: Config, hide: PathHider) -> None:
        self._evaluations = evaluations
        self._store = evaluations.store
        self._config = config
        self._hide = hide
        self.feeds: dict[str, Feed] = defaultdict(Feed)
        self.lines: dict[str, list[ServedSitting]] = {name: [] for name in config.benches}
        self.sittings: dict[str, ServedSitting] = {}  # by evaluation
        self.is_closing = False
        self._tasks: set[asyncio.Task[Any]] = set()

    def position(self, sitting: ServedSitting) -> int:
        """Returns how many are ahead of it."""
        line = self.lines[sitting.booking.bench]
        return line.index(sitting) if sitting in line else 0

    async def book(self, booking: Booking) -> ServedSitting:
        """Puts a sitting at the end of its bench's queue."""
        if self.is_closing:
            raise CannotWork("the server is stopping; try again when it is back")
        await self._record(booking)
        sitting = ServedSitting(booking, self.feeds[booking.evaluation])
        self.lines[booking.bench].append(sitting)
        return self._launch(sitting)

    async def hand_over(self, booking: Booking) -> None:
        """Pauses that evaluation's sitting, and gives its place in the queue to a new one."""
        sitting = self.sittings[booking.evaluation]
        is_own = sitting.booking.by.name == booking.by.name
        async with self._succeeded(sitting, booking):
            sitting.halt("another sitting begins" if is_own else "it was taken over", booking.by)
            await sitting.ended()

    @asynccontextmanager
    async def aside(
        self, id_: str, words: str, then: Callable[[Booking], Booking] | None = None
    ) -> AsyncIterator[None]:
        """Has that evaluation's sitting, if it has one, let go of it meanwhile.

        It then goes on where it was, and the journal says nothing of the gap. `then` gives
        another to follow instead. `words` are the reason of a VOID, should an ATTEMPT be in hand.
        """
        if (sitting := self.sittings.get(id_)) and sitting.control.stopping.is_set():
            await sitting.ended()
        if not (sitting := self.sittings.get(id_)):
            yield
            return
        async with self._succeeded(sitting, sitting.booking) as successor:
            sitting.step_aside(words)
            await sitting.ended()
            if sitting.has_begun:
                successor.booking = replace(sitting.booking, beginning=Beginning.CONTINUED)
            yield
            if then:
                successor.booking = then(successor.booking)

    @asynccontextmanager
    async def _succeeded(
        self, sitting: ServedSitting, booking: Booking
    ) -> AsyncIterator[ServedSitting]:
        """Keeps the next place in the queue for a successor, which is launched at the end."""
        successor = ServedSitting(booking, sitting.feed)
        successor.lost = sitting.lost
        self.lines[booking.bench].insert(self.position(sitting) + 1, successor)
        try:
            yield successor
            await self._record(successor.booking)
        finally:
            self._launch(successor)

    def see_through(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Starts work that goes on though its caller leaves. A server that stops waits for it."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def recover(self) -> None:
        """Books again what was booked before a restart. What needs a person stays paused."""
        for id_, where, body in await asyncio.to_thread(server_state.booked, self._store):
            server, _, name = where.partition(" ")
            if server != self._config.server:
                continue
            bench, kept = self._config.benches.get(name), json.decode(body, type=_Kept)
            if bench and not bench.attended and not kept.explores:
                present = None if kept.present is None else tuple(kept.present)
                options = SittingOptions(present, kept.practice, kept.attacker)
                await self.book(Booking(id_, name, kept.by, options, Beginning.AUTOMATIC))
                continue
            await asyncio.to_thread(server_state.cancel, self._store, id_)
            if lost := " and ".join(f"{each.by}'s {each.what}" for each in kept.waiting):
                what = f"the server went down while {lost} waited"
                self.feeds[id_].problem = f"{what}. Repeat what the log does not have"

    async def record_waiting(self, id_: str) -> None:
        """Puts on disk which changes wait for an ATTEMPT, so that a kill is told of."""
        if sitting := self.sittings.get(id_):
            body = self._body(sitting.booking)
            with suppress(CannotWork):
                await asyncio.to_thread(server_state.rebook, self._store, id_, body)

    async def expire_leases(self) -> None:
        """Keeps pausing each sitting that nobody answers while its bench is wanted."""
        minutes = self._config.file.lease_minutes
        while True:
            await asyncio.sleep(min(LOOK_EVERY_S, 60 * minutes))
            for holder, *others in filter(None, self.lines.values()):
                since = holder.presenter.waiting_since if holder.presenter else None
                is_wanted = any(each.feed is not holder.feed for each in others)
                if is_wanted and since and monotonic() - since > 60 * minutes:
                    holder.halt(f"nobody answered for {minutes:g} min, and the bench is wanted")

    async def close(self) -> None:
        """Pauses every sitting. The bookings stay, for the next start."""
        self.is_closing = True
        for feed in self.feeds.values():
            feed.changed()
        while self._tasks:
            for sitting in [each for line in self.lines.values() for each in line]:
                sitting.halt("the server was stopped")
            await asyncio.wait(self._tasks)

    async def _record(self, booking: Booking) -> None:
        where, body = f"{self._config.server} {booking.bench}", self._body(booking)
        await asyncio.to_thread(server_state.book, self._store, booking.evaluation, where, body)

    def _body(self, booking: Booking) -> bytes:
        options, waiting = booking.options, self.feeds[booking.evaluation].waiting
        kept = _Kept(booking.by, options.present, options.practice, options.attacker, waiting)
        return json.encode(kept._replace(explores=bool(options.explore)))

    def _launch(self, sitting: ServedSitting) -> ServedSitting:
        self.sittings[sitting.booking.evaluation] = sitting
        if self.is_closing:
            sitting.halt("the server was stopped")
        sitting.feed.problem = None
        sitting.feed.changed()
        self.see_through(self._serve(sitting))
        return sitting

    async def _serve(self, sitting: ServedSitting) -> None:
        id_, feed, stopping = sitting.booking.evaluation, sitting.feed, sitting.control.stopping
        line = self.lines[sitting.booking.bench]
        try:
            await feed.signal.until(lambda: line[0] is sitting or stopping.is_set())
            if sitting.is_to_run:
                await sitting.sit(self._evaluations, self._config, self._hide)
        except BiorigError as failure:
            log.warning("evaluation %r stopped: %s", id_, failure)
            sitting.failure, feed.problem = failure, str(failure)
        except Exception as failure:
            log.exception("evaluation %r stopped", id_)
            sitting.failure, feed.problem = failure, "a fault in biorig; see the server's log"
        has_successor = any(each.feed is feed and each is not sitting for each in line)
        if not (has_successor or self.is_closing):
            with suppress(CannotWork):
                await asyncio.to_thread(server_state.cancel, self._store, id_)
        line.remove(sitting)
        if successor := next((each for each in line if each.feed is feed), None):
            self.sittings[id_] = successor  # so that nobody takes the gap for its end
        else:
            del self.sittings[id_]
        sitting.has_ended = True
        for each in (sitting, *line):
            each.feed.changed()
