"""Refusals that a caller on the network must be able to tell apart."""

from harness.errors import BadInput


class NotFound(BadInput):
    """No evaluation, bench or the like has that name."""


class Forbidden(BadInput):
    """The caller's role does not allow it."""
