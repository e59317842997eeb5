"""The intervals of one column of a table, in a report or in the console."""

from collections.abc import Iterable, Iterator

from biorig.method.status import Rate
from biorig.method.verdict.intervals import parts, stated
from biorig.report.blocks import Cell, Gauge
from biorig.stats.words import Stated


class IntervalColumn:
    """Labels intervals. A method or confidence that all share is said once, in the title."""

    def __init__(self, intervals: Iterable[Stated | None]) -> None:
        shown = [each for each in intervals if each]
        self._method = _shared({each.method for each in shown})
        self._confidence = _shared({each.confidence for each in shown})

    @classmethod
    def of(cls, rates: Iterable[Rate]) -> "IntervalColumn":
        return cls(stated(part) for rate in rates for part in parts(rate))

    @property
    def name(self) -> str:
        """Such as "95% interval (FIDO bootstrap)"."""
        return f"{self._confidence} interval".strip() + f" ({self._method})" * bool(self._method)

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]

    def cell(self, rate: Rate) -> Cell:
        """Returns a rate's interval. A sum has those of its parts."""
        if shown := stated(rate):
            return Cell(shown.brief, "\n".join(self._notes(shown)))
        terms = [
            f"{part.metric.upper()}: {'; '.join([shown.brief, *self._notes(shown)])}"
            for part in parts(rate)
            if (shown := stated(part))
        ]
        return Cell("a sum of two parts" * bool(terms), "\n".join(terms), "quiet")

    def text(self, shown: Stated | None) -> str:
        """Returns an interval as the lines that go under its rate."""
        return "\n".join([shown.brief, *self._notes(shown)]) if shown else ""

    def _notes(self, shown: Stated) -> Iterator[str]:
        confidence = "" if self._confidence else f"{shown.confidence} confidence"
        label = ", ".join(filter(None, ["" if self._method else shown.method, confidence]))
        return filter(None, [label, shown.beside])


def _shared(labels: set[str]) -> str:
    return labels.pop() if len(labels) == 1 else ""


def gauges(rates: Iterable[Rate]) -> list[Cell]:
    """Returns a gauge for each rate, all on one scale."""
    shown = [(rate, stated(rate)) for rate in rates]
    most = max((max(s.ends[1], rate.at_most or 0) for rate, s in shown if s), default=0) or 1

    def gauge(rate: Rate, low: float, high: float) -> Gauge:
        limit = None if rate.at_most is None else rate.at_most / most
        return Gauge(low / most, min((rate.value or 0) / most, 1), high / most, limit)

    return [Cell("", gauge=gauge(rate, *s.ends) if s else None) for rate, s in shown]
