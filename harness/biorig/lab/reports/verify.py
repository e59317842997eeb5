"""Verifying a stored journal or an evidence bundle, and deriving its verdicts again."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cryptography.exceptions import UnsupportedAlgorithm
from msgspec import DecodeError, Struct, json

from biorig.errors import BadInput, UnsoundJournal
from biorig.files.formats.text import MIB, read_text
from biorig.lab.core.output import plain
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.reports.provenance import Provenance
from biorig.method.events import Issued
from biorig.method.status import Act, OtherEvaluation, RuledPoint, Status
from biorig.method.verdict.grounds import accepted_points, grounds
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import RULES, Verdict
from biorig.report.data.findings import Findings, ReportedResults
from biorig.report.evidence import signing
from biorig.report.evidence.archive import NoEvidence
from biorig.report.evidence.bundle import JSON, decoded
from biorig.report.evidence.issued import load_issue
from biorig.report.evidence.rederive import FindingsCheck, RuleChange, as_reported, in_words
from biorig.report.evidence.verify import check
from biorig.runner.technology import recount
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
    imported: bool | None = None
    not_tested: list[str] | None = None
    rule_changes: list[RuleChange] = field(default_factory=list)
    # Of a bundle
    signer: str | None = None  # the fingerprint of their key
    report: str | None = None
    authorised_by: str | None = None  # None for a draft
    authorised_on_trust: bool | None = None
    checked: list[str] | None = None  # the report's files that came with it
    rules: int | None = None  # the number that its findings were made under
    accepted_points: list[RuledPoint] | None = None
    restorings: list[Act] | None = None
    other_evaluations: list[OtherEvaluation] | None = None  # a bundle of rules 1 does not say
    rests_on: list[str] | None = None  # those three, in sentences
    enclosed: list[str] | None = None  # those of `checked` that were in the zip, and not beside it
    last_event: int | None = None  # in an issue, its authorisation, which follows `events`
    last_hash: str | None = None
    is_evidence: bool = True  # else the `problem` is that there was nothing to check
    # From a server
    provenance: Provenance | None = None
    came_alone: bool = False  # one file of an issue, which was checked with the lab's own bundle

    @property
    def rule_changes_in_words(self) -> list[str]:
        return in_words(self.rule_changes)

    @classmethod
    def of(
        cls, status: Status, head: Head, changes: list[RuleChange], **of_a_bundle: Any
    ) -> "Audit":
        found = status.verdict, status.simulated, status.imported, status.not_tested, changes
        return cls(status.id, not changes, None, head.seq, head.hash.hex(), *found, **of_a_bundle)

    @classmethod
    def of_problem(cls, name: str, problem: UnsoundJournal) -> "Audit":
        is_evidence = not isinstance(problem, NoEvidence)
        return cls(name, False, _printable(str(problem)), is_evidence=is_evidence)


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
    for test, progress in evaluation.technology.items():
        recount.check(journal, evaluation, progress, recheck.counted_under.get(test, RULES))
    status = judge(evaluation)
    if status != cached:
        journal.rebuild_summary(status)
    if not cache_is_true:
        raise UnsoundJournal(
            "the events are whole, but the cached status differed from them; it was rebuilt, "
            "so disregard the status that was shown before"
        )
    return status


def _of_earlier_rules(cache: bytes) -> tuple[int, Findings | None]:
    """Returns the seq and the findings of a cached status, if earlier rules gave it."""
    with suppress(DecodeError):
        if (stamp := json.decode(cache, type=_Stamp)).rules < RULES:
            return stamp.seq, json.decode(cache, type=Findings)
    return 0, None


def verify_bundle(file: str | Path, key: str | Path | None = None) -> Audit:
    """Checks a bundle, or a zip that holds one. `key` is a fingerprint, or a public key's file."""
    try:
        found = check(Path(file), None if key is None else _fingerprint(key))
    except UnsoundJournal as problem:
        return Audit.of_problem(str(file), problem)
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
        enclosed=found.enclosed,
        last_event=found.last.seq,
        last_hash=found.last.hash.hex(),
    )


def _printable(text: str) -> str:
    """Returns a stranger's text with nothing in it that could steer a terminal."""
    return "".join(c if plain(c) == c else ascii(c)[1:-1] for c in text[:MAX_SHOWN])


def as_fingerprint(text: str) -> str:
    """Returns a fingerprint that was typed in any case, perhaps in groups, or raises BadInput."""
    if not re.fullmatch("[0-9a-f]{64}", digits := re.sub(r"[\s:-]", "", text.lower())):
        raise BadInput("give all 64 digits, each of them 0 to 9 or A to F", field="fingerprint")
    return digits


def _fingerprint(key: str | Path) -> str:
    with suppress(BadInput):
        return as_fingerprint(str(key))
    if not Path(key).is_file():
        raise BadInput("give the 64 digits of a fingerprint, or a public key's file", field="key")
    try:
        return signing.fingerprint(signing.from_pem(read_text(Path(key), MIB).encode()))
    except (ValueError, UnsupportedAlgorithm):
        raise BadInput(f"{key}: no Ed25519 public key; `biorig signing-key` prints one") from None
