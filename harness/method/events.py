"""Everything that can happen in an evaluation. The journal is a list of these.

Stored events are never rewritten. So a tag or a field keeps its name and meaning for good, a
default never changes, and a new field needs one. People appear as pseudonyms only.
"""

from datetime import datetime
from typing import Any

from msgspec import Struct

from harness.method.words import Level, Outcome, Role, Verdict


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Unknown fields are refused: they come from a newer version, and may bear on a verdict."""


class Actor(Record, frozen=True):
    name: str
    role: str


class Member(Record, frozen=True):
    """A SUBJECT (3.2.12). Several may be one person's, such as two fingers."""

    subject: str
    person: str
    evaluator: bool = False


class Traits(Record, frozen=True):
    """What the method must know about a bench."""

    simulated: bool = False
    holds_one: bool = False  # the TOE cannot say which reference matched
    flags_attacks: bool = False  # the TOE reports a PAD result
    identifies: bool = False  # the TOE takes no claim, and searches all its references


class Place(Record, frozen=True):
    """Where an ATTEMPT stands in TEST > SETTING > SUBJECT > TRIAL > ATTEMPT (7.1)."""

    test: str
    setting: str
    subject: str
    role: Role
    trial: int
    attempt: int
    claim: str | None = None  # whose reference is claimed, if not the SUBJECT's own


class _Event(Record, frozen=True, tag_field="event"):
    at: datetime


class Created(_Event, frozen=True, tag="created"):
    """The first event. It freezes all that a decision rests on."""

    by: Actor
    id: str
    level: Level
    profile: dict[str, Any]
    toe: dict[str, str]
    bench: dict[str, Any]
    traits: Traits
    crew: tuple[Member, ...]


class Started(_Event, frozen=True, tag="started"):
    """A sitting begins. The ATTEMPTs up to the next one are this tester's."""

    by: Actor
    version: str


class Opened(_Event, frozen=True, tag="opened"):
    """The device was opened, and said what it is."""

    identity: dict[str, str]
    simulated: bool = False


class Intent(_Event, frozen=True, tag="intent"):
    """An ATTEMPT is about to be made. On disk before the device is touched."""

    place: Place


class Storing(_Event, frozen=True, tag="storing"):
    """An enrolment is about to write this reference, so it can be removed after a crash."""

    reference: str


class Attempt(_Event, frozen=True, tag="attempt"):
    """How the open intent ended (3.2.3). On disk before anyone is told."""

    place: Place
    outcome: Outcome
    started_at: datetime
    duration_ms: float
    score: float | None = None
    reason: str | None = None
    attack_detected: bool = False
    false_match: bool = False  # accepted, but as somebody else
    reference: str | None = None  # what an enrolment stored
    asked: bool = True  # false for a VOID that came before anyone was asked to present
    interrupted: bool = False  # a VOID because the program stopped, not the bench
    transaction: str | None = None  # its id on the TOE's SERVER (3.2.10)
    trace: str | None = None  # the SHA-256 of the device's exchange, which is stored beside it


class Kept(_Event, frozen=True, tag="kept"):
    """A picture of an ATTEMPT went into the vault."""

    attempt: int  # its seq
    kind: str  # "sample" or "witness"
    digest: str  # the SHA-256 of the sealed bytes


class Dropped(_Event, frozen=True, tag="dropped"):
    """The run paused before the open intent was put to anyone. It is no ATTEMPT."""


class Removing(_Event, frozen=True, tag="removing"):
    """This reference was seen on the TOE and is about to go, so it may be gone after a crash."""

    reference: str


class Removed(_Event, frozen=True, tag="removed"):
    """The TOE no longer holds this reference."""

    reference: str
    found: bool = True  # false if it had already gone


class Paused(_Event, frozen=True, tag="paused"):
    by: Actor
    reason: str


class Aborted(_Event, frozen=True, tag="aborted"):
    by: Actor
    reason: str


class Finished(_Event, frozen=True, tag="finished"):
    """All that was planned has run. The verdicts are kept so that an audit can compare them."""

    verdict: Verdict
    tests: dict[str, Verdict]


Event = (
    Created
    | Started
    | Opened
    | Intent
    | Storing
    | Attempt
    | Kept
    | Dropped
    | Removing
    | Removed
    | Paused
    | Aborted
    | Finished
)
