"""Says how each score file was read."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from biorig.files.scores.table import Reading


def reading_lines(readings: Sequence["Reading"]) -> Iterator[str]:
    for each in readings:
        others = f"; other lines passed over: {each.passed_over:,}" if each.passed_over else ""
        yield f"Read {each.file} as {each.layout}; rows: {each.rows:,}{others}"
        for column in each.columns:
            name = f"column {column.name}" if column.name.isdecimal() else column.name
            yield f"  {name:24} {column.role or 'not used'}"
