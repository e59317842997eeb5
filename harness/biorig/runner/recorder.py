"""Keeps the state and the journal in step, and tells nobody of a result before it is on disk."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from time import monotonic
from typing import TypeVar

from msgspec.structs import replace

from biorig.errors import CannotWork
from biorig.method.events import Attempt, Event, Kept
from biorig.method.fold.apply import apply
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import Status
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import Outcome
from biorig.store import vault
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Notebook
from biorig.store.journal.pieces import sweeping

# At full speed the cached status is renewed this often, or so that it takes 2% of the time.
SUMMARY_EVERY_S = 0.2
SUMMARY_SHARE = 0.02

INTERRUPTED = "the program was interrupted"

EventT = TypeVar("EventT", bound=Event)


def now() -> datetime:
    return datetime.now(UTC)


@contextmanager
def _put_off_on_failure() -> Iterator[None]:
    """Lets a sweep fail: what came before it is on disk, and nobody can read what it leaves."""
    try:
        yield
    except CannotWork as failure:
        logging.getLogger(__name__).warning(
            "A deleted sample takes up space until the evaluation's next change: %s.", failure
        )


class Recorder:
    """Applies each event to the state, and commits it to the journal."""

    def __init__(
        self, evaluation: EvaluationState, journal: Journal, notebook: Notebook | None = None
    ) -> None:
        self.evaluation = evaluation
        self.journal = journal
        self.notebook = notebook or Notebook()
        self.on_attempt: Callable[[int, Attempt], None] = lambda seq, attempt: None
        self.on_status: Callable[[Status], None] = lambda status: None
        # The first one's seq, the events, and the status if it was renewed.
        self.on_commit: Callable[[int, Sequence[Event], Status | None], None] = lambda *_: None
        self.slack = 1.0  # stretches the time between chores, where many runs share a process
        self.must_sweep = evaluation.large_samples.were_given  # a kill may have left pieces
        self._pending: list[Event] = []
        self._discarded = len(evaluation.reviews.samples.released)
        self._summary_due = 0.0
        self._turn = asyncio.Lock()  # a ruling may come while an ATTEMPT writes

    def note(self, event: EventT, apply: Callable[[EvaluationState, EventT], None] = apply) -> None:
        """Applies an event. It goes to disk with the next commit, and so does its note."""
        apply(self.evaluation, event)
        journal, seq = self.journal, self.evaluation.seq
        journal.attach(*self.notebook.keeping(journal.store.key, journal.key, seq, event))
        self._pending.append(event)

    def void_interrupted(self) -> None:
        """Ends what a dead process began. An undecided ATTEMPT counts as asked: nobody knows."""
        for seq, kind in [*self.evaluation.large_samples.under_way]:
            self.note(Kept(now(), seq, kind, None, failure=INTERRUPTED))
        if decided := self.evaluation.decided:
            self.note(replace(decided, at=now()))
        elif intent := self.evaluation.intent:
            void = Attempt(now(), intent.place, Outcome.VOID, intent.at, 0.0, interrupted=True)
            whose = {"artefact": intent.artefact, "attacker": intent.attacker}
            self.note(replace(void, reason=INTERRUPTED, **whose))

    async def commit(self, *, hurried: bool = False) -> None:
        """Writes what is pending. `hurried` lets the summary wait, where another commit follows."""
        async with self._turn:
            if self._pending or self.journal.has_attached:
                await self._commit(hurried)

    def commit_blocking(self, *, sweeps: bool = True) -> None:
        """Writes what is pending, outside a sitting. It must not be called on an event loop."""
        events = self._take_pending()
        if events or self.journal.has_attached:
            self.journal.append_blocking(events, judge(self.evaluation))
        if sweeps:
            self.sweep_blocking()

    def sweep_blocking(self) -> None:
        """Does what `sweep` does, outside a sitting."""
        if self.evaluation.large_samples.were_given:
            with _put_off_on_failure():
                for commit in sweeping(self.journal):
                    self.journal.store.writer.commit_blocking(commit)

    async def sweep(self) -> None:
        """Deletes the pieces of large samples that were released, or never finished."""
        self.must_sweep, commits = False, sweeping(self.journal)
        with _put_off_on_failure():
            while commit := await asyncio.to_thread(next, commits, None):
                await self.journal.store.writer.commit(commit)

    def _take_pending(self) -> list[Event]:
        """Returns the events to commit, and attaches the deletion of the samples they release."""
        samples, journal = self.evaluation.reviews.samples, self.journal
        if len(samples.released) > self._discarded:
            names = map(str, samples.released_after(self._discarded))
            journal.attach(vault.discarding_sample(journal.key, vault.FOR_REVIEW, *names))
            self._discarded = len(samples.released)
            self.must_sweep |= self.evaluation.large_samples.were_given
        events, self._pending = self._pending, []
        return events

    async def _commit(self, hurried: bool) -> None:
        events = self._take_pending()
        first = self.evaluation.seq - len(events) + 1
        status, began = None, monotonic()
        if not hurried or began >= self._summary_due:
            status = judge(self.evaluation)
            cost_s = monotonic() - began
            self._summary_due = began + max(SUMMARY_EVERY_S * self.slack, cost_s / SUMMARY_SHARE)
        await self.journal.append(events, status)
        self.on_commit(first, events, status)
        for seq, event in enumerate(events, first):
            if isinstance(event, Attempt):
                self.on_attempt(seq, event)
        if status:
            self.on_status(status)
