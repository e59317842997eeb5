"""The figures of ISO/IEC 30107-3, for each species and for the bona fide presentations.

The rates that a criterion can judge are the TESTs' own. What is derived here decides nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from biorig.method.profile.pad_level import PadLevel
from biorig.method.profile.profile import Profile
from biorig.method.profile.scenario_test import Test
from biorig.method.status import DetectionStatus, FileCounts, Rate, Status, TestStatus
from biorig.method.vocabulary import NON_RESPONSE_RATES, Metric
from biorig.report.data.history import History
from biorig.report.standards import PAD, known_as
from biorig.stats.arrays import Floats


@dataclass(frozen=True)
class Share:
    count: int
    total: int
    value: float | None  # None where there is nothing under it

    @classmethod
    def of(cls, count: int, total: int) -> "Share":
        return cls(count, total, count / total if total else None)


@dataclass(frozen=True)
class Presented:
    """One TEST's bona fide presentations, or its attacks of one species in one SETTING."""

    test: str
    species: str | None  # None for the bona fide ones
    setting: str | None  # as its rates have it, which is mostly the species
    presentations: int
    non_responses: int
    # Of those. Any others have no recorded cause, as in a corpus or in some imported tables.
    time_outs: int
    refusals: int  # the TOE said that it could not use the sample, or reported an error
    mean_ms: float | None
    derived: dict[str, Share]  # "apar", "caprr" and "fta", where they apply
    explored_successes: int = 0  # outside the plan. Each is one more error and try of the species.

    @property
    def is_unanswered(self) -> bool:
        return 0 < self.presentations == self.non_responses


@dataclass(frozen=True)
class Duration:
    """The mean time of one TEST's attack presentations, or of its bona fide ones."""

    test: str
    of_attacks: bool
    presentations: int
    mean_ms: float


@dataclass(frozen=True)
class PadRates:
    level: PadLevel
    detects_only: bool  # nothing is enrolled or compared, in any TEST
    presented: list[Presented]
    durations: list[Duration]

    def of_test(self, test: str) -> list[Presented]:
        return [each for each in self.presented if each.test == test]

    def count_species(self, *tests: str) -> int:
        """Returns how many species were presented in those TESTs, or in any."""
        made = (e for e in self.presented if e.presentations and (not tests or e.test in tests))
        return len({each.species for each in made} - {None})


def pad_rates(history: History, status: Status) -> PadRates | None:
    """Returns those figures, or None unless the evaluation is about attack detection."""
    evaluation, profile = history.evaluation, history.evaluation.profile
    if not ((level := profile.level_tested) and _is_about_detection(profile)):
        return None
    presented: list[Presented] = []
    durations: list[Duration] = []
    for test in status.tests:
        if progress := evaluation.tests.get(test.id):
            presented += _at_a_bench(history, progress.test, test, level)
            ms = _durations(history, test.id, list(progress.settings))
            durations += _mean(test.id, progress.test.kind.is_attack, ms.size, _mean_ms(ms))
        elif test.technology and (files := test.technology.detection):
            presented += (_of_files(test.id, each) for each in (files.bona_fide, *files.species))
            durations += _durations_of_files(test.id, files)
    can_enrol = bool(profile.test) and evaluation.created.traits.enrols
    return PadRates(level, not profile.compares(can_enrol), presented, durations)


def _is_about_detection(profile: Profile) -> bool:
    """Tells whether it says so, by its level or its first standard, or tests detection alone."""
    return (
        bool(profile.pad_level or (profile.standards and known_as(profile.standards[0]) is PAD))
        or any(not test.kind.needs_reference for test in profile.test)
        or any(test.judges_pad for test in profile.technology_test)
    )


def _at_a_bench(
    history: History, test: Test, status: TestStatus, level: PadLevel
) -> Iterator[Presented]:
    """Yields one for each non-response rate, which is over all the presentations that count."""
    of_everybody = (rate for rate in status.rates if not rate.group)
    rates = {r.setting: r for r in of_everybody if r.metric in NON_RESPONSE_RATES}
    species = {each.id: each.species_name for each in test.settings if test.kind.is_attack}
    explored = {each.id: each.explored.successes for each in status.settings if each.explored}
    for setting, rate in rates.items():
        settings = [setting] if setting else [each.id for each in status.settings]
        successes = sum(explored.get(each, 0) for each in settings)
        yield Presented(
            test.id,
            species[setting] if setting else None,
            setting,
            rate.total,
            rate.count,
            sum(history.time_outs[test.id, each] for each in settings),
            sum(history.refusals[test.id, each] for each in settings),
            _mean_ms(_durations(history, test.id, settings)),
            dict(_derived(test, status, rate, level, successes)),
            successes,
        )


def _derived(
    test: Test, status: TestStatus, unanswered: Rate, level: PadLevel, explored: int
) -> Iterator[tuple[str, Share]]:
    """Yields the rates that follow from the counts. A sample is acquired if the TOE decided."""
    kind, count, total = test.kind, unanswered.count, unanswered.total
    if not kind.is_attack:
        if level is PadLevel.DATA_CAPTURE and Metric.FTA not in kind.metrics:
            yield "fta", Share.of(count, total)
        return
    if not kind.wants_reject:
        trials = next(each.trials for each in status.settings if each.id == unanswered.setting)
        yield "caprr", Share.of(trials.total - trials.match + explored, trials.total + explored)
    yield "apar", Share.of(total - count, total)


def _durations(history: History, test: str, settings: list[str]) -> Floats:
    ms: Floats = np.concatenate([history.series((test, each)).duration_ms for each in settings])
    return ms[~np.isnan(ms)]


def _mean_ms(ms: Floats) -> float | None:
    return round(float(ms.mean()), 1) if ms.size else None


def _mean(test: str, of_attacks: bool, count: int, mean_ms: float | None) -> list[Duration]:
    return [] if mean_ms is None else [Duration(test, of_attacks, count, mean_ms)]


def _ms_of(files: FileCounts) -> float | None:
    return None if files.mean_duration_s is None else round(1000 * files.mean_duration_s, 1)


def _of_files(test: str, files: FileCounts) -> Presented:
    counts = files.files, files.non_responses, 0, 0
    return Presented(test, files.species, files.species, *counts, _ms_of(files), {})


def _durations_of_files(test: str, files: DetectionStatus) -> Iterator[Duration]:
    for of_attacks, each in (False, files.bona_fide), (True, files.attacks):
        yield from _mean(test, of_attacks, each.files, _ms_of(each))
