"""The types of array that the statistics work on."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Numbers = NDArray[np.integer]

PIECE = 1 << 22


def in_pieces(columns: Sequence[Numbers], rows: Flags) -> Iterator[list[Numbers]]:
    """Yields the chosen rows a few million at a time, as whole copies would double the memory."""
    for start in range(0, len(rows), PIECE):
        yield [column[start : start + PIECE][rows[start : start + PIECE]] for column in columns]
