"""The key with which the lab signs its evidence: showing, saving and replacing it."""

from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from biorig.errors import BadInput
from biorig.files.formats.text import MIB, read_bytes
from biorig.lab import DEFAULT_STORE
from biorig.lab.core.output import output_folder
from biorig.report.evidence import signing
from biorig.store.store import Store, StoreLike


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
        signing.sign_with(opened, key)


def replace_key(store: StoreLike = DEFAULT_STORE) -> str:
    """The store signs with a new key from now on. Returns the fingerprint of the old one."""
    with Store(store) as opened:
        old = _existing(opened)
        signing.sign_with(opened, Ed25519PrivateKey.generate())
    return signing.fingerprint(old.public_key())


def _existing(store: Store) -> Ed25519PrivateKey:
    """A mistyped --store must not give a new key that signs nothing."""
    if not store.keys():
        raise BadInput(f"there is no evaluation in {store.name}; run one, or give --store")
    return signing.lab_key(store)
