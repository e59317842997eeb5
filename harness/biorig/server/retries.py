"""Idempotency keys, so that a call that is sent again never acts twice."""

from biorig.store.server.idempotency import Call

__all__ = ["Call"]
