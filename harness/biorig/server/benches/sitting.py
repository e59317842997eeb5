"""One sitting of an evaluation on a named bench, from its journal and vault alone."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from biorig.lab.core.loaded import Loaded
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import Evaluations
from biorig.lab.read.crew import come_due
from biorig.lab.run.connect import connect, refuse_another_bench
from biorig.lab.run.sitting import sit
from biorig.lab.setup.additions import refuse_changes, technology_changes
from biorig.method import events
from biorig.method.events import Actor
from biorig.method.status import Status
from biorig.method.vocabulary import Cause
from biorig.plugin import Progress
from biorig.plugin.prompt_text import Pace
from biorig.runner.bench import Bench
from biorig.runner.control import Control, SittingOptions
from biorig.runner.technology.setup import TechnologySetup
from biorig.server.benches.config import Config
from biorig.server.benches.feed import Feed
from biorig.server.benches.screen import ScreenPresenter

# With 32 benches, renewing their status and reading their inbox took a quarter of the time.
UNATTENDED_SLACK = 3


@dataclass(frozen=True)
class Booking:
    """A sitting that was asked for: of which evaluation, at which bench, and by whom."""

    evaluation: str
    bench: str
    by: Actor
    options: SittingOptions  # with pseudonyms


class ServedSitting:
    """A booked sitting, from its place in the queue to its end."""

    def __init__(self, booking: Booking, feed: Feed) -> None:
        self.booking = booking
        self.feed = feed
        self.control = Control()
        self.loaded: Loaded | None = None  # while it holds the evaluation's claim
        self.presenter: ScreenPresenter | None = None  # on an attended bench
        self.has_begun = False  # its `started` event is on disk
        self.has_ended = False
        self.failure: Exception | None = None
        self.seconds_left: float | None = None
        self.last_attempt: tuple[int, events.Attempt] | None = None  # the newest on disk
        self._pace = Pace()

    def is_in_mid_step(self) -> bool:
        """Whether it may be waiting for its tester at a point where it takes only rulings."""
        prompt = self.presenter.screen.prompt if self.presenter else None
        return bool(self.presenter) and not (prompt and prompt.kind in ("ready", "measure"))

    def is_clearing_up(self) -> bool:
        """Whether its evaluation has ended, and it waits for the references to be removed."""
        return bool(self.presenter and self.loaded and self.loaded.evaluation.has_ended)

    def halt(self, words: str, by: Actor | None = None) -> None:
        """Pauses it for a reason of the program's own."""
        self.control.halt(words, by)
        self._let_it_stop()

    def pause(self, why: Why) -> None:
        """Pauses it at a person's wish."""
        cause = why.cause_or(Cause.OTHER) if why.cause else None
        self.control.pause(why.reason, by=why.actor, cause=cause)
        self._let_it_stop()

    async def ended(self) -> None:
        """Returns once its pause is on disk, and its bench is closed."""
        await self.feed.signal.until(lambda: self.has_ended)

    def _let_it_stop(self) -> None:
        if self.presenter:
            self.presenter.dismiss(self.control.reason)
        self.feed.changed()

    async def sit(self, evaluations: Evaluations, config: Config) -> None:
        """Runs it to its end. Whatever may block, such as the fold, is done on a thread."""
        async with AsyncExitStack() as stack:
            claims, by = ExitStack(), self.booking.by
            stack.push_async_callback(asyncio.to_thread, claims.close)
            stack.callback(self._let_go)
            loaded, bench, technology_setup = await asyncio.to_thread(
                self._prepare, stack, claims, evaluations, config
            )
            self.loaded, recorder = loaded, loaded.recorder
            if isinstance(bench.presenter, ScreenPresenter):
                self.presenter = bench.presenter
                self.presenter.on_change = self.feed.changed
            recorder.on_commit = self._committed
            recorder.slack = 1 if self.presenter else UNATTENDED_SLACK
            for consented in come_due(loaded.evaluation.roster, loaded.who, by):
                recorder.note(consented)
            await recorder.commit()
            if not self.control.stopping.is_set():
                await sit(loaded, bench, by, self.booking.options, technology_setup)

    def _prepare(
        self, stack: AsyncExitStack, claims: ExitStack, evaluations: Evaluations, config: Config
    ) -> tuple[Loaded, Bench, TechnologySetup]:
        """Takes the claims, folds the journal and connects the bench."""
        store = evaluations.store
        id_, name = self.booking.evaluation, self.booking.bench
        wiring = config.wire(name)
        # A server's own line is not enough: it may have been started twice.
        claims.enter_context(store.claim(f"the bench {name} of server {config.server}"))
        loaded = claims.enter_context(evaluations[id_].claimed())
        refuse_another_bench(place := Path(f"bench {name}"), wiring, loaded)
        bench = Bench(wiring.adapter, self.control, wiring.witness)
        technology_setup = TechnologySetup()
        if not loaded.evaluation.has_ended:  # removals must not depend on a corpus
            technology_setup = config.technology_setup(name, loaded.evaluation.profile)
            refuse_changes(
                place, id_, list(technology_changes(loaded.evaluation, technology_setup))
            )
        connect(stack, bench, wiring, store.simulator_memory(id_))
        return loaded, bench, technology_setup

    def _let_go(self) -> None:
        self.loaded = None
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
