"""Refusals that a caller on the network must be able to tell apart."""


class BiorigError(Exception):
    """Shown to the user as it is, without a traceback."""


class BadInput(BiorigError):
    """A file or an argument is wrong."""


class CannotWork(BiorigError):
    """The input is right, but the store, the bench or the machine is in the way."""


class UnsoundJournal(CannotWork):
    """A journal has been altered, or breaks the method's rules."""


class NotAllowed(BadInput):
    """The method does not allow this action here and now."""

    @classmethod
    def unless(cls, condition: object, why: str) -> None:
        if not condition:
            raise cls(why)


class NotFound(BadInput):
    """No evaluation, bench or the like has that name."""


class Forbidden(BadInput):
    """The caller's role does not allow it."""


class Unsettled(NotAllowed):
    """The wait for a run was given up, perhaps just as it took the change."""
