"""Authenticated encryption with AES-GCM."""

import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from biorig.errors import CannotWork

KEY_BYTES = 32
_NONCE_BYTES = 12


def generate_key() -> bytes:
    return secrets.token_bytes(KEY_BYTES)


def encrypt(key: bytes, plain: bytes, label: str) -> bytes:
    """Encrypts bytes and binds them to a label, so that two rows cannot be swapped."""
    nonce = secrets.token_bytes(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plain, label.encode())


def decrypt(key: bytes, sealed: bytes, label: str) -> bytes:
    try:
        return AESGCM(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], label.encode())
    except (InvalidTag, TypeError, ValueError) as error:
        raise CannotWork(
            f"the vault's entry for {label} is damaged; restore the store from a backup"
        ) from error
