"""How unequal a rate is across demographic groups. Plain Python, for verdicts and reports."""

from collections.abc import Sequence
from statistics import fmean, geometric_mean


def worst_over_geometric_mean(rates: Sequence[float]) -> float | None:
    """Returns the worst rate over the geometric mean; None for one group, or a rate of 0."""
    if len(rates) < 2 or not all(rates):
        return None
    return max(rates) / geometric_mean(rates)


def gini(rates: Sequence[float]) -> float | None:
    """Returns the Gini coefficient, from 0 (all equal) to 1. None with no errors or one group."""
    k = len(rates)
    if k < 2 or not any(rates):
        return None
    differences = 2 * sum((2 * place - k + 1) * rate for place, rate in enumerate(sorted(rates)))
    return k / (k - 1) * differences / (2 * k * k * fmean(rates))
