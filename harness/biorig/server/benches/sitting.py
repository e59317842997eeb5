"""One sitting of an evaluation on a named bench, from its journal and vault alone."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic

from biorig.lab.core.groups import grouping
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import Evaluations
from biorig.lab.read.crew import come_due
from biorig.lab.run.connect import connect, refuse_another_bench
from biorig.lab.run.sitting import sit
from biorig.lab.setup.additions import refuse_changes, technology_changes
from biorig.method import events
from biorig.method.events import Actor, Place
from biorig.method.status import Status
from biorig.method.vocabulary import Cause, Consent, State
from biorig.plugin import Progress
from biorig.plugin.prompt_text import Pace
from biorig.runner.bench import Bench, LostReferences
from biorig.runner.control import Beginning, Control, SittingOptions
from biorig.runner.technology.setup import TechnologySetup
from biorig.server.benches.awaited_sample import AwaitedSample
from biorig.server.benches.config import Config
from biorig.server.benches.feed import Feed
from biorig.server.benches.screen import ScreenPresenter
from biorig.server.paths import PathHider

# With 32 benches, renewing their status and reading their inbox took a quarter of the time.
UNATTENDED_SLACK = 3


@dataclass(frozen=True)
class Booking:
    """A sitting that was asked for: of which evaluation, at which bench, and by whom."""

    evaluation: str
    bench: str
    by: Actor
    options: SittingOptions  # with pseudonyms
    beginning: Beginning = Beginning.ASKED


class ServedSitting:
    """A booked sitting, from its place in the queue to its end."""

    def __init__(self, booking: Booking, feed: Feed) -> None:
        self.booking = booking
        self.feed = feed
        self.control = Control()
        self.control.do_changes_wait = lambda: bool(feed.waiting)
        self.lost = LostReferences()  # a sitting that follows it at once takes these over
        self.loaded: Loaded | None = None  # while it holds the evaluation's claim
        self.presenter: ScreenPresenter | None = None  # on an attended bench
        self.has_begun = False  # its `started` event is on disk
        self.has_ended = False
        self.failure: Exception | None = None
        self.seconds_left: float | None = None
        self.last_attempt: tuple[int, events.Attempt] | None = None  # the newest on disk
        self.awaited: AwaitedSample | None = None  # that came with tooling's last outcome
        self._pace = Pace()

    @property
    def in_hand(self) -> Place | None:
        """Where an ATTEMPT has begun and not ended."""
        intent = self.loaded.evaluation.intent if self.loaded else None
        return intent.place if intent else None

    @property
    def is_sealing(self) -> bool:
        """Whether the last ATTEMPT's large sample is yet to be stored."""
        return bool(self.loaded and self.loaded.evaluation.large_samples.under_way)

    def awaited_for(self, seq: int) -> AwaitedSample | None:
        """Returns the sample of that ATTEMPT, if the sitting waits for tooling to upload it."""
        is_due = self.loaded and self.loaded.evaluation.large_samples.is_under_way(seq)
        return self.awaited if is_due and self.awaited and self.awaited.is_wanted else None

    @property
    def is_at_stake(self) -> bool:
        """Whether a stop would void an ATTEMPT that waits for a person."""
        return bool(self.presenter and self.in_hand)

    @property
    def is_to_run(self) -> bool:
        """False if it was stopped before it began. One that continues has a pause to record."""
        return not self.control.stopping.is_set() or self.booking.beginning is Beginning.CONTINUED

    def is_as_asked(self, by: Actor, options: SittingOptions) -> bool:
        """Whether a start by that tester, with those options, would change nothing."""
        booked = replace(self.booking.options, forget_lost=False)  # which holds only for then
        return (self.booking.by, booked) == (by, options) and not self.control.stopping.is_set()

    def is_left_out_by(self, event: events.Amendment) -> bool:
        """Whether that amendment leaves out the ATTEMPT in hand, so that nobody is to make it."""
        if not (self.loaded and (place := self.in_hand)):
            return False
        match event:
            case events.Skipped(test=test, setting=setting, subjects=subjects):
                is_here = test in (None, place.test) and setting in (None, place.setting)
                return is_here and (not subjects or place.subject in subjects)
            case events.Consented(consent=Consent.WITHDRAWN):
                return event.person == self.loaded.evaluation.roster.person[place.subject]
            case events.Withdrawn(attempt=enrolment) if enrolment.reference:
                return enrolment.place.subject == (place.claim or place.subject)
        return False

    def is_in_mid_step(self) -> bool:
        """Whether it is at work on an ATTEMPT or a removal, and so takes only rulings."""
        if not self.loaded:
            return False
        evaluation = self.loaded.evaluation
        is_removing = evaluation.has_ended or (self.presenter and evaluation.enrolments.strays)
        return bool(evaluation.intent or is_removing or self.is_sealing)

    def halt(self, words: str, by: Actor | None = None) -> None:
        """Pauses it for a reason in the program's own words. Without `by`, nobody asked."""
        self.control.halt(words, by)
        self._let_it_stop()

    def step_aside(self, words: str) -> None:
        """Lets go of the evaluation for a change, and records no pause."""
        self.control.step_aside(words)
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

    async def sit(self, evaluations: Evaluations, config: Config, hide: PathHider) -> None:
        """Runs it to its end. Whatever may block, such as the fold, is done on a thread."""
        async with AsyncExitStack() as stack:
            claims, by = ExitStack(), self.booking.by
            stack.push_async_callback(asyncio.to_thread, claims.close)
            stack.callback(self._let_go)
            loaded, bench, technology_setup = await asyncio.to_thread(
                self._prepare, stack, claims, evaluations, config
            )
            self.loaded, recorder = loaded, loaded.recorder
            bench.lost, bench.for_the_journal = self.lost, hide.logging_the_whole
            if isinstance(bench.presenter, ScreenPresenter):
                self.presenter = bench.presenter
                self.presenter.on_change = self.feed.changed
            recorder.on_commit = self._committed
            recorder.slack = 1 if self.presenter else UNATTENDED_SLACK
            beginning = self._beginning(loaded)
            if beginning is Beginning.ASKED:  # these are in the tester's name
                for consented in come_due(loaded.evaluation.roster, loaded.who, by):
                    recorder.note(consented)
                for grouped in grouping(loaded.evaluation, loaded.who, by):
                    recorder.note(grouped)
            await recorder.commit()
            if beginning is Beginning.CONTINUED and loaded.evaluation.state is not State.PAUSED:
                self.has_begun = True
            if self.has_begun or not self.control.stopping.is_set():
                options = self.booking.options
                await sit(loaded, bench, by, options, technology_setup, beginning=beginning)

    def _beginning(self, loaded: Loaded) -> Beginning:
        """Returns how it comes about. One that a restart found still queued is its tester's own."""
        booking, evaluation = self.booking, loaded.evaluation
        is_resumed = booking.beginning is Beginning.AUTOMATIC and booking.options.present != ()
        has_sat = evaluation.last_tester == booking.by.act()
        return Beginning.ASKED if is_resumed and not has_sat else booking.beginning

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
        if self.awaited:
            self.awaited.close()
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
