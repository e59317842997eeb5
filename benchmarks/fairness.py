"""How often a good TOE and a bad one pass each criterion of the bundled profiles.

The good one errs at a third of the ceiling, and the bad one at twice the ceiling. People differ,
as docs/profiles.md describes. Crews are drawn here, and judged by biorig's bounds and criteria.
"""

import argparse
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState  # its stream is the same in every version

from biorig.files.evaluation import read_profile
from biorig.lab.setup.templates import file_of, profiles
from biorig.method.profile.scenario_test import Criterion, Test
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.state.counts import reached
from biorig.method.vocabulary import Metric
from biorig.stats.arrays import Numbers
from biorig.stats.bounds import Counts, by_person, upper_bound

CORRELATION = 0.1  # between two TRIALs of one person
PRONENESS = 0.5  # the standard deviation of a person's factor on false matches, whose mean is 1
GOOD, BAD = 1 / 3, 2  # times the ceiling

AnyTest = Test | TechnologyTest
Crew = Callable[[RandomState, bool], bool]  # draws one for the good TOE or the bad, and judges it


class Chances(NamedTuple):
    good: float  # of meeting the criterion, and reaching no limit of its TEST
    bad: float  # of meeting the criterion


def criteria_of(profile: str) -> Iterator[tuple[AnyTest, Criterion]]:
    found = read_profile(file_of(profile))
    tests: list[AnyTest] = [*found.test, *found.technology_test]
    return ((test, criterion) for test in tests for criterion in test.criteria)


def chances(test: AnyTest, criterion: Criterion, crews: int, seed: int = 0) -> Chances:
    models = {Metric.FTE: _enrolling, Metric.FAR: _strangers, Metric.FRR: _own, Metric.IAPAR: _own}
    passes, random = models[criterion.metric](test, criterion), RandomState(seed)
    good, bad = (sum(passes(random, is_good) for _ in range(crews)) for is_good in (True, False))
    return Chances(good / crews, bad / crews)


def _rate(criterion: Criterion, is_good: bool) -> float:
    return criterion.at_most * (GOOD if is_good else BAD)


def _meets(criterion: Criterion, counts: Counts) -> bool:
    how = criterion.method, criterion.seed
    bound = upper_bound(counts, criterion.confidence, *how) if criterion.confidence else None
    return not criterion.is_broken_by(Fraction(counts.errors, counts.tries), bound)


def _enrolling(test: AnyTest, criterion: Criterion) -> Crew:
    """Whoever cannot enrol is replaced."""

    def passes(random: RandomState, is_good: bool) -> bool:
        failed = random.negative_binomial(test.min_subjects, 1 - _rate(criterion, is_good))
        return _meets(criterion, by_person([(1, 1)] * failed + [(0, 1)] * test.min_subjects))

    return passes


def _own(test: AnyTest, criterion: Criterion) -> Crew:
    """Each person has a rate of their own: one for all SETTINGs, or one for each attack species."""
    assert not isinstance(test, TechnologyTest)
    is_attack, settings = test.kind.is_attack, len(test.planned_settings)

    def passes(random: RandomState, is_good: bool) -> bool:
        rate, weight = _rate(criterion, is_good), 1 / CORRELATION - 1
        species = settings if is_attack else 1
        own = random.beta(rate * weight, (1 - rate) * weight, (species, test.min_subjects))
        errors = random.binomial(test.min_trials, own, (settings, test.min_subjects))
        if is_good and _reaches_a_limit(test, errors):
            return False
        if is_attack:  # the bad TOE has one weak species, and resists the others wholly
            pools, tries = errors if is_good else errors[:1], test.min_trials
        else:
            pools, tries = errors.sum(axis=0, keepdims=True), test.min_trials * settings
        return all(_meets(criterion, by_person((n, tries) for n in p)) for p in pools.tolist())

    return passes


def _reaches_a_limit(test: Test, errors: Numbers) -> bool:
    """`errors` has a row for each SETTING, and a column for each SUBJECT.

    They are held against the limits on NON_MATCHes or successes, and against those on ERRORs too.
    """
    subject, subjects, setting, settings, whole = map(test.limit, test.limits)
    decided = sum(
        reached(sum(row), setting) or reached(sum(reached(n, subject) for n in row), subjects)
        for row in errors.tolist()
    )
    erring = sum(reached(n, test.limit("max_subject_errors")) for n in errors.max(axis=0).tolist())
    return (
        reached(decided, settings)
        or reached(errors.sum(), whole)
        or reached(erring, test.limit("max_test_errors"))
    )


def _strangers(test: AnyTest, criterion: Criterion) -> Crew:
    """A pair's rate is the TOE's, times the factors of its two people."""
    people, names = test.min_subjects, [str(n) for n in range(test.min_subjects)]
    if isinstance(test, TechnologyTest):  # each probe meets every other person's reference
        claims, tries = people - 1, test.min_trials
    else:  # each TRIAL claims the next seat
        claims, tries = test.min_trials * len(test.planned_settings), 1
    probe, turn = np.divmod(np.arange(people * claims), claims)
    claimed = (probe + 1 + turn % (people - 1)) % people
    counts = Counts(of_pairs=True)
    for one, other in zip(probe.tolist(), claimed.tolist(), strict=True):
        counts.add(names[one], names[other], 0, tries)

    def turn_into_errors(places: Numbers, sign: int) -> None:
        for one, other in zip(probe[places], claimed[places], strict=True):
            counts.add(names[one], names[other], sign, 1)
            counts.add(names[one], names[other], 0, -1)

    def passes(random: RandomState, is_good: bool) -> bool:
        factor = random.gamma(PRONENESS**-2, PRONENESS**2, people)
        expected = (factor[probe] * factor[claimed]).cumsum() * tries * _rate(criterion, is_good)
        matches = random.uniform(0, expected[-1], random.poisson(expected[-1]))
        places, times = np.unique(expected.searchsorted(matches), return_counts=True)
        places = places.repeat(np.minimum(times, tries))
        turn_into_errors(places, 1)
        is_met = _meets(criterion, counts)
        turn_into_errors(places, -1)
        return is_met

    return passes


def _row(test: AnyTest, criterion: Criterion, crews: int) -> str:
    rule = f"{criterion.metric.upper()} {100 * criterion.at_most:g}%"
    if criterion.confidence:
        rule += f", `{criterion.method}` at {criterion.confidence:.0%}"
    size = [test.min_subjects]
    if criterion.metric is not Metric.FTE:
        size.append(test.min_trials)
        if not isinstance(test, TechnologyTest) and len(test.planned_settings) > 1:
            size.append(len(test.planned_settings))
    good, bad = chances(test, criterion, crews)
    return f"{rule} | {' x '.join(map(str, size))} | {good:.1%} | {bad:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profiles", nargs="*", default=[each.id for each in profiles()])
    parser.add_argument("--crews", type=int, default=4000)
    asked = parser.parse_args()
    print("| Profile | Criterion | Size | Good TOE | Bad TOE |\n|---|---|---|---|---|")
    for name in asked.profiles:
        for test, criterion in criteria_of(name):
            print(f"| `{name}` | {_row(test, criterion, asked.crews)} |", flush=True)


if __name__ == "__main__":
    main()
