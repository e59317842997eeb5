"""Checking a journal's chain, and deriving its verdicts again."""

from collections import deque
from dataclasses import dataclass
from typing import Any

from harness.errors import UnsoundJournal
from harness.lab import DEFAULT_STORE
from harness.lab.results import journal_of
from harness.method.events import Finished, Issued
from harness.method.product import judge
from harness.method.status import Status
from harness.method.words import Verdict
from harness.report.findings import check_finished
from harness.report.keeping import kept
from harness.runner.technology.stored import stored_blocks
from harness.store.attachments import Attachments
from harness.store.chain import Head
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
    # Of a bundle
    signer: str | None = None  # the fingerprint of their key
    report: str | None = None
    authorised_by: str | None = None  # None for a draft
    checked: list[str] | None = None  # the report's files that lay beside it

    @classmethod
    def of(cls, status: Status, head: Head, **of_a_bundle: Any) -> "Audit":
        found = status.verdict, status.simulated, status.not_tested
        return cls(status.id, True, None, head.seq, head.hash.hex(), *found, **of_a_bundle)


def verify(id_: str, store: StoreLike = DEFAULT_STORE) -> Audit:
    with Store(store) as opened:
        try:
            journal = journal_of(opened, id_)
            status = _derive_again(journal)
        except UnsoundJournal as problem:
            return Audit(id_, False, str(problem))
        assert journal.head is not None
        return Audit.of(status, journal.head)


def _derive_again(journal: Journal) -> Status:
    cached, _ = journal.summary()
    cache_is_true = cached is None  # one that cannot be read was never shown
    attachments, issued = Attachments(), {}
    for evaluation, event in replay(journal):
        attachments.expect(evaluation, event)
        if isinstance(event, Finished):
            check_finished(event, judge(evaluation))
        elif isinstance(event, Issued):
            issued[evaluation.seq] = event
        if cached and evaluation.seq == cached.seq:
            cache_is_true = judge(evaluation) == cached
    attachments.check(journal, evaluation)
    for seq, each in issued.items():
        kept(journal, seq, each)
    for progress in evaluation.technology.values():
        deque(stored_blocks(journal, progress), maxlen=0)
    status = judge(evaluation)
    if status != cached:
        journal.rebuild_summary(status)
    if not cache_is_true:
        raise UnsoundJournal(
            "the events are whole, but the cached status differed from them; it was rebuilt, "
            "so disregard what `biorig status` showed before"
        )
    return status
