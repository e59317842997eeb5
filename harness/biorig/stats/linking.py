"""Finds the people behind the ids of samples, from the rows that say two are of one person."""

import numpy as np

from biorig.stats.arrays import Flags, Numbers
from biorig.stats.comparisons import Labels


def linked(reference: Labels, probe: Labels, mated: Flags) -> Numbers:
    """Returns a number for each id, which is the same for those that mated rows link."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = np.ones(mated.sum(), bool), (reference.codes[mated], probe.codes[mated])
    graph = coo_array(links, (len(probe.names),) * 2)
    person: Numbers = connected_components(graph, directed=False)[1]
    return person
