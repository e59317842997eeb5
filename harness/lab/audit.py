"""Checking a journal's chain, and deriving its verdicts again."""

from dataclasses import dataclass

from harness.errors import UnsoundJournal
from harness.lab import DEFAULT_STORE
from harness.lab.results import journal_of
from harness.method.events import Finished
from harness.method.product import judge
from harness.method.status import Status
from harness.method.words import Verdict
from harness.store.attachments import Attachments
from harness.store.journal import Journal
from harness.store.replay import replay
from harness.store.store import Store, StoreLike


@dataclass(frozen=True)
class Audit:
    id: str
    sound: bool
    problem: str | None = None  # the first thing that differs
    events: int | None = None
    head: str | None = None  # the last event's hash, which vouches for all before it
    verdict: Verdict | None = None
    simulated: bool | None = None
    not_tested: list[str] | None = None


def verify(id_: str, store: StoreLike = DEFAULT_STORE) -> Audit:
    with Store(store) as opened:
        try:
            journal = journal_of(opened, id_)
            status = _derive_again(journal)
        except UnsoundJournal as problem:
            return Audit(id_, False, str(problem))
        assert journal.head is not None
        seq, head = journal.head.seq, journal.head.hash.hex()
        return Audit(
            journal.id, True, None, seq, head, status.verdict, status.simulated, status.not_tested
        )


def _derive_again(journal: Journal) -> Status:
    cached, _ = journal.summary()
    cache_is_true = cached is None  # one that cannot be read was never shown
    attachments = Attachments()
    for evaluation, event in replay(journal):
        attachments.expect(evaluation, event)
        if isinstance(event, Finished):
            _compare(event, judge(evaluation))
        if cached and evaluation.seq == cached.seq:
            cache_is_true = judge(evaluation) == cached
    attachments.check(journal, evaluation)
    status = judge(evaluation)
    if status != cached:
        journal.rebuild_summary(status)
    if not cache_is_true:
        raise UnsoundJournal(
            "the events are whole, but the cached status differed from them; it was rebuilt, "
            "so disregard what `biorig status` showed before"
        )
    return status


def _compare(recorded: Finished, derived: Status) -> None:
    pairs = {f"TEST {t.id}": (recorded.tests.get(t.id), t.verdict) for t in derived.tests}
    for what, (was, is_now) in (
        pairs | {"the product": (recorded.verdict, derived.verdict)}
    ).items():
        if was is not is_now:
            raise UnsoundJournal(
                f"event {derived.seq} records {was} for {what}, and the ATTEMPTs give {is_now}"
            )
