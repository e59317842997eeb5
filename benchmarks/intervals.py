"""How often 95% intervals hold the truth, in seeded crews whose results are correlated.

Each person has a level for their mated scores and one for their non-mated scores, and each pair
a likeness. All are normal, so the true rates are known exactly. Exits 1 below 93%.

Usage: python benchmarks/intervals.py [CREWS]
"""

import sys
from statistics import NormalDist

import numpy as np

from biorig.stats.comparisons import Comparisons
from biorig.stats.measure import MeasureOptions, measure

NORMAL = NormalDist()
TRIALS = 10
LEAST = 0.93
# The share of a score's variance that goes with the people; FRR; FAR.
WORLDS = [(0.2, 0.05, 0.01), (0.6, 0.05, 0.01), (0.6, 0.01, 0.001)]


def crew(random: np.random.Generator, people: int, shared: float, apart: float) -> Comparisons:
    """Both classes have a variance of 1. Every ordered pair is compared once."""
    sheep, wolves = random.normal(size=(2, people))
    own = np.repeat(np.arange(people), TRIALS)
    mated = apart + shared**0.5 * sheep[own] + (1 - shared) ** 0.5 * random.normal(size=len(own))
    a, b = np.nonzero(~np.eye(people, dtype=bool))
    likeness = random.normal(size=(people, people))[np.minimum(a, b), np.maximum(a, b)]
    non_mated = (shared / 3) ** 0.5 * (wolves[a] + wolves[b] + likeness)
    non_mated += (1 - shared) ** 0.5 * random.normal(size=len(a))
    return Comparisons.of_people(np.append(mated, non_mated), np.append(own, a), np.append(own, b))


def main() -> None:
    crews = int(sys.argv[1]) if sys.argv[1:] else 400
    random, worst = np.random.default_rng(0), 1.0
    print(f"{crews} crews each. Held (median width)")
    print(f"{'People':>6} {'Shared':>6} {'FRR':>5} {'FAR':>5}", end="")
    print("".join(f"{name:>17}" for name in ("FRR", "FAR", "FNMR at that FMR", "EER")))
    for people in (25, 245):
        for shared, frr, far in WORLDS:
            threshold = NORMAL.inv_cdf(1 - far)
            apart = threshold - NORMAL.inv_cdf(frr)
            truth = np.array([frr, far, frr, NORMAL.cdf(-apart / 2)])
            ends = []
            for seed in range(crews):
                asked = MeasureOptions([far], [threshold], seed=seed)
                found = measure(crew(random, people, shared, apart), asked)
                at_fmr, fixed = found.operating_points
                ends.append(
                    [
                        fixed.frr.interval,
                        fixed.fmr_interval,
                        at_fmr.fnmr_interval,
                        found.eer_interval,
                    ]
                )
            low, high = np.array(ends).T
            held = ((truth >= low.T) & (truth <= high.T)).mean(axis=0)
            worst = min(worst, *held)
            cells = zip(held, np.median(high - low, axis=1), strict=True)
            print(f"{people:6} {shared:6} {frr:5} {far:5}", end="")
            print("".join(f"{share:8.1%} ({width:6.2%})" for share, width in cells), flush=True)
    sys.exit(int(worst < LEAST))


if __name__ == "__main__":
    main()
