"""One sitting of an evaluation on a named bench, from its journal and vault alone."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic

from harness.lab.connecting import connect, open_for, refuse_another_bench
from harness.lab.consents import come_due
from harness.lab.freezing import refuse_changes, workshop_changes
from harness.lab.holding import Record, holding
from harness.lab.reasons import Why
from harness.lab.results import journal_of
from harness.lab.running import Listener, drive
from harness.lab.server.config import Config
from harness.lab.server.feed import Feed
from harness.method import events
from harness.method.status import Status
from harness.method.words import Cause, State
from harness.ports import Progress
from harness.ports.wording import Pace
from harness.runner.bench import Bench
from harness.runner.control import Control
from harness.runner.screen import ScreenPresenter
from harness.runner.technology.workshop import Workshop
from harness.runner.visit import Visit
from harness.store.store import Store

# With 32 benches, renewing their status and reading their inbox took a quarter of the time.
UNATTENDED_SLACK = 3


@dataclass(frozen=True)
class Booking:
    evaluation: str
    bench: str
    visit: Visit


class Sitting:
    def __init__(self, booking: Booking, feed: Feed) -> None:
        self.booking = booking
        self.feed = feed
        self.control = Control()
        self.record: Record | None = None  # while it holds the evaluation's claim
        self.presenter: ScreenPresenter | None = None  # on an attended bench
        self.has_begun = False  # its `started` event is on disk
        self.has_ended = False
        self.failure: Exception | None = None
        self.seconds_left: float | None = None
        self.last_attempt: tuple[int, events.Attempt] | None = None  # the newest on disk
        self._pace = Pace()

    def is_in_mid_step(self) -> bool:
        """It may be waiting for its tester at a point where it can take only rulings."""
        prompt = self.presenter.screen.prompt if self.presenter else None
        return bool(self.presenter) and not (prompt and prompt.kind in ("ready", "measure"))

    def is_clearing_up(self) -> bool:
        """Its evaluation has ended, and it waits for somebody to remove the references."""
        return bool(self.presenter and self.record and self.record.evaluation.has_ended)

    def halt(self, words: str, by: events.Actor | None = None) -> None:
        """Pauses it for a reason of the program's own."""
        self.control.halt(words, by)
        self._let_it_stop()

    def pause(self, why: Why) -> None:
        """Pauses it at a person's wish."""
        self.control.pause(why.note, why.actor, why.cause_or(Cause.OTHER) if why.cause else None)
        self._let_it_stop()

    async def ended(self) -> None:
        """Returns once its pause is on disk, and its bench is closed."""
        await self.feed.bell.until(lambda: self.has_ended)

    def _let_it_stop(self) -> None:
        if self.presenter:
            self.presenter.dismiss(self.control.reason)
        self.feed.changed()

    async def sit(self, store: Store, config: Config) -> None:
        """Whatever may block, such as the fold, is done on a thread."""
        async with AsyncExitStack() as stack:
            claim = ExitStack()
            stack.push_async_callback(asyncio.to_thread, claim.close)
            stack.callback(self._let_go)
            record, bench, visit = await asyncio.to_thread(self._take, stack, claim, store, config)
            self.record, evaluation = record, record.evaluation
            if isinstance(bench.presenter, ScreenPresenter):
                self.presenter = bench.presenter
                self.presenter.on_change = self.feed.changed
            recorder = record.recorder()
            recorder.on_commit = self._committed
            recorder.slack = 1 if self.presenter else UNATTENDED_SLACK
            for consented in come_due(evaluation.roster, record.who, visit.by):
                recorder.note(consented)
            await recorder.commit()
            if self.control.stopping.is_set():
                return
            if evaluation.state is State.READY:
                await open_for(evaluation, bench)
            await drive(record, recorder, bench, visit, Listener())

    def _take(
        self, stack: AsyncExitStack, claim: ExitStack, store: Store, config: Config
    ) -> tuple[Record, Bench, Visit]:
        id_, name = self.booking.evaluation, self.booking.bench
        wiring = config.wire(name)
        # A server's own line is not enough: it may have been started twice.
        claim.enter_context(store.claim(f"the bench {name} of server {config.server}"))
        record = claim.enter_context(holding(journal_of(store, id_)))
        refuse_another_bench(place := Path(f"bench {name}"), wiring, record)
        bench = Bench(wiring.adapter, self.control, wiring.witness)
        workshop = Workshop()
        if not record.evaluation.has_ended:  # removals must not depend on a corpus
            workshop = config.workshop(name, record.evaluation.profile)
            refuse_changes(place, id_, list(workshop_changes(record.evaluation, workshop)))
        connect(stack, bench, wiring, store.simulator_memory(id_))
        return record, bench, replace(self.booking.visit, workshop=workshop)

    def _let_go(self) -> None:
        self.record = None
        self.feed.let_go()

    def _committed(self, first: int, new: Sequence[events.Event], status: Status | None) -> None:
        for seq, event in enumerate(new, first):
            if isinstance(event, events.Attempt):
                self.last_attempt = seq, event
                if self.presenter:
                    self.presenter.last_seq = seq
            elif isinstance(event, events.Started):
                self.has_begun = True
            elif isinstance(event, events.Withdrawn) and self.presenter:
                self.presenter.withdrawn(event.seq)
        if status:
            progress = Progress(status.trials_done, status.trials_planned)
            self.seconds_left = self._pace.seconds_left(progress, monotonic())
        self.feed.committed(first, new, status)
