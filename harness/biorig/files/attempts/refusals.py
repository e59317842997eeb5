"""Collects the rows of a table that are refused, so that a lab can correct them all at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from biorig.errors import Argument

MAX_CAUSES = 20
MAX_ROWS_NAMED = 8  # for one cause


class Refusals:
    """The causes, each with its rows. A cause may end in the option that settles it."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, str | None], list[int]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._rows)

    def add(self, rows: Iterable[int], cause: str, option: str | None = None) -> None:
        self._rows[cause, option] += rows

    def in_words(self) -> Iterator[tuple[str, ...]]:
        """Yields a line for each cause, in parts, from the top of the table down."""
        causes = sorted(self._rows.items(), key=lambda each: min(each[1]))
        for (cause, option), rows in causes[:MAX_CAUSES]:
            named = ", ".join(f"row {row}" for row in sorted(rows)[:MAX_ROWS_NAMED])
            more = f" and {len(rows) - MAX_ROWS_NAMED:,} more" * (len(rows) > MAX_ROWS_NAMED)
            yield f"{named}{more}: {cause}", *((" (", Argument(option), ")") if option else ())
        if rest := {row for _, rows in causes[MAX_CAUSES:] for row in rows}:
            yield (f"and {len(rest):,} more rows, from row {min(rest)} on",)
