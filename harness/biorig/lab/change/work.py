"""Logging work on a species that was done away from the bench, and taking it back."""

from collections.abc import Sequence
from dataclasses import dataclass

from biorig.errors import BadInput
from biorig.lab.change.submit import Amendment
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.reasons import Why
from biorig.lab.core.species import setting_of, subject_named
from biorig.method import events
from biorig.runner.recorder import now
from biorig.store.journal.inbox import Request

MAX_MINUTES = 60_000
MAX_PRESENTATIONS = 10_000


@dataclass(frozen=True)
class LogWork(Amendment[None]):
    """Adds work away from the bench to a species' clock. The reason says what was done.

    Its successes count as those at the bench do.
    """

    species: str  # or the id of its SETTING
    minutes: float
    presentations: int = 0
    successes: int = 0
    subject: str | None = None
    test: str | None = None  # needed only where several attack TESTs have that species

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.minutes <= MAX_MINUTES:
            raise BadInput(f"give a number above 0, and up to {MAX_MINUTES:,}", field="minutes")
        if not 0 <= self.presentations <= MAX_PRESENTATIONS:
            raise BadInput(f"give a number from 0 to {MAX_PRESENTATIONS:,}", field="presentations")
        if not 0 <= self.successes <= self.presentations:
            cure = f"give a number from 0 to that of the presentations, {self.presentations:,}"
            raise BadInput(cure, field="successes")
        if self.successes and not self.subject:
            raise BadInput("say against which SUBJECT the attack worked", field="subject")

    def draft(self, loaded: Loaded, why: Why) -> tuple[Sequence[Request], None]:
        test, setting = setting_of(loaded.evaluation, self.species, self.test)
        if not self.subject and loaded.evaluation.tests[test].test.hours_per == "subject":
            raise BadInput("the limit is for each SUBJECT, so name one", field="subject")
        logged = events.WorkLogged(
            now(),
            **why.stamp(loaded.notebook),
            test=test,
            setting=setting,
            minutes=float(self.minutes),
            subject=subject_named(loaded.pseudonyms, self.subject) if self.subject else None,
            presentations=self.presentations,
            successes=self.successes,
        )
        return [logged], None


@dataclass(frozen=True)
class TakeBackWork(Amendment[None]):
    """Takes back the work that was logged with that seq. If it had a success, a point opens."""

    seq: int

    def draft(self, loaded: Loaded, why: Why) -> tuple[Sequence[Request], None]:
        return [events.WorkTakenBack(now(), **why.stamp(loaded.notebook), seq=self.seq)], None
