"""Checking an evidence bundle."""

import re
from dataclasses import replace
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm

from harness.errors import BadInput, UnsoundJournal
from harness.files.text import MIB, read_text
from harness.lab.audit import Audit
from harness.method.grounds import accepted_points, grounds
from harness.report import signing
from harness.report.checking import check

MAX_SHOWN = 1_000  # characters


def verify_bundle(file: str | Path, key: str | Path | None = None) -> Audit:
    """Needs no store. `key` is the signer's fingerprint, or a file with their public key."""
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
    """A stranger's bundle must not steer the terminal, and so overwrite what is said of it."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:MAX_SHOWN])


def _fingerprint(key: str | Path) -> str:
    if re.fullmatch("[0-9a-f]{64}", digits := re.sub(r"[\s:]", "", str(key).lower())):
        return digits
    if not Path(key).is_file():
        raise BadInput("--key: give the 64 digits of a fingerprint, or a public key's file")
    try:
        return signing.fingerprint(signing.from_pem(read_text(Path(key), MIB).encode()))
    except (ValueError, UnsupportedAlgorithm):
        raise BadInput(f"{key}: no Ed25519 public key; `biorig signing-key` prints one") from None
