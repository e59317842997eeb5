"""The time that attack TESTs have taken, by SETTING and by SUBJECT.

Each ATTEMPT is charged with the time since the one before it ended, or since its sitting began.
"""

from collections import defaultdict
from datetime import datetime, timedelta
from math import nan
from typing import NamedTuple

from biorig.method.events import Attempt, Place, WorkLogged
from biorig.method.profile.profile import Profile
from biorig.method.profile.scenario_test import Test
from biorig.method.vocabulary import Role

LONGEST_STEP = timedelta(minutes=15)  # what goes beyond it is a break

_UNTIMED = (Role.ENROLMENT, Role.PRACTICE)


class TimedAttack(NamedTuple):
    seq: int
    place: Place
    seconds_before: float  # at the bench, on its limit's clock


class TestClock:
    """The seconds that one attack TEST has taken. They are NaN where a table does not tell."""

    def __init__(self, test: Test) -> None:
        self.of_setting: dict[str, float] = defaultdict(float)  # at the bench
        self.of_subject: dict[str, float] = defaultdict(float)
        self.work: dict[int, WorkLogged] = {}  # away from it, by seq, unless it was taken back
        self.attacks: dict[str | None, list[TimedAttack]] = defaultdict(list)  # by `limited`
        self.seconds_before: dict[int, float] = {}  # each piece of work's, as an attack has them
        self._limited: dict[str | None, float] = defaultdict(float)  # at the bench, by `limited`
        self.revise(test)

    def revise(self, test: Test) -> None:
        self.test = test
        self.species = {each.id: each.species_name or each.id for each in test.planned_settings}

    def limited(self, setting: str, subject: str | None) -> str | None:
        """Returns the species or the SUBJECT whose limit work there counts against."""
        return subject if self.test.hours_per == "subject" else self.species[setting]

    def charge(self, seq: int, place: Place, setting: str, seconds: float) -> None:
        self.of_setting[setting] += seconds
        self.of_subject[place.subject] += seconds
        key = self.limited(setting, place.subject)
        if self.test.max_hours and not place.among and place.role is not Role.CONTROL:
            self.attacks[key].append(TimedAttack(seq, place, self._limited[key]))
        self._limited[key] += seconds

    def log(self, seq: int, work: WorkLogged) -> None:
        self.work[seq] = work
        self.seconds_before[seq] = self._limited[self.limited(work.setting, work.subject)]

    def logged(self, key: str | None) -> dict[int, WorkLogged]:
        """Returns the work that counts against one species' or SUBJECT's limit."""
        work = self.work.items()
        return {seq: each for seq, each in work if self.limited(each.setting, each.subject) == key}

    def hours_against_limit(self, setting: str, subject: str) -> float:
        """Returns the hours of the species or the SUBJECT that the limit is for."""
        key = self.limited(setting, subject)
        logged = 60 * sum(each.minutes for each in self.logged(key).values())
        return (self._limited.get(key, 0.0) + logged) / 3600

    def is_reached(self, setting: str, subject: str) -> bool:
        limit = self.test.max_hours
        return bool(limit and self.hours_against_limit(setting, subject) >= limit)


class Clocks:
    """The clock of each attack TEST, and where the time that is not yet charged begins."""

    def __init__(self, profile: Profile) -> None:
        self.of_test: dict[str, TestClock] = {}
        self.since: Attempt | datetime | None = None  # an ATTEMPT stands for its end
        self.revise(profile)

    def revise(self, profile: Profile) -> None:
        for test in profile.attacks:
            self.of_test.setdefault(test.id, TestClock(test)).revise(test)

    def charge(self, seq: int, attempt: Attempt) -> None:
        """Charges an ATTEMPT of an attack TEST, or one that is interleaved in such a TEST."""
        place = attempt.place
        if place.role not in _UNTIMED:
            test, setting = place.among or (place.test, place.setting)
            self.of_test[test].charge(seq, place, setting, self._seconds(attempt))

    def clock_set(self, seconds: float) -> None:
        """Allows for a jump of the computer's clock."""
        if since := _time_of(self.since):
            self.since = since + timedelta(seconds=seconds)

    def _seconds(self, attempt: Attempt) -> float:
        if not (ended := _time_of(attempt)):
            return nan
        own = timedelta(milliseconds=attempt.duration_ms or 0)
        step = max(ended - (_time_of(self.since) or ended), own)
        if attempt.row and step > LONGEST_STEP:  # a table does not show its pauses
            step = own
        return min(step, LONGEST_STEP).total_seconds()


def _time_of(mark: Attempt | datetime | None) -> datetime | None:
    """Returns when an ATTEMPT ended, by its duration, which no jump of the clock has changed."""
    if not isinstance(mark, Attempt):
        return mark
    return mark.started_at and mark.started_at + timedelta(milliseconds=mark.duration_ms or 0)
