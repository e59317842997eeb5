"""The lab's Ed25519 key, which signs bundles."""

from hashlib import sha256

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from biorig.store.store import Store
from biorig.store.vault import obtain_lab_key, read_lab_key, replace_lab_key

NAME = "signing"
_KEY_BYTES = 32  # the stored secret goes on with the fingerprints of the keys before it, as text


def lab_key(store: Store) -> Ed25519PrivateKey:
    """Returns the lab's key, which it makes on first use."""
    secret = obtain_lab_key(store, NAME, lambda: Ed25519PrivateKey.generate().private_bytes_raw())
    return Ed25519PrivateKey.from_private_bytes(secret[:_KEY_BYTES])


def sign_with(store: Store, key: Ed25519PrivateKey) -> None:
    """Makes that the lab's key. Of the one before, only the fingerprint is kept."""
    before = replaced_keys(store)
    if read_lab_key(store, NAME):
        before.append(fingerprint(lab_key(store).public_key()))
    replace_lab_key(store, NAME, key.private_bytes_raw() + " ".join(before).encode())


def replaced_keys(store: Store) -> list[str]:
    """Returns the fingerprints of the keys that the lab has signed with before."""
    return (read_lab_key(store, NAME) or b"")[_KEY_BYTES:].decode().split()


def fingerprint(key: Ed25519PublicKey) -> str:
    return sha256(key.public_bytes_raw()).hexdigest()


def as_pem(key: Ed25519PublicKey) -> bytes:
    form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    return key.public_bytes(*form)


def from_pem(pem: bytes) -> Ed25519PublicKey:
    """Returns the key in a PEM file. Raises ValueError unless it is a public Ed25519 key."""
    if not isinstance(key := serialization.load_pem_public_key(pem), Ed25519PublicKey):
        raise ValueError("not Ed25519")
    return key
