"""What a caller says to a sitting: its options at the start, and to pause or abort."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from biorig.method.events import Actor
from biorig.method.vocabulary import Cause
from biorig.runner.arguments import Typed, checked_reason, require_type

ON_REQUEST = "paused on request"


class Beginning(Enum):
    """How a run comes about, which decides what the journal says of it."""

    ASKED = auto()  # its tester began it
    AUTOMATIC = auto()  # the program began it for them
    CONTINUED = auto()  # their sitting goes on, after it stepped aside for a change


class Control:
    """Pauses or aborts one sitting. Call it on the sitting's event loop."""

    def __init__(self) -> None:
        self.stopping = asyncio.Event()
        self.reason = ""  # the program's own words, which the journal may hold
        self.by: Actor | Literal["tester"] | None = None  # None where nobody asked for the pause
        self.cause: Cause | None = None  # None where `reason` says it all
        self.note: str | None = None  # a person's words, for the vault
        self.aborting = False
        self.is_stepping_aside = False
        self.do_changes_wait: Callable[[], bool] = lambda: False  # then no further step begins

    def pause(
        self, reason: str | None = None, *, by: Actor | None = None, cause: Cause | None = None
    ) -> None:
        """Pauses at a person's wish. Their reason is kept as a note."""
        note = checked_reason(reason)
        require_type("by", by, Actor | None)
        if not self.stopping.is_set():
            self.halt(ON_REQUEST, by or "tester")
            self.cause, self.note = Cause(cause or Cause.OTHER) if cause or note else None, note

    def halt(self, words: str, by: Actor | Literal["tester"] | None = None) -> None:
        """Pauses for a reason in the program's own words, which go into the journal as they are."""
        if not self.stopping.is_set():
            self.reason, self.by, self.cause, self.note = words, by, None, None
            self.stopping.set()

    def step_aside(self, words: str) -> None:
        """Ends the run and records no pause, since another run is to continue its sitting."""
        self.is_stepping_aside |= not self.stopping.is_set()
        self.halt(words)

    def abort(self, reason: str | None) -> None:
        """Ends the evaluation for good. The run goes on only to remove its references."""
        self.note = checked_reason(reason)
        self.reason, self.cause, self.aborting = "the evaluation was aborted", Cause.OTHER, True
        self.stopping.set()

    def clear(self) -> None:
        self.aborting = False
        self.stopping.clear()


@dataclass(frozen=True)
class Explore(Typed):
    """What a sitting tries in place of the plan. A success counts, and nothing else does."""

    species: str  # or the id of its SETTING
    subject: str
    note: str  # what is tried, such as the angles, the light or the instrument
    presentations: int | None = None  # None for as long as the tester likes
    test: str | None = None  # needed only where several attack TESTs have that species
    artefact: str | None = None  # one of the register


@dataclass(frozen=True)
class SittingOptions(Typed):
    """The options of one sitting, as `biorig run` takes them."""

    present: Sequence[str] | None = None  # the people who are here; None for everybody
    practice: int = 0  # presentations for each SUBJECT that count for nothing
    attacker: str | None = None  # who presents ARTEFACTs; the tester, unless given
    conditions: Mapping[str, str | float] = field(default_factory=dict)  # as measured, by name
    forget_lost: bool = False  # references that the TOE lacks are gone for good
    explore: Explore | None = None
