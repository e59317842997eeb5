"""What a caller says to a sitting: its options at the start, and to pause or abort."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from biorig.method.events import Actor
from biorig.method.vocabulary import Cause

ON_REQUEST = "paused on request"


class Control:
    """Pauses or aborts a sitting. Call it on the sitting's event loop; to resume, run again."""

    def __init__(self) -> None:
        self.stopping = asyncio.Event()
        self.reason = ""  # the program's own words, which the journal may hold
        self.by: Actor | None = None  # who asked for the pause, if not the tester
        self.cause: Cause | None = None  # None where `reason` says it all
        self.note: str | None = None  # a person's words, for the vault
        self.aborting = False

    def pause(
        self, reason: str | None = None, by: Actor | None = None, cause: Cause | None = None
    ) -> None:
        """Pauses at a person's wish. Their reason is kept as a note."""
        if not self.stopping.is_set():
            self.halt(ON_REQUEST, by)
            self.cause, self.note = cause or (Cause.OTHER if reason else None), reason

    def halt(self, words: str, by: Actor | None = None) -> None:
        """Pauses for a reason of the program's own, which goes into the journal as it is."""
        if not self.stopping.is_set():
            self.reason, self.by, self.cause, self.note = words, by, None, None
            self.stopping.set()

    def abort(self, reason: str | None, cause: Cause = Cause.OTHER) -> None:
        """Ends the evaluation for good. The run goes on only to remove its references."""
        self.reason, self.cause, self.note = "the evaluation was aborted", cause, reason
        self.aborting = True
        self.stopping.set()

    def clear(self) -> None:
        self.aborting = False
        self.stopping.clear()


@dataclass(frozen=True)
class SittingOptions:
    """The options of one sitting, as `biorig run` takes them."""

    present: Sequence[str] | None = None  # the people who are here; None for everybody
    practice: int = 0  # presentations for each SUBJECT that count for nothing
    attacker: str | None = None  # who presents ARTEFACTs; the tester, unless given
    conditions: Mapping[str, str] = field(default_factory=dict)  # measured values, by name
    forget_lost: bool = False  # references that the TOE lacks are gone for good
