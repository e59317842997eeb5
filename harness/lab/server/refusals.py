"""Refusals that a caller on the network must be able to tell apart."""

from harness.errors import BadInput, NotAllowed


class NotFound(BadInput):
    """No evaluation, bench or the like has that name."""


class Forbidden(BadInput):
    """The caller's role does not allow it."""


class Unsettled(NotAllowed):
    """The wait for a run was given up, perhaps just as it took the change."""
