"""Who acts, and why. The journal gets a cause and a digest, and the vault gets the words."""

import getpass
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, TypedDict

from biorig.errors import Argument, BadInput
from biorig.method.events import Actor, Reason
from biorig.method.profile.fields import clean_name, suggestion
from biorig.method.vocabulary import Cause, Staff
from biorig.runner.arguments import Typed, checked_reason

if TYPE_CHECKING:
    from biorig.store.journal.notes import Notebook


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
        if self.cause is None:
            return default
        if self.cause.lower() not in list(Cause):
            raise BadInput(
                f"there is no cause {self.cause!r}; {suggestion(self.cause, Cause)}", field="cause"
            )
        return Cause(self.cause.lower())


def actor(name: str | None, role: str, checked: bool = False) -> Actor:
    """Returns who acts. The name is the login name, unless given."""
    if role.lower() not in list(Staff):
        raise BadInput(f"there is no role {role!r}; {suggestion(role, Staff)}", field="role")
    try:
        name = getpass.getuser() if name is None else name
    except (KeyError, OSError):
        raise BadInput(
            "this account has no login name; say who you are with ", Argument("by")
        ) from None
    return Actor(named("by", name), Staff(role.lower()), checked)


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
