"""Checking a journal's chain, and deriving its verdicts again."""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from msgspec import DecodeError, Struct, json

from harness.errors import UnsoundJournal
from harness.lab import DEFAULT_STORE
from harness.lab.results import journal_of
from harness.method.events import Issued
from harness.method.product import judge
from harness.method.status import Act, OtherEvaluation, RuledPoint, Status
from harness.method.words import RULES, Verdict
from harness.report.checking import JSON
from harness.report.findings import Findings, Standing
from harness.report.keeping import kept
from harness.report.rechecking import Recheck, RuleChange, as_reported, in_words
from harness.report.unpacking import decoded
from harness.runner.technology.stored import stored_blocks
from harness.store import summaries
from harness.store.attachments import Attachments
from harness.store.chain import Head
from harness.store.journal import Journal
from harness.store.replay import replay
from harness.store.store import Store, StoreLike

_CACHE = "the cached status"


@dataclass(frozen=True)
class Audit:
    """It is sound, or has a `problem`, or is whole and has `rule_changes`."""

    id: str
    sound: bool
    problem: str | None = None  # the first thing that differs
    events: int | None = None
    head: str | None = None  # the last event's hash, which vouches for all before it
    verdict: Verdict | None = None  # by today's rules
    simulated: bool | None = None
    not_tested: list[str] | None = None
    rule_changes: list[RuleChange] = field(default_factory=list)
    # Of a bundle
    signer: str | None = None  # the fingerprint of their key
    report: str | None = None
    authorised_by: str | None = None  # None for a draft
    authorised_on_trust: bool | None = None
    checked: list[str] | None = None  # the report's files that lay beside it
    rules: int | None = None  # the number that its findings were made under
    accepted_points: list[RuledPoint] | None = None
    restorings: list[Act] | None = None
    other_evaluations: list[OtherEvaluation] | None = None  # a bundle of rules 1 does not say
    rests_on: list[str] | None = None  # those three, in sentences

    @property
    def rule_changes_in_words(self) -> list[str]:
        return in_words(self.rule_changes)

    @classmethod
    def of(
        cls, status: Status, head: Head, changes: list[RuleChange], **of_a_bundle: Any
    ) -> "Audit":
        found = status.verdict, status.simulated, status.not_tested, changes
        return cls(status.id, not changes, None, head.seq, head.hash.hex(), *found, **of_a_bundle)


class _Stamp(Struct):
    """What a cached status has, whichever version wrote it."""

    seq: int
    rules: int = 1


def verify(id_: str, store: StoreLike = DEFAULT_STORE) -> Audit:
    """Checks a journal and all that is kept with it. Later rules than ours raise CannotWork."""
    recheck = Recheck()
    with Store(store) as opened:
        try:
            journal = journal_of(opened, id_)
            status = _derive_again(journal, recheck)
        except UnsoundJournal as problem:
            return Audit(id_, False, str(problem))
        assert journal.head is not None
        return Audit.of(status, journal.head, recheck.changes)


def _derive_again(journal: Journal, recheck: Recheck) -> Status:
    (summary,) = summaries.read(journal.store, [journal.key])
    cached = summary.status
    cache_is_true = cached is None  # one that cannot be read, or is of other rules, is never shown
    earlier_seq, earlier = _of_earlier_rules(summary.stored)
    attachments = Attachments()
    for evaluation, event in replay(journal):
        attachments.expect(evaluation, event)
        recheck.follow(evaluation, event)
        if isinstance(event, Issued):
            report = kept(journal, evaluation.seq, event)[JSON]
            if recheck.rules < RULES:
                record = f"report {event.report}"
                stated = decoded(record, report, Standing).status
                recheck.findings(record, stated, as_reported(evaluation, stated, event))
        if cached and evaluation.seq == cached.seq:
            cache_is_true = judge(evaluation) == cached
        if earlier and evaluation.seq == earlier_seq and recheck.rules < RULES:
            try:
                recheck.findings(_CACHE, earlier, judge(evaluation))
            except UnsoundJournal:
                cache_is_true = False
    attachments.check(journal, evaluation)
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


def _of_earlier_rules(cache: bytes) -> tuple[int, Findings | None]:
    """Returns the seq and the findings of a cached status, if earlier rules gave it."""
    with suppress(DecodeError):
        if (stamp := json.decode(cache, type=_Stamp)).rules < RULES:
            return stamp.seq, json.decode(cache, type=Findings)
    return 0, None
