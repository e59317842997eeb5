"""The lab's Ed25519 key, which signs bundles."""

from hashlib import sha256

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from biorig.store.store import Store
from biorig.store.vault import obtain_lab_key, replace_lab_key

NAME = "signing"


def lab_key(store: Store) -> Ed25519PrivateKey:
    """Returns the lab's key, which it makes on first use."""
    secret = obtain_lab_key(store, NAME, lambda: Ed25519PrivateKey.generate().private_bytes_raw())
    return Ed25519PrivateKey.from_private_bytes(secret)


def sign_with(store: Store, key: Ed25519PrivateKey) -> None:
    replace_lab_key(store, NAME, key.private_bytes_raw())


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
