"""How unequal a rate is across demographic groups. Plain Python, for verdicts and reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean


@dataclass(frozen=True, kw_only=True)
class Inequality:
    """The summary measures of one rate over groups. `undefined` says why any of them is None."""

    gini: float | None = None
    worst_over_geometric_mean: float | None = None
    largest_difference: float | None = None
    largest_ratio: float | None = None
    worst_over_overall: float | None = None  # over the rate of these groups together
    undefined: str | None = None

    @property
    def in_words(self) -> str:
        """Each measure that has a value, and why the others have none."""
        points = self.largest_difference and 100 * self.largest_difference
        measures = {
            "Gini {:.3f}": self.gini,
            "worst over geometric mean {:.2f}": self.worst_over_geometric_mean,
            "largest ratio {:.2f}": self.largest_ratio,
            "largest difference {:.3g} points": points or None,
            "worst over overall {:.2f}": self.worst_over_overall,
        }
        known = ", ".join(words.format(v) for words, v in measures.items() if v is not None)
        if not self.undefined:
            return known
        which = f"{known}; the other measures" if known else "the measures"
        return f"{which} are undefined, as {self.undefined}"


def inequality(counts: Sequence[tuple[int, int]]) -> Inequality:
    """Returns the measures from each group's errors and tries, without groups that have none."""
    rates = [errors / tries for errors, tries in counts if tries]
    if len(rates) < 2:
        return Inequality(undefined="fewer than two groups were measured")
    best, worst = min(rates), max(rates)
    if not worst:
        return Inequality(largest_difference=0.0, undefined="no group had an error")
    errors, tries = map(sum, zip(*counts, strict=True))
    return Inequality(
        gini=gini(rates),
        worst_over_geometric_mean=worst_over_geometric_mean(rates),
        largest_difference=worst - best,
        largest_ratio=worst / best if best else None,
        worst_over_overall=worst * tries / errors,
        undefined=None if best else "a group had no error",
    )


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
