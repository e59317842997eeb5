"""Who acts, and why. The journal gets a cause and a digest, and the vault gets the words."""

import getpass
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, ClassVar, TypedDict, TypeVar

from biorig.errors import Argument, BadInput, NeedsEvaluator
from biorig.method.events import Actor, Reason
from biorig.method.profile.fields import clean_name, suggestion
from biorig.method.vocabulary import Cause, Staff
from biorig.runner.arguments import Typed, checked_reason

if TYPE_CHECKING:
    from biorig.store.journal.notes import Notebook

WordT = TypeVar("WordT", bound=StrEnum)


class Stamp(TypedDict):
    """The fields that every amendment has."""

    by: Actor
    reason: Reason


@dataclass(frozen=True)
class Why(Typed):
    """Who asks for a change, and why."""

    reason: str | None = None  # their own words, which are kept as a note
    by: str | None = None  # the login name, unless given
    role: str = "tester"  # or evaluator, or operator
    cause: str | None = None  # one of `Cause`; each use case has a default
    seen: int | None = None  # the status's `seq` when they chose it
    checked: ClassVar[bool] = False  # whether a token vouches for the name

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_reason(self.reason)

    def stamp(
        self, notebook: "Notebook", default: Cause = Cause.OTHER, needs_reason: bool = True
    ) -> Stamp:
        """Returns an event's `by` and `reason`. The note is stored with the event."""
        if needs_reason and self.reason is None:
            raise BadInput("is required; say why", field="reason")
        reason = notebook.reason(self.cause_or(default), self.reason)
        return {"by": self.actor, "reason": reason}

    @property
    def actor(self) -> Actor:
        return actor(self.by, self.role, self.checked)

    def cause_or(self, default: Cause) -> Cause:
        """Returns the cause that was given, or else the default."""
        return default if self.cause is None else member_of(Cause, "cause", self.cause)

    def require_evaluator(self) -> None:
        NeedsEvaluator.unless(self.actor.role is Staff.EVALUATOR, "only an evaluator may do this")


def actor(name: str | None, role: str, checked: bool = False) -> Actor:
    """Returns who acts. The name is the login name, unless given."""
    staff = member_of(Staff, "role", role)
    try:
        name = getpass.getuser() if name is None else name
    except (KeyError, OSError):
        raise BadInput(
            "this account has no login name; say who you are with ", Argument("by")
        ) from None
    return Actor(named("by", name), staff, checked)


def reader() -> str:
    """Returns the login name. Reading takes no --by, so an account without one is not refused."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "an account with no login name"


def named(field: str, text: str) -> str:
    """Returns a name that was typed into that argument, or raises BadInput."""
    try:
        return clean_name(text)
    except ValueError as error:
        raise BadInput(str(error), field=field) from None


def member_of(words: type[WordT], field: str, text: str) -> WordT:
    """Returns the word that was typed into that argument, in any case, or raises BadInput."""
    if text.lower() not in list(words):
        raise BadInput(f"there is no {field} {text!r}; {suggestion(text, words)}", field=field)
    return words(text.lower())
