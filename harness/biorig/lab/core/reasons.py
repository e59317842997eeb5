"""Who acts, and why. The journal gets a cause and a digest, and the vault gets the words."""

import getpass
import unicodedata
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from biorig.errors import BadInput
from biorig.method.events import Actor, Reason
from biorig.method.profile.fields import clean_name, suggestion
from biorig.method.vocabulary import Cause, Staff

if TYPE_CHECKING:
    from biorig.lab.core.loader import Loaded

MAX_REASON_LENGTH = 2_000


class Stamp(TypedDict):
    """The fields that every amendment has."""

    by: Actor
    reason: Reason


@dataclass(frozen=True)
class Why:
    """Who asks for a change, and why."""

    reason: str | None  # their own words, which are kept as a note
    by: str | None = None  # the login name, unless given
    role: str = "tester"
    cause: str | None = None  # one of `Cause`; each use case has a default
    checked: bool = False  # only for the server, which knows its callers

    def stamp(self, record: "Loaded", default: Cause = Cause.OTHER) -> Stamp:
        """Returns an event's `by` and `reason`. The record's recorder commits the note with it."""
        reason = record.notebook.reason(self.cause_or(default), self.note)
        return {"by": self.actor, "reason": reason}

    @property
    def actor(self) -> Actor:
        return actor(self.by, self.role, self.checked)

    @property
    def note(self) -> str | None:
        """The reason as it was typed."""
        if self.reason is not None:
            ink = "".join(self.reason.split())
            # Not `isprintable` for all: Persian needs joiners, and new letters are unknown to it.
            is_text = {"Cc", "Cs"}.isdisjoint(map(unicodedata.category, ink))
            is_seen = any(map(str.isprintable, ink))
            if not (is_text and is_seen and len(self.reason) <= MAX_REASON_LENGTH):
                raise BadInput(
                    f"--reason: say why, in 1 to {MAX_REASON_LENGTH:,} printable characters"
                )
        return self.reason

    def cause_or(self, default: Cause) -> Cause:
        if self.cause is None:
            return default
        if self.cause.lower() not in list(Cause):
            raise BadInput(
                f"--cause: there is no cause {self.cause!r}; {suggestion(self.cause, Cause)}"
            )
        return Cause(self.cause.lower())


def actor(name: str | None, role: str, checked: bool = False) -> Actor:
    if role.lower() not in list(Staff):
        raise BadInput(f"--role: there is no role {role!r}; {suggestion(role, Staff)}")
    try:
        name = getpass.getuser() if name is None else name
    except (KeyError, OSError):
        raise BadInput("this account has no login name; say who you are with --by") from None
    return Actor(named("--by", name), Staff(role.lower()), checked)


def reader() -> str:
    """Returns the login name. Reading takes no --by, so an account without one is not refused."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "an account with no login name"


def named(option: str, text: str) -> str:
    try:
        return clean_name(text)
    except ValueError as error:
        raise BadInput(f"{option}: {error}") from None
