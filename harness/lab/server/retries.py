"""Idempotency keys, so that a call that is sent again never acts twice."""

from harness.store.answers import Call, KeyReused

__all__ = ["Call", "KeyReused"]
