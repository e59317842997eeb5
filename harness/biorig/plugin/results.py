"""What an adapter's calls return. All of it is plain data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from biorig.method.events import Part
from biorig.method.profile.fields import NUMBER, any_spelling
from biorig.plugin.faults import BenchFault, yes_or_no

MAX_REFERENCE_LENGTH = 2_000
TIME_OUT = "no decision in time"  # the reason of an ERROR for which nobody may have presented

# The types of the options `higher` and `threshold`, wherever a lab sets up a source of PAD scores.
Higher = Annotated[Literal["bona_fide", "attack"], any_spelling()]
Threshold = Annotated[float, NUMBER]

_DIRECTIONS: dict[Higher, str] = {
    "bona_fide": "higher for bona fide",
    "attack": "higher for an attack",
}


@dataclass(frozen=True, slots=True)
class Identity:
    """What a device says of itself when it opens. A change in `facts` pauses the evaluation."""

    facts: Mapping[str, str] = field(default_factory=dict)
    room: int | None = None  # for further references, if there is a limit
    simulated: bool = False
    details: Mapping[str, str] = field(default_factory=dict)  # for the report; they pause nothing


@dataclass(frozen=True, slots=True)
class Enrolled:
    """A successful enrolment."""

    reference: str  # the adapter's own handle; it is journalled, so it holds no name or sample
    template: bytes | None = None  # one that the host must keep; it goes into the vault
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True, slots=True)
class Decision:
    """The TOE's accept or reject of one presentation."""

    accepted: bool
    score: float | None = None
    attack_detected: bool = False
    as_somebody_else: bool = False  # accepted, but not as the claimed reference
    note: str | None = None  # becomes the ATTEMPT's reason
    transaction: str | None = None  # its id on the TOE's SERVER, by which an OPERATOR rules
    quality: float | None = None  # of the sample, from 0 to 100, for a fusion to weigh it by
    parts: tuple[Part, ...] = ()  # what each subsystem gave, on a TOE with several modalities

    def __post_init__(self) -> None:
        yes_or_no("`accepted`", self.accepted)
        yes_or_no("`attack_detected`", self.attack_detected or False)
        yes_or_no("`as_somebody_else`", self.as_somebody_else or False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Detection:
    """The TOE's finding that one presentation is bona fide, or an attack."""

    bona_fide: bool
    score: float | None = None  # the TOE's own; its `PadScale` says which way it runs
    note: str | None = None
    transaction: str | None = None

    def __post_init__(self) -> None:
        yes_or_no("`bona_fide`", self.bona_fide)

    def as_decision(self) -> Decision:
        """Returns it as it is recorded: an accept, or a reject as an attack."""
        passed = self.bona_fide
        return Decision(
            passed, self.score, not passed, note=self.note, transaction=self.transaction
        )


@dataclass(frozen=True, slots=True)
class Undecided:
    """The TOE works, but reached no decision: an ERROR."""

    reason: str
    parts: tuple[Part, ...] = ()
    is_malfunction: bool = field(default=False, compare=False)

    @classmethod
    def malfunction(cls, reason: str) -> Self:
        """Returns one that is no refusal of the sample, but a breakdown. It counts the same."""
        return cls(reason, is_malfunction=True)


@dataclass(frozen=True, slots=True)
class PadScale:
    """Which way a TOE's PAD scores run, and where it draws the line, if that is known."""

    threshold: float | None = None
    higher: Higher = "bona_fide"

    @property
    def sign(self) -> int:
        """The factor that makes a score, or the threshold, higher for bona fide."""
        return 1 if self.higher == "bona_fide" else -1

    def is_bona_fide(self, score: float) -> bool:
        """Returns the decision on a finite score. One at the threshold is bona fide."""
        assert self.threshold is not None
        return self.sign * score >= self.sign * self.threshold

    def contradicts(self, bona_fide: bool, score: float) -> bool:
        """Returns whether a decision is not the one that the threshold gives for its score."""
        return self.threshold not in (None, score) and self.is_bona_fide(score) != bona_fide

    def remark(self, bona_fide: bool, score: float | None) -> str | None:
        """Returns the note for a decision that its own score contradicts. The decision stands."""
        if score is None or not self.contradicts(bona_fide, score):
            return None
        return "its score is on the other side of the threshold"

    def detection(self, score: float) -> Detection | Undecided:
        """Returns what a score comes to. NaN and infinity are no response."""
        if not math.isfinite(score):
            return Undecided.malfunction("the score is no finite number")
        return Detection(bona_fide=self.is_bona_fide(score), score=score)

    def facts(self) -> dict[str, str]:
        """Returns the facts of an `Identity` that tell a report of this scale."""
        known = {} if self.threshold is None else {"threshold": repr(self.threshold)}
        return {"score": _DIRECTIONS[self.higher]} | known

    @classmethod
    def from_facts(cls, facts: Mapping[str, str]) -> Self:
        """Reads `facts` back. Without them, scores are higher for bona fide."""
        higher = next((k for k, words in _DIRECTIONS.items() if words == facts.get("score")), None)
        if higher is None:  # any `threshold` is then the device's own text
            return cls()
        return cls(float(facts["threshold"]) if "threshold" in facts else None, higher)


def checked_reference(reference: object) -> str:
    """Returns a plug-in's reference, or raises BenchFault if the journal could not hold it."""
    is_text = isinstance(reference, str) and reference.isprintable()
    if not (is_text and 0 < len(str(reference)) <= MAX_REFERENCE_LENGTH):
        raise BenchFault(f"a reference must be 1 to {MAX_REFERENCE_LENGTH:,} printable characters")
    return str(reference)
