"""How often each method's 95% interval holds the true FRR, in the crews of intervals.py.

Usage: python benchmarks/interval_methods.py [CREWS]
"""

import sys
from typing import get_args

import numpy as np
from intervals import NORMAL, TRIALS, WORLDS

from biorig.stats.bounds import Method, by_person
from biorig.stats.intervals import interval


def main() -> None:
    crews = int(sys.argv[1]) if sys.argv[1:] else 400
    random, methods = np.random.default_rng(0), get_args(Method)
    print(f"{crews} crews each. Held (median width)")
    print(f"{'People':>6} {'Shared':>6} {'FRR':>5}", *(f"{method:>16}" for method in methods))
    for people in (25, 245):
        for shared, frr, _ in WORLDS:
            scores = shared**0.5 * random.normal(size=(crews, people, 1))
            scores = scores + (1 - shared) ** 0.5 * random.normal(size=(crews, people, TRIALS))
            errors = (scores < NORMAL.inv_cdf(frr)).sum(axis=2).tolist()
            counts = [by_person((own, TRIALS) for own in crew) for crew in errors]
            print(f"{people:6} {shared:6} {frr:5}", end="")
            for method in methods:
                low, high = np.array([interval(each, method=method) for each in counts]).T
                held = np.mean((low <= frr) & (frr <= high))
                print(f"{held:8.1%} ({np.median(high - low):6.2%})", end="")
            print(flush=True)


if __name__ == "__main__":
    main()
