"""The steps of the work, and how long each takes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from biorig.errors import BadInput
from biorig.method.profile.fields import suggestion

MAX_SECONDS = 86_400

_SECONDS_IN = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3_600}


class Step(StrEnum):
    ATTEMPT = "attempt"
    ATTACK = "attack"
    ENROLMENT = "enrolment"
    BLOCK = "block"
    VISIT = "visit"
    RULING = "ruling"

    @property
    def in_words(self) -> str:
        return _STEPS[self][0]

    @property
    def default_s(self) -> float:
        """Its time where none is known. These are round guesses, and not measurements."""
        return _STEPS[self][1]


_STEPS = {
    Step.ATTEMPT: ("Bona fide ATTEMPT", 10),
    Step.ATTACK: ("Attack ATTEMPT", 20),
    Step.ENROLMENT: ("Enrolment", 60),
    Step.BLOCK: ("Next SUBJECT or SETTING", 60),
    Step.VISIT: ("Arriving and leaving", 300),
    Step.RULING: ("OPERATOR's ruling", 30),
}


@dataclass(frozen=True)
class Time:
    """How long one step takes, and how that is known."""

    seconds: float
    source: Literal["default", "given", "measured"]
    measured_over: int | None = None  # steps


@dataclass(frozen=True)
class Pace:
    """The times that were measured in an earlier evaluation."""

    evaluation: str
    times: Mapping[Step, Time]


def times_of(given: Mapping[str, float | str], pace: Pace | None) -> dict[Step, Time]:
    """Returns each step's time: as it is given, or else as measured, or else its default."""
    defaults = {step: Time(step.default_s, "default") for step in Step}
    chosen = {_step(name): Time(_seconds(name, time), "given") for name, time in given.items()}
    return {**defaults, **(pace.times if pace else {}), **chosen}


def _step(name: str) -> Step:
    try:
        return Step(name.strip().lower())
    except ValueError:
        raise BadInput(f"{name!r} is no step; {suggestion(name, Step)}", field="times") from None


def _seconds(step: str, time: float | str) -> float:
    found = re.fullmatch(r"(\d*\.?\d+(?:e-\d+)?) *(s|m|min|h|)", str(time).strip().lower())
    if found and (seconds := float(found[1]) * _SECONDS_IN[found[2]]) <= MAX_SECONDS:
        return seconds
    raise BadInput(
        f"{str(time)!r} is no time of up to a day; give seconds, such as 90, or 1.5min",
        field=f"times > {step}",
    )
