"""FIDO's bound: a percentile of the rate over crews that are drawn again from the same people."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from biorig.stats.arrays import Floats, Numbers

REPLICATES = 1000
_AT_ONCE = 100

# From how often each person (row) is drawn into each crew (column), those crews' errors and tries.
_Counter = Callable[[Floats], tuple[Floats, Floats]]


def percentiles(
    people: Sequence[tuple[int, int]], pairs: ArrayLike | None, levels: Sequence[float], seed: int
) -> list[float]:
    """Returns percentiles, from each person's errors and tries and any pairs that err.

    The draws go to people in an order that follows from their results, and never from a name.
    """
    errors, tries = np.array(people, dtype=np.int64).T
    count = _of_people(errors, tries) if pairs is None else _of_pairs(np.asarray(pairs), tries)
    failed, tried = np.hstack([count(drawn) for drawn in _crews(len(people), seed)])
    rates = failed[tried > 0] / tried[tried > 0]
    return [float(each) for each in np.quantile(rates, levels, method="inverted_cdf")]


def _crews(size: int, seed: int) -> Iterator[Floats]:
    # An audit must get the same bound in years to come, and only this generator's stream is frozen.
    random = np.random.RandomState(seed % 2**32)
    for _ in range(REPLICATES // _AT_ONCE):
        cells = random.randint(size, size=(_AT_ONCE, size)).T * _AT_ONCE + np.arange(_AT_ONCE)
        yield np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(float)


def _of_people(errors: Numbers, tries: Numbers) -> _Counter:
    order = np.lexsort([errors, tries])  # so that a try which turns into an error lowers no crew
    return lambda drawn: (errors[order] @ drawn, tries[order] @ drawn)


def _of_pairs(pairs: Numbers, tries: Numbers) -> _Counter:
    """Counts pairs, each drawn as often as the product of the draws of its two people.

    Its tries are taken to go with the product of theirs, which spares a table of all pairs and
    is exact where all meet all equally often.
    """
    from scipy.sparse import csr_array

    place = _canonical_places(pairs, tries)
    first, second, errors = pairs.T
    table = csr_array((errors, (place[first], place[second])), shape=(len(tries), len(tries)))
    own = tries[np.argsort(place)].astype(float)
    squares = own**2
    scale = own.sum() / 2 / (own.sum() ** 2 - squares.sum())
    return lambda drawn: (
        (drawn * (table @ drawn)).sum(axis=0),
        scale * ((own @ drawn) ** 2 - squares @ drawn**2),
    )


def _canonical_places(pairs: Numbers, tries: Numbers) -> Numbers:
    """Numbers people by their tries and by whom they err with: the colour refinement of a graph."""
    from scipy.sparse import csgraph, csr_array

    size, (first, second, errors) = len(tries), pairs.T
    kinds = _ranks(errors)
    random = np.random.RandomState(0)
    of_kind, of_other, of_own = (
        random.randint(2**64, size=n, dtype=np.uint64) for n in (kinds.max() + 1, size, size)
    )
    links = csr_array((of_kind[kinds], (first, second)), shape=(size, size))
    links += links.T

    def refined(colours: Numbers) -> Numbers:
        while (finer := _ranks(of_own[colours] + links @ of_other[colours])).max() > colours.max():
            colours = finer
        return colours

    # Refinement alone cannot tell a ring of three people from a ring of four.
    group = csgraph.connected_components(links > 0)[1]
    colours = refined(_ranks(_ranks(tries) * size + np.bincount(group)[group]))
    while (last := colours.max()) < size - 1:
        alike = np.flatnonzero(colours == np.argmax(np.bincount(colours) > 1))
        colours[alike[0]] = last + 1
        colours = refined(colours)
        if colours.max() == last + 1:  # that told nobody else apart, so their order is no matter
            colours[alike[2:]] = last + 2 + np.arange(len(alike) - 2)
    return colours


def _ranks(values: ArrayLike) -> Numbers:
    return np.unique(values, return_inverse=True)[1]
