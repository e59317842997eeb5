"""Searches of one probe among many references: CMC, FNIR and FPIR."""

from functools import cached_property

import numpy as np

from biorig.errors import BadInput
from biorig.stats.arrays import Flags, Floats, Numbers
from biorig.stats.comparisons import Comparisons, Labels
from biorig.stats.curve import Curve
from biorig.stats.results import SearchCounts
from biorig.stats.tries import Rate, Tries


class Searches:
    """One system's 1:N searches. A tie goes against the mate, and one with no score is missed.

    FPIR is over the searches that have no mate. With `remove_mates`, for a TEST's own scores, or
    where there are none such, it is over every search again, with its mate out of the gallery.
    """

    def __init__(
        self, comparisons: Comparisons, confidence: float | None = None, remove_mates: bool = False
    ) -> None:
        rows = comparisons[np.logical_or(*comparisons.classes())]
        search, person = _searches(rows)
        score = np.where(np.isfinite(rows.score), rows.similarity(), -np.inf)
        mated, size = rows.mated, len(person)
        self._mate, self._rival = np.full((2, size), -np.inf)
        np.maximum.at(self._mate, search[mated], score[mated])
        np.maximum.at(self._rival, search[~mated], score[~mated])
        ahead = np.bincount(search[~mated & (score >= self._mate[search])], minlength=size)
        self._rank = np.where(self._mate > -np.inf, ahead + 1, np.inf)
        self._longest = int(np.bincount(search[~mated]).max(initial=0)) + 1
        is_scored = np.maximum(self._mate, self._rival) > -np.inf
        self.shortest = int(np.bincount(search)[is_scored].min(initial=len(search)))  # in rows
        self._last_rank = comparisons.rest.rank if comparisons.rest else np.inf
        if comparisons.rest:
            self._longest = min(
                comparisons.rest.rank, int(comparisons.rest.crossing.references.sum())
            )
        has_mate = np.bincount(search[mated], minlength=size) > 0
        remove_mates = remove_mates or bool(comparisons.origin or has_mate.all())
        self._is_non_mated = (remove_mates | ~has_mate) & (self._rival > -np.inf)
        self._mated = Tries(has_mate, confidence, person)
        self._non_mated = Tries(self._is_non_mated, confidence, person)
        self.counts = SearchCounts(self._mated.count, self._non_mated.count, remove_mates)

    def fnir(self, rank: int, threshold: float = -np.inf) -> Rate:
        """Returns the rate of searches whose mate is beyond the rank, or below the threshold."""
        tries, erring = self.misses(rank, threshold)
        return tries.rate(erring)

    def fpir(self, threshold: float) -> Rate:
        """Returns the rate of searches without a mate that return a candidate."""
        tries, erring = self.false_positives(threshold)
        return tries.rate(erring)

    def misses(self, rank: int, threshold: float) -> tuple[Tries, Flags]:
        """Returns the searches that FNIR is over, and which of them err."""
        if rank < 1:
            raise BadInput(f"there is no rank {rank}; the best is 1")
        if rank > self._last_rank:
            kept = f"only those to rank {self._last_rank}" if self._last_rank else "no ranks"
            raise BadInput(f"these scores keep {kept}; run a TEST that has {rank} among its ranks")
        return self._mated, (self._rank > rank) | (self._mate < threshold)

    def false_positives(self, threshold: float) -> tuple[Tries, Flags]:
        """Returns the searches that FPIR is over, and which of them err."""
        return self._non_mated, self._rival >= threshold

    def cmc(self) -> Floats:
        """Returns the share of mates at each rank or better, from rank 1."""
        ranks = self._rank[np.isfinite(self._rank)].astype(int)
        found = np.bincount(ranks, minlength=self._longest + 1)[1 : self._longest + 1].cumsum()
        return np.asarray(found / self._mated.count)

    def threshold_at(self, fpir: float) -> float:
        """Returns the lowest similarity at which the FPIR does not exceed the target."""
        return self._curve.threshold_at(fpir)

    def trade_off(self, rank: int) -> tuple[Floats, Floats]:
        """Returns FPIR and FNIR at each corner of their curve."""
        thresholds, fpir, _ = self._curve.det()
        found = np.sort(self._mate[~self.misses(rank, -np.inf)[1]])
        missed = self._mated.count - len(found) + found.searchsorted(thresholds)
        return fpir, missed / self._mated.count

    @property
    def has_trade_off(self) -> bool:
        """Whether searches of both kinds have scores."""
        return bool(self._non_mated.count and np.isfinite(self._mate).any())

    @cached_property
    def _curve(self) -> Curve:
        return Curve.of(self._mate, self._rival[self._is_non_mated])


def _searches(rows: Comparisons) -> tuple[Numbers, Labels]:
    """Returns each row's search, and each search's person."""
    if rows.probe is None or rows.reference is None:
        raise BadInput("ranks need to know who searched; give reference and probe columns")
    probe = rows.probe.codes.astype(np.int64) << 32
    if rows.search is None:
        pairs = np.sort(probe | rows.reference.codes)
        if (pairs[1:] == pairs[:-1]).any():
            raise BadInput(
                "a probe meets a reference twice, so its searches cannot be told apart; "
                "add a column named search"
            )
    # Two people may each have a sample that is called "1".
    keys, search = np.unique(
        probe if rows.search is None else probe | rows.search.codes, return_inverse=True
    )
    return search, Labels(keys >> 32, rows.probe.names)
