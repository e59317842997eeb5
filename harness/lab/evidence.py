"""Checking an evidence bundle, and the key that signs them."""

import re
from dataclasses import replace
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from harness.errors import BadInput, UnsoundJournal
from harness.files.text import MIB, read_bytes, read_text
from harness.lab import DEFAULT_STORE
from harness.lab.audit import Audit
from harness.lab.output import output_folder
from harness.report import signing
from harness.report.checking import check
from harness.store.store import Store, StoreLike
from harness.store.tables import lab_keys

MAX_SHOWN = 1_000  # characters


def verify_bundle(file: str | Path, key: str | Path | None = None) -> Audit:
    """Needs no store. `key` is the signer's fingerprint, or a file with their public key."""
    try:
        found = check(Path(file), None if key is None else _fingerprint(key))
    except UnsoundJournal as problem:
        return Audit(str(file), False, _printable(str(problem)))
    return Audit.of(
        replace(found.status, id=_printable(found.status.id)),
        found.head,
        signer=found.signer,
        report=_printable(found.report),
        authorised_by=found.authorised_by and _printable(found.authorised_by),
        checked=found.files,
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


def public_key(store: StoreLike = DEFAULT_STORE) -> tuple[str, str]:
    """As PEM, and its fingerprint."""
    with Store(store) as opened:
        key = _existing(opened).public_key()
    return signing.as_pem(key).decode(), signing.fingerprint(key)


def save_key(store: StoreLike = DEFAULT_STORE, *, out: str | Path) -> None:
    """The private key, which no backup holds."""
    if (out := Path(out)).exists():
        raise BadInput(f"{out}: that name is taken; give another")
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    with Store(store) as opened, output_folder(out.parent):
        pem = _existing(opened).private_bytes(*form, serialization.NoEncryption())
        out.touch(mode=0o600)
        out.write_bytes(pem)


def use_key(store: StoreLike = DEFAULT_STORE, *, file: str | Path) -> None:
    """The store signs with this private key from now on."""
    try:
        key = serialization.load_pem_private_key(read_bytes(Path(file), MIB), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise BadInput(f"{file}: give an Ed25519 private key, as PEM without a password")
    with Store(store) as opened:
        _existing(opened)
        opened.put(lab_keys, {"name": signing.NAME, "secret": key.private_bytes_raw()})


def _existing(store: Store) -> Ed25519PrivateKey:
    """A mistyped --store must not give a new key that signs nothing."""
    if not store.keys():
        raise BadInput(f"there is no evaluation in {store.name}; run one, or give --store")
    return signing.lab_key(store)
