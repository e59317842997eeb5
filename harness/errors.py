"""Failures that a user can act on. Each message names the cause and the cure."""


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
