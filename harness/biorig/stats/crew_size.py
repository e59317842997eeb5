"""How many people and TRIALs a claim needs."""

from dataclasses import dataclass
from statistics import NormalDist

from biorig.errors import BadInput
from biorig.stats.bounds import (
    Method,
    Moments,
    check_confidence,
    clopper_pearson,
    flawless_bound,
    least,
    pairs_of,
)

# These take a pair's variance so many times: once for each of its people, and FIDO's for both.
_TIMES_OF_A_PAIR = {"iso": 2, "fido": 3}

MAX_PEOPLE = 10**9


@dataclass(frozen=True)
class Size:
    people: int
    trials_each: int  # for each person; if non-mated, for each ordered pair
    trials: int
    errors: float  # expected
    bound: float  # that a crew with just the expected errors gets


def size_for(
    at_most: float,
    confidence: float,
    *,
    expected: float = 0.0,
    trials_each: int = 1,
    correlation: float = 0.1,
    non_mated: bool = False,
    method: Method = "cautious",
) -> Size:
    """Returns the smallest crew whose bound is within `at_most` if it errs as expected.

    `correlation` is that between two tries of one unit: a person or, if non-mated, a pair.
    """
    check_confidence(confidence)
    if not 0 <= expected < at_most < 1:
        raise BadInput(
            f"a claim of {at_most} with an expected rate of {expected} cannot be shown; "
            "give fractions (5% is 0.05), with the expected rate below the claim"
        )
    if trials_each < 1 or not 0 <= correlation <= 1:
        raise BadInput("give at least 1 TRIAL each, and a correlation from 0 to 1")
    tries = trials_each * (2 if non_mated else 1)
    square = expected**2 + expected * (1 - expected) * (correlation + (1 - correlation) / tries)

    def bound(people: int, units: int) -> float:
        if method == "exact":
            return clopper_pearson(units * tries * expected, units * tries, confidence)
        if method == "cautious":
            sharing_a_person = 2 * units * (people - 2) if non_mated else 0
            load = (people - 1) * expected if non_mated else expected
            variance = units * square + sharing_a_person * expected**2
            return Moments(units * expected, variance, max(1, load), units).upper(confidence)
        variance = (square - expected**2) / units * (_TIMES_OF_A_PAIR[method] if non_mated else 1)
        normal = expected + NormalDist().inv_cdf(confidence) * variance**0.5
        return max(normal, flawless_bound(units, units * tries, confidence, method))

    def size(people: int) -> Size:
        units = pairs_of(people) if non_mated else people
        trials = units * tries
        return Size(people, trials_each, trials, trials * expected, bound(people, units))

    crews = range(2 if non_mated else 1, MAX_PEOPLE + 1)
    if not (fewest := least(lambda people: size(people).bound <= at_most, crews)):
        raise BadInput(f"that claim needs more than {MAX_PEOPLE:,} people; make a looser one")
    return size(fewest)
