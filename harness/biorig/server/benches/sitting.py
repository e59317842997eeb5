"""One sitting of an evaluation on a named bench, from its journal and vault alone."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic

from biorig.lab.core.consents import come_due
from biorig.lab.core.loader import Loaded, holding
from biorig.lab.core.reasons import Why
from biorig.lab.core.status import journal_of
from biorig.lab.run.connect import connect, open_for, refuse_another_bench
from biorig.lab.run.sitting import Listener, drive
from biorig.lab.setup.frozen import refuse_changes, technology_changes
from biorig.method import events
from biorig.method.status import Status
from biorig.method.vocabulary import Cause, State
from biorig.plugin import Progress
from biorig.plugin.prompt_text import Pace
from biorig.runner.bench.bench import Bench
from biorig.runner.control import Control
from biorig.runner.options import Visit
from biorig.runner.technology.setup import TechnologySetup
from biorig.server.benches.config import Config
from biorig.server.benches.feed import Feed
from biorig.server.benches.screen import ScreenPresenter
from biorig.store.store import Store

# With 32 benches, renewing their status and reading their inbox took a quarter of the time.
UNATTENDED_SLACK = 3


@dataclass(frozen=True)
class Booking:
    evaluation: str
    bench: str
    visit: Visit


class ServedSitting:
    def __init__(self, booking: Booking, feed: Feed) -> None:
        self.booking = booking
        self.feed = feed
        self.control = Control()
        self.record: Loaded | None = None  # while it holds the evaluation's claim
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
    ) -> tuple[Loaded, Bench, Visit]:
        id_, name = self.booking.evaluation, self.booking.bench
        wiring = config.wire(name)
        # A server's own line is not enough: it may have been started twice.
        claim.enter_context(store.claim(f"the bench {name} of server {config.server}"))
        record = claim.enter_context(holding(journal_of(store, id_)))
        refuse_another_bench(place := Path(f"bench {name}"), wiring, record)
        bench = Bench(wiring.adapter, self.control, wiring.witness)
        technology_setup = TechnologySetup()
        if not record.evaluation.has_ended:  # removals must not depend on a corpus
            technology_setup = config.technology_setup(name, record.evaluation.profile)
            refuse_changes(
                place, id_, list(technology_changes(record.evaluation, technology_setup))
            )
        connect(stack, bench, wiring, store.simulator_memory(id_))
        return record, bench, replace(self.booking.visit, technology_setup=technology_setup)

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
