"""The score of two embeddings. This one definition serves a bench, a table and a matrix."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from biorig.stats.arrays import Floats

Metric = Literal["cosine", "euclidean"]
Vectors = NDArray[np.float32]

NUMBER = "<f4"  # a template is nothing but these
DECIMALS = 12  # of a cosine, so that equal angles tie, and 0.6 is at a threshold of 0.6


def scores(metric: Metric, probes: NDArray[Any], references: NDArray[Any]) -> Floats:
    """Returns the cosines or the distances along the last axis, in double precision."""
    one, other = probes.astype(float, copy=False), references.astype(float, copy=False)
    if metric == "euclidean":
        apart = one - other
        return np.asarray(np.sqrt(np.vecdot(apart, apart)))
    lengths = np.sqrt(np.vecdot(one, one) * np.vecdot(other, other))
    return np.asarray(np.round(np.vecdot(one, other) / lengths, DECIMALS))


def are_usable(metric: Metric, vectors: Vectors) -> NDArray[np.bool_]:
    """Returns which vectors can be compared: finite ones and, for a cosine, not all zeros."""
    finite = np.isfinite(vectors).all(axis=-1)
    return np.asarray(finite & vectors.any(axis=-1) if metric == "cosine" else finite)
