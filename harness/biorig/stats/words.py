"""Rates and intervals as people read them: at a terminal, on a page and in a report."""

from dataclasses import dataclass
from decimal import Decimal

from biorig.stats.intervals import Basis

METHODS = {
    "cautious": "laboratory's method",
    "iso": "ISO/IEC 19795-1 variance",
    "fido": "FIDO bootstrap",
    "exact": "Clopper-Pearson",
    "threshold": "bootstrap of the threshold",
}
UNITS = {"person": "people", "pair": "pairs", "presentation": "presentations"}


def percent(share: float) -> str:
    """Formats a share to three digits, or more where those would round to 100%."""
    digits = 6 if 0.999 < share < 1 else 3
    return f"{Decimal(f'{100 * share:.{digits}g}'):f}%"


@dataclass(frozen=True)
class Stated:
    """An interval, with all that must be said beside it."""

    ends: tuple[float, float]
    basis: Basis
    tries: str = "presentations"  # what the rate is a share of
    one_sided: bool = False  # it is an upper bound, at the basis's confidence

    @property
    def method(self) -> str:
        return METHODS[self.basis.method]

    @property
    def confidence(self) -> str:
        return f"{'one-sided ' * self.one_sided}{100 * self.basis.confidence:g}%"

    @property
    def brief(self) -> str:
        """Its ends and its unit, such as "0% to 24.6% over 15 people"."""
        if self.ends == (0, 1):
            return f"{self._units}: too few"
        # The rate's own counts say how many tries there were.
        units = self.tries if self.basis.unit == "presentation" else self._units
        return f"{self._range(*self.ends)} over {units}"

    @property
    def beside(self) -> str:
        """The interval that takes the tries as independent, or nothing if this one is not wide."""
        ends = self.basis.over_presentations
        return f"{self._range(*ends)} over {self.tries}" if ends else ""

    def __str__(self) -> str:
        name = f"{self.confidence} {'bound' if self.one_sided else 'interval'}"
        if self.ends == (0, 1):
            words = f"too few for a {name}"
        elif self.one_sided:
            words = f"{name} of {percent(self.ends[1])}"
        else:
            words = f"{name} {self._range(*self.ends)}"
        beside = f", or {self.beside} taken as independent" * bool(self.beside)
        return f"{words} ({self.method}, over {self._units}){beside}"

    @property
    def _plural(self) -> str:
        return self.tries if self.basis.unit == "presentation" else UNITS[self.basis.unit]

    @property
    def _units(self) -> str:
        if (count := self.basis.units) == 1:
            return f"1 {'person' if self.basis.unit == 'person' else self._plural[:-1]}"
        return self._plural if count is None else f"{count:,} {self._plural}"

    def _range(self, low: float, high: float) -> str:
        return f"up to {percent(high)}" if self.one_sided else f"{percent(low)} to {percent(high)}"


def duration(ms: float) -> str:
    if ms < 0.1:  # to which durations are rounded
        return "under 0.1 ms"
    return f"{ms / 1000:,.2f} s" if ms >= 1000 else f"{ms:.4g} ms"
