"""Verifies a bundle with no store. UnsoundJournal names the first thing that differs."""

import re
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from msgspec import Struct, convert, to_builtins

from biorig.errors import UnsoundJournal
from biorig.files.formats.text import read_bytes
from biorig.method.events import Event, Issued, words_of
from biorig.method.profile.profile import Profile
from biorig.method.profile.revision import differences
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import Status
from biorig.method.vocabulary import Staff, State
from biorig.report.data.findings import Authorised, Figures, Findings, Reported, ReportedResults
from biorig.report.data.rate_summary import headlines, worst_species
from biorig.report.evidence import bundle, signing
from biorig.report.evidence.archive import Archive, opened
from biorig.report.evidence.bundle import FILES, JSON, BundledJournal, decoded
from biorig.report.evidence.rederive import FindingsCheck, RuleChange, as_reported, require_same
from biorig.store.db.chain import Head
from biorig.store.journal.replay import refuse_later, replay

# As in lock-issue-2-evidence (1).zip, where a browser has numbered a second download.
_DOWNLOADED = re.compile(r"(.*)(?:evidence|report)(.*)")


@dataclass(frozen=True)
class VerifiedBundle:
    """What a sound bundle shows."""

    status: Status
    head: Head  # of the last event that the report covers
    last: Head  # of the last in the bundle, which in an issue is its authorisation
    signer: str
    report: str
    files: list[str]  # those of the report that came with the bundle
    enclosed: list[str]  # those of them that were in the zip, and not beside it
    rules: int  # of its findings
    changes: list[RuleChange]


class _Numbered(Struct):
    """All that is known of a later version's manifest."""

    rules: int = 1


def check(path: Path, signer: str | None) -> VerifiedBundle:
    """Verifies a bundle and any report with it. `signer` is the fingerprint it must have."""
    recheck = FindingsCheck()
    with opened(path) as (archive, brought):
        manifest, found = _signed(archive, signer)
        journal = BundledJournal(archive.open(bundle.JOURNAL), manifest)
        evaluation, head, issued = _replayed(journal, manifest, recheck)
        members = {name: archive.read(name) for name in (bundle.FINDINGS, bundle.PROFILE)}
        enclosed = {name: brought.read(name) for name in FILES if name in brought.members}
    recheck.claim(manifest.rules, bundle.MANIFEST)
    stated = decoded(bundle.FINDINGS, members[bundle.FINDINGS], Findings)
    status = as_reported(evaluation, stated, issued)
    recheck.findings(bundle.FINDINGS, stated, status)
    profile = decoded(bundle.PROFILE, members[bundle.PROFILE], dict[str, Any])
    _check_profile(bundle.PROFILE, profile, evaluation)
    _check_digests(members, manifest.members)
    paths = _beside(path, [n for n in FILES if n in manifest.report_files], enclosed.keys())
    beside = {name: read_bytes(each, bundle.MAX_REPORT_BYTES) for name, each in paths.items()}
    for files in [enclosed] if beside == enclosed else [enclosed, beside]:
        if JSON in files:
            standing = decoded(JSON, files[JSON], ReportedResults)
            recheck.findings(JSON, standing.status, status, (standing.rates, _figures(status)))
            _check_profile(f"the profile in {JSON}", standing.profile, evaluation)
            if standing.status != stated:  # which no change of rules can account for
                raise UnsoundJournal(f"{JSON} and {bundle.FINDINGS} have different findings")
            frame = Reported(manifest.report, head.hash.hex(), _by(issued), evaluation.created.toe)
            require_same(JSON, decoded(JSON, files[JSON], Reported), frame)
        _check_digests(files, manifest.report_files)
    names = list(dict.fromkeys([*enclosed, *(each.name for each in paths.values())]))
    signed = found, manifest.report, names, list(enclosed)
    return VerifiedBundle(status, head, journal.head, *signed, recheck.rules, recheck.changes)


def _beside(path: Path, signed: list[str], enclosed: Set[str]) -> dict[str, Path]:
    """Finds the `signed` files beside a zip: those that are named as it is, or else plainly.

    A zip that has them all and is named for its evaluation is not held to a stray report.pdf.
    """
    named = _DOWNLOADED.fullmatch(path.stem)

    def called(before: str, after: str) -> dict[str, Path]:
        names = {name: before + Path(name).stem + after + Path(name).suffix for name in signed}
        return {name: each for name in signed if (each := path.with_name(names[name])).exists()}

    found = called(named[1], "") | called(named[1], named[2]) if named else {}
    return found if found or (named and enclosed >= {*signed}) else called("", "")


def _by(issued: Issued | None) -> Authorised | None:
    return Authorised(issued.by.name, words_of(issued.reason), issued.replaces) if issued else None


def _figures(status: Status) -> Figures:
    rates = {
        "simulated": status.simulated,
        "finished": status.state is State.FINISHED,
        "headline": headlines(status.tests),
        "tests": [
            {"id": test.id, "rates": test.rates, "worst_species": worst_species(test)}
            for test in status.tests
        ],
    }
    return convert(to_builtins(rates), Figures)


def _signed(archive: Archive, expected: str | None) -> tuple[bundle.Manifest, str]:
    try:
        key = signing.from_pem(archive.read(bundle.SIGNER))
    except (ValueError, UnsupportedAlgorithm) as error:
        raise UnsoundJournal(f"{bundle.SIGNER} is no Ed25519 public key") from error
    found, manifest = signing.fingerprint(key), archive.read(bundle.MANIFEST)
    if expected not in (None, found):
        raise UnsoundJournal(f"its signer is {found}, and not the key that was given")
    try:
        key.verify(archive.read(bundle.SIGNATURE), manifest)
    except InvalidSignature:
        raise UnsoundJournal(f"{bundle.MANIFEST} does not match its signature") from None
    refuse_later(decoded(bundle.MANIFEST, manifest, _Numbered).rules, "the bundle")
    return decoded(bundle.MANIFEST, manifest, bundle.Manifest), found


def _replayed(
    journal: BundledJournal, manifest: bundle.Manifest, recheck: FindingsCheck
) -> tuple[EvaluationState, Head, Issued | None]:
    event: Event
    heads = journal.head, journal.head
    if max(manifest.marks, default=0) < 1:
        raise UnsoundJournal(f"{bundle.MANIFEST} signs no event")
    try:
        for evaluation, event in replay(journal):
            heads = heads[1], journal.head
            recheck.follow(evaluation, event)
    # Only a forged event does this.
    except (LookupError, ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise UnsoundJournal(f"event {journal.head.seq} makes no sense where it stands") from error
    if not manifest.authorised:
        return evaluation, heads[1], None
    signed = manifest.report, manifest.report_files
    if not (
        isinstance(event, Issued)
        and event.by.role is Staff.EVALUATOR
        and (event.report, event.files) == signed
    ):
        raise UnsoundJournal(
            f"event {evaluation.seq} does not authorise the report that was signed"
        )
    return evaluation, heads[0], event


def _check_profile(where: str, stated: dict[str, Any], evaluation: EvaluationState) -> None:
    try:
        bundled = Profile.model_validate(stated).model_dump(mode="json")
    except ValueError as error:
        raise UnsoundJournal(f"{where} is no profile") from error
    for change in differences(evaluation.profile.model_dump(mode="json"), bundled, "profile"):
        raise UnsoundJournal(f"{where} is not the journal's: {change}")


def _check_digests(files: dict[str, bytes], signed: dict[str, str]) -> None:
    for name, digest in bundle.digests(files).items():
        if signed.get(name) != digest:
            raise UnsoundJournal(f"{name} is not the file that was signed")
