"""The key with which the lab signs its evidence: showing, saving and replacing it."""

from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from biorig.errors import BadInput
from biorig.files.formats.text import MIB, read_bytes
from biorig.lab.core.output import write_whole
from biorig.lab.core.stored import Evaluations
from biorig.report.evidence import signing
from biorig.store.store import Store


def public_key(store: Store) -> tuple[str, str]:
    """Returns the lab's public key as PEM, and its fingerprint, even where the store is empty."""
    key = signing.lab_key(store).public_key()
    return signing.as_pem(key).decode(), signing.fingerprint(key)


class SigningKey:
    """The lab's Ed25519 key. It is made when it is first needed, and no backup holds it."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def public(self) -> tuple[str, str]:
        """Returns the public key as PEM, and its fingerprint."""
        self._require_a_lab()
        return public_key(self._store)

    def save(self, out: str | Path) -> None:
        """Writes the private key to a new file, for safe keeping."""
        if (out := Path(out)).exists():
            raise BadInput(f"{out}: that name is taken; give another")
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        self._require_a_lab()
        key = signing.lab_key(self._store)
        write_whole(out, key.private_bytes(*form, serialization.NoEncryption()))

    def use(self, file: str | Path) -> None:
        """Signs with the private key in that file from now on."""
        try:
            key = serialization.load_pem_private_key(read_bytes(Path(file), MIB), None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise BadInput(f"{file}: give an Ed25519 private key, as PEM without a password")
        self._require_a_lab()
        signing.sign_with(self._store, key)

    def replace(self) -> str:
        """Signs with a new key from now on. Returns the fingerprint of the old one."""
        _, old = self.public()
        signing.sign_with(self._store, Ed25519PrivateKey.generate())
        return old

    def _require_a_lab(self) -> None:
        # A mistyped location must not give a new key that signs nothing.
        Evaluations(self._store).require_any()
