"""FIDO's bound: a percentile of the rate over crews that are drawn again from the same people."""

from collections.abc import Mapping

import numpy as np

REPLICATES = 1000


def bootstrap_bound(
    units: Mapping[tuple[int, ...], tuple[int, int]], confidence: float, seed: int
) -> float:
    """A pair is drawn as often as the product of the draws of its two people."""
    from scipy.sparse import csr_array

    # A lone person is paired with an extra one, numbered -1, who is always drawn once.
    people, places = np.unique([(*unit, -1)[:2] for unit in units], return_inverse=True)
    first, second = places.reshape(-1, 2).T
    real = people >= 0
    size = int(real.sum())
    errors, tries = (
        csr_array((column, (first, second)), shape=(len(people), len(people)))
        for column in np.array(list(units.values()), dtype=float).T
    )
    # An audit must get the same bound in years to come, and only this generator's stream is frozen.
    random = np.random.RandomState(seed % 2**32)
    rates = []
    for _ in range(REPLICATES // 100):
        weights = np.ones((len(people), 100))
        weights[real] = np.transpose(
            [np.bincount(drawn, minlength=size) for drawn in random.randint(size, size=(100, size))]
        )
        failed, tried = ((weights * (table @ weights)).sum(axis=0) for table in (errors, tries))
        rates.append(failed[tried > 0] / tried[tried > 0])
    return float(np.quantile(np.concatenate(rates), confidence, method="inverted_cdf"))
