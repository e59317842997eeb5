"""Which method a rate's interval follows, and which interval a reader is shown."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from biorig.method.profile.profile import Profile
from biorig.method.profile.scenario_test import Criterion
from biorig.method.profile.technology_test import ScoreCriterion
from biorig.method.status import Rate, Term
from biorig.method.vocabulary import OF_PAIRS, Metric
from biorig.stats.intervals import Procedure, binomial_limit
from biorig.stats.words import Stated


def procedure_of(
    profiles: Sequence[Profile], test: str | None, metric: str, criterion: Criterion | None = None
) -> Procedure:
    """Returns the method of a rate's criterion, or else its TEST's, or else the profile's.

    Only a criterion with a confidence has a method. Where several disagree, it is the default.
    """
    if criterion and criterion.confidence:
        return Procedure(criterion.method, criterion.seed)
    tests = [each for profile in profiles for each in (*profile.test, *profile.technology_test)]
    of_profile = _choosing(each for one in tests for each in one.criteria)
    of_test = _choosing(each for one in tests if one.id == test for each in one.criteria)
    nearest = [each for each in of_test if each.metric == metric] or of_test or of_profile
    if len({each.method for each in nearest}) != 1:
        return Procedure()
    return Procedure(nearest[0].method, nearest[0].seed)


def _choosing(criteria: Iterable[Criterion]) -> list[Criterion]:
    """Returns the criteria that could name a method."""
    return [
        each
        for each in criteria
        if each.confidence and not (isinstance(each, ScoreCriterion) and each.moves_threshold)
    ]


def stated(rate: Rate | Term) -> Stated | None:
    """Returns the interval to show: the one-sided one that a criterion judges, if there is one.

    The two-sided one is at another confidence, and beside the verdict would seem to deny it.
    """
    if not (rate.interval and (basis := rate.interval_basis)):
        return None
    tries = tries_of(rate.metric)
    if rate.bound is None or rate.confidence is None:
        return Stated(rate.interval, basis, tries)
    if rate.method not in (None, "cautious", basis.method):  # an interval that 0.1.0 stored
        basis = replace(basis, method=rate.method)
        if rate.method == "exact":
            basis = replace(basis, unit="presentation", units=rate.total)
    beside = None
    if basis.over_presentations:
        beside = 0.0, binomial_limit(rate.count, rate.total, rate.confidence)
    basis = replace(basis, confidence=rate.confidence, over_presentations=beside)
    return Stated((0.0, rate.bound), basis, tries, one_sided=True)


def parts(rate: Rate) -> Sequence[Rate | Term]:
    """Returns what has the intervals of a rate: itself or, for a sum, its terms."""
    return rate.terms if rate.metric is Metric.RIAPAR else [rate]


def in_words(rate: Rate) -> str:
    """Returns a rate's interval with its labels, or a sum's parts'. Empty if there is none."""
    return "; ".join(
        f"{part.metric.upper()}: " * (part is not rate) + str(shown)
        for part in parts(rate)
        if (shown := stated(part))
    )


def tries_of(metric: str) -> str:
    """Returns what a rate is a share of, in the plural."""
    if metric == Metric.FTE:
        return "enrolments"
    return "comparisons" if metric in OF_PAIRS else "presentations"
