"""The results of comparing two versions. A difference is B's rate less A's, as a fraction."""

from dataclasses import dataclass
from typing import Any, Self

from biorig.stats.bounds import Interval
from biorig.stats.difference import Difference


@dataclass(frozen=True)
class ComparedPoint:
    """Two versions at one target FMR, or at given thresholds. What was not measured is None."""

    target_fmr: float | None
    thresholds: tuple[float, float]
    supported: bool = True  # by enough non-mated scores
    fnmr_difference: float | None = None
    interval: Interval | None = None
    p_value: float | None = None
    fnmr: Difference | None = None  # those three again, with both rates
    frr: Difference | None = None  # takes in the mated failures
    fmr: Difference | None = None  # at given thresholds
    from_tail: bool = False  # the thresholds' uncertainty is that of a thinned table's kept rows

    @classmethod
    def of(cls, fnmr: Difference, target_fmr: float | None = None, **others: Any) -> Self:
        return cls(
            target_fmr,
            fnmr_difference=fnmr.difference,
            interval=fnmr.interval,
            p_value=fnmr.p_value,
            fnmr=fnmr,
            **others,
        )


@dataclass(frozen=True)
class Comparison:
    """How B differs from A."""

    a: str
    b: str
    paired_by: str  # "person", or "linked ids"
    people: int
    confidence: float
    simulated: bool
    operating_points: list[ComparedPoint]
    eer: Difference | None
    mated_failures: Difference  # the share of mated comparisons without a score, or `lacking`
    non_mated_failures: tuple[int, int]
    lacking: tuple[int, int]  # mated comparisons that only the other version's TEST came to
    conclusion: str = ""

    def shows(self, difference: Difference) -> bool:
        """Whether chance is an unlikely cause of a difference."""
        return difference.p_value < 1 - self.confidence
