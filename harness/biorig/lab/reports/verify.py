"""Verifying a stored journal or an evidence bundle, and deriving its verdicts again."""

import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cryptography.exceptions import UnsupportedAlgorithm
from msgspec import DecodeError, Struct, json

from biorig.errors import BadInput, UnsoundJournal
from biorig.files.formats.text import MIB, read_text
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.events import Issued
from biorig.method.status import Act, OtherEvaluation, RuledPoint, Status
from biorig.method.verdict.grounds import accepted_points, grounds
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import RULES, Verdict
from biorig.report.data.findings import Findings, ReportedResults
from biorig.report.evidence import signing
from biorig.report.evidence.bundle import decoded
from biorig.report.evidence.issued import load_issue
from biorig.report.evidence.rederive import FindingsCheck, RuleChange, as_reported, in_words
from biorig.report.evidence.verify import JSON, check
from biorig.runner.technology.score_blocks import stored_blocks
from biorig.store.db.chain import Head
from biorig.store.journal import summaries
from biorig.store.journal.attachments import Attachments
from biorig.store.journal.journal import Journal
from biorig.store.journal.replay import replay

_CACHE = "the cached status"

MAX_SHOWN = 1_000  # characters


@dataclass(frozen=True)
class Audit:
    """What a verification found: a record is sound, has a `problem`, or has `rule_changes`."""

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


def verify(stored: StoredEvaluation) -> Audit:
    """Checks a journal and all that is kept with it. Later rules than ours raise CannotWork."""
    recheck = FindingsCheck()
    journal = stored.new_journal()
    try:
        status = _derive_again(journal, recheck)
    except UnsoundJournal as problem:
        return Audit(stored.id, False, str(problem))
    assert journal.head is not None
    return Audit.of(status, journal.head, recheck.changes)


def _derive_again(journal: Journal, recheck: FindingsCheck) -> Status:
    (summary,) = summaries.read(journal.store, [journal.key])
    cached = summary.status
    cache_is_true = cached is None  # one that cannot be read, or is of other rules, is never shown
    earlier_seq, earlier = _of_earlier_rules(summary.stored)
    attachments = Attachments()
    for evaluation, event in replay(journal):
        attachments.expect(evaluation, event)
        recheck.follow(evaluation, event)
        if isinstance(event, Issued):
            report = load_issue(journal, evaluation.seq, event)[JSON]
            if recheck.rules < RULES:
                record = f"report {event.report}"
                stated = decoded(record, report, ReportedResults).status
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


def verify_bundle(file: str | Path, key: str | Path | None = None) -> Audit:
    """Checks an evidence bundle. `key` is the signer's fingerprint, or their public key's file."""
    try:
        found = check(Path(file), None if key is None else _fingerprint(key))
    except UnsoundJournal as problem:
        return Audit(str(file), False, _printable(str(problem)))
    status, signed = found.status, found.status.authorised_by
    return Audit.of(
        replace(status, id=_printable(status.id)),
        found.head,
        found.changes,
        signer=found.signer,
        report=_printable(found.report),
        authorised_by=signed and _printable(signed.name),
        authorised_on_trust=signed and signed.on_trust,
        checked=found.files,
        rules=found.rules,
        accepted_points=accepted_points(status),
        restorings=status.restorings,
        other_evaluations=status.other_evaluations if found.rules > 1 else None,
        rests_on=grounds(status),
    )


def _printable(text: str) -> str:
    """Returns a stranger's text with nothing in it that could steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:MAX_SHOWN])


def _fingerprint(key: str | Path) -> str:
    if re.fullmatch("[0-9a-f]{64}", digits := re.sub(r"[\s:]", "", str(key).lower())):
        return digits
    if not Path(key).is_file():
        raise BadInput("give the 64 digits of a fingerprint, or a public key's file", field="key")
    try:
        return signing.fingerprint(signing.from_pem(read_text(Path(key), MIB).encode()))
    except (ValueError, UnsupportedAlgorithm):
        raise BadInput(f"{key}: no Ed25519 public key; `biorig signing-key` prints one") from None
