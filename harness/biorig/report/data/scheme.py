"""Finds the standards that a profile follows, and where it asks less than their level does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from biorig.files.evaluation import bundled_named, bundled_profiles, read_profile
from biorig.method.profile.pad_level import PadLevel
from biorig.method.profile.profile import Profile
from biorig.method.profile.revision import CHANGED_COPY
from biorig.method.vocabulary import Metric
from biorig.report import standards
from biorig.report.standards import Standard

UNLESS_NAMED = "CEN/TS 18212-3:2026"  # whose constants every profile is written in


@dataclass(frozen=True)
class Scheme:
    """What an evaluation is reported under."""

    standards: list[str]
    level: str | None  # of the first
    asks_less_of: list[Metric]  # than the bundled profile for that level does

    @property
    def followed(self) -> list[Standard]:
        return standards.among(self.standards)

    @property
    def lead(self) -> Standard:
        return self.followed[0]


class _Demand(NamedTuple):
    """What one TEST asks of one rate."""

    metric: Metric
    at_most: float
    confidence: float
    people: int
    trials: int  # in each SETTING
    settings: int

    def covers(self, other: "_Demand") -> bool:
        return (
            self.metric is other.metric
            and self.at_most <= other.at_most
            and self.confidence >= other.confidence
            and self.people >= other.people
            and self.trials >= other.trials
        )


def scheme_of(profile: Profile) -> Scheme:
    """Returns its scheme. A profile that names none has that of the bundled one of its name."""
    named = profile
    if not profile.standards and (file := bundled_named(profile.name.removeprefix(CHANGED_COPY))):
        named = read_profile(file)
    asked = list(_demands(profile))
    usual = list(_demands(model)) if (model := _bundled_for(named)) else []
    lacking = (each.metric for each in usual if _settings(asked, each) < _settings(usual, each))
    names = list(named.standards or [UNLESS_NAMED])
    return Scheme(names, named.scheme_level, list(dict.fromkeys(lacking)))


def _bundled_for(profile: Profile) -> Profile | None:
    if not (level := _level_of(profile)):
        return None
    bundled = map(read_profile, bundled_profiles().values())
    alike = [each for each in bundled if _level_of(each) == level]
    # A level of PAD has one profile for the full system, and one for detection alone.
    is_full = profile.level_tested is PadLevel.FULL_SYSTEM
    nearest = (each for each in alike if (each.level_tested is PadLevel.FULL_SYSTEM) == is_full)
    return next(chain(nearest, alike), None)


def _level_of(profile: Profile) -> tuple[Standard, str] | None:
    if not (profile.standards and profile.scheme_level):
        return None
    # "BioLevel 2+" and "level 2 plus" are one level.
    level = re.search(r"\d+\+?", re.sub(r"[\s-]*(plus|\+)", "+", profile.scheme_level.lower()))
    return level and (standards.known_as(profile.standards[0]), level[0])


def _settings(demands: list[_Demand], least: _Demand) -> int:
    """Returns in how many SETTINGs, or species, at least that much is asked."""
    return sum(each.settings for each in demands if each.covers(least))


def _demands(profile: Profile) -> Iterator[_Demand]:
    """Yields those of the TESTs that decide the verdict."""
    for test in profile.test:
        if profile.decides(test):
            size = test.min_people, test.share, len(test.planned_settings)
            yield from (
                _Demand(c.metric, c.at_most, c.confidence or 0, *size) for c in test.criteria
            )
    for scores in profile.technology_test:
        size = scores.min_people, scores.min_subjects * scores.min_trials, 1
        for each in (each for each in scores.criteria if not each.moves_threshold):
            yield _Demand(each.metric, each.at_most, each.confidence or 0, *size)
