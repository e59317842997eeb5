"""Idempotency keys, so that a call that is sent again never acts twice."""

from harness.store.answers import Call

__all__ = ["Call"]
