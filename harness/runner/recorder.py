"""Keeps the state and the journal in step, and tells nobody of a result before it is on disk."""

from collections.abc import Callable
from datetime import UTC, datetime
from time import monotonic

from harness.method.evaluation import Evaluation
from harness.method.events import Attempt, Event
from harness.method.product import judge
from harness.method.status import Status
from harness.store.journal import Journal

# At full speed the cached status is renewed this often, or so that it takes 2% of the time.
SUMMARY_EVERY_S = 0.2
SUMMARY_SHARE = 0.02


def now() -> datetime:
    return datetime.now(UTC)


class Recorder:
    def __init__(
        self,
        evaluation: Evaluation,
        journal: Journal,
        on_attempt: Callable[[int, Attempt], None],
        on_status: Callable[[Status], None],
    ) -> None:
        self.evaluation = evaluation
        self.journal = journal
        self._on_attempt = on_attempt
        self._on_status = on_status
        self._pending: list[Event] = []
        self._summary_due = 0.0

    def note(self, event: Event) -> None:
        """The event goes to disk with the next commit."""
        self.evaluation.apply(event)
        self._pending.append(event)

    async def commit(self, *, hurried: bool = False) -> None:
        """`hurried` is for a commit that the next one follows at once, so the cache can wait."""
        if not self._pending:
            return
        events, self._pending = self._pending, []
        first = self.evaluation.seq - len(events) + 1
        status, began = None, monotonic()
        if not hurried or began >= self._summary_due:
            status = judge(self.evaluation)
            self._summary_due = began + max(SUMMARY_EVERY_S, (monotonic() - began) / SUMMARY_SHARE)
        await self.journal.append(events, status)
        for seq, event in enumerate(events, first):
            if isinstance(event, Attempt):
                self._on_attempt(seq, event)
        if status:
            self._on_status(status)
