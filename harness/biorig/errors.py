"""The errors that a user can act on. Each message names the cause and the cure.

A way in, such as the command line or the API, chooses its status by an error's type alone.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


class Argument(str):
    """The name of an argument within a message, as Python and the API spell it."""

    __slots__ = ()


class CommandHint(str):
    """A part of a message that points to a command. The server leaves it out."""

    __slots__ = ()


def without_hints(parts: Iterable[str]) -> list[str]:
    """Returns the parts of a message that are for someone who has no command line."""
    return [part for part in parts if not isinstance(part, CommandHint)]


class BiorigError(Exception):
    """The base of every error that is shown to a user as it is, without a traceback.

    The message is given in parts, so that each way in can spell an `Argument` as its users type
    it. `field` is the argument that is at fault, if it is one alone.
    """

    def __init__(self, *parts: str, field: str | None = None) -> None:
        super().__init__(*parts)
        self.field = field

    def __str__(self) -> str:
        return self.message()

    @property
    def parts(self) -> tuple[str, ...]:
        """The whole message in parts, to build another one from."""
        return (Argument(self.field), ": ", *self.args) if self.field else self.args

    def message(self, spell: Callable[[str], str] = str) -> str:
        """Returns the message, with each argument's name as `spell` gives it."""
        return "".join(spell(part) if isinstance(part, Argument) else part for part in self.parts)


class BadInput(BiorigError):
    """A file or an argument is wrong."""


class NotFound(BadInput):
    """No evaluation, bench or the like has that name."""


class Forbidden(BadInput):
    """The caller's role does not allow it."""


class NotAllowed(BadInput):
    """The method does not allow this action here and now."""

    @classmethod
    def unless(cls, condition: object, why: str) -> None:
        """Raises this error unless the condition holds."""
        if not condition:
            raise cls(why)


class NeedsEvaluator(NotAllowed, Forbidden):
    """Only an evaluator may do this."""


class Outdated(NotAllowed):
    """A colleague has changed what the caller last saw."""


class ChangeTimedOut(NotAllowed):
    """The wait for a sitting was given up, perhaps just as it took the change."""


class CannotWork(BiorigError):
    """The input is right, but the store, the bench or the machine is in the way."""


class UnsoundJournal(CannotWork):
    """A journal has been altered, or breaks the method's rules."""


@contextmanager
def concerning(field: str) -> Iterator[None]:
    """Lays a BadInput that names no field to that one."""
    try:
        yield
    except BadInput as error:
        error.field = error.field or field
        raise
