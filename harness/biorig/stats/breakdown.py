"""The rates at a threshold: overall, for each attack species and for each demographic group."""

import numpy as np

from biorig.errors import BadInput
from biorig.stats.arrays import Flags
from biorig.stats.comparisons import Comparisons, Labels
from biorig.stats.inequality import gini, worst_over_geometric_mean
from biorig.stats.results import Attack, Spread
from biorig.stats.tries import Rate, Tries

MAX_KINDS = 200  # of species, and of groups


class Breakdown:
    """Splits one system's rates. Each method takes a flag for each row: whether it matched."""

    def __init__(self, comparisons: Comparisons, confidence: float | None) -> None:
        self.usable = usable = np.isfinite(comparisons.score)
        mated, non_mated = comparisons.classes()

        def of_person(rows: Flags) -> Tries:
            """Counts rows by their reference's person, who for an attack is the one attacked."""
            return Tries(rows, confidence, comparisons.reference)

        def of_pair(rows: Flags) -> Tries:
            return Tries(rows, confidence, comparisons.reference, comparisons.probe)

        self.presented = of_person(mated)
        self.mated, self.non_mated = of_person(mated & usable), of_pair(non_mated & usable)
        self._pad = comparisons.pad
        self._species = {
            name: (of_person(rows), of_person(rows & usable))
            for name, rows in kinds(comparisons.species, "species").items()
        }
        self._groups = {
            name: (of_person(rows & mated & usable), of_pair(rows & non_mated & usable))
            for name, rows in kinds(comparisons.group, "groups").items()
        }

    def attacks(self, matched: Flags) -> list[Attack]:
        """Returns each species' rates, the worst first."""
        frr = None if self._pad or not self._species else self.presented.rate(~matched).value
        found = []
        for name, (presented, answered) in self._species.items():
            accepted = answered.rate(matched)
            riapar = None if accepted.value is None or frr is None else accepted.value + frr
            found.append(Attack(name, accepted, presented.rate(~self.usable), riapar))
        return sorted(found, key=lambda a: 1 if a.accepted.value is None else -a.accepted.value)

    def groups(self, matched: Flags) -> dict[str, Spread]:
        """Returns how the FNMR and the FMR vary across the groups."""
        groups = self._groups.items()
        if not groups:
            return {}
        return {
            "fnmr": _spread({name: mated.rate(~matched) for name, (mated, _) in groups}),
            "fmr": _spread({name: non_mated.rate(matched) for name, (_, non_mated) in groups}),
        }


def kinds(labels: Labels | None, what: str) -> dict[str, Flags]:
    """Returns the rows of each name but the empty one. `what` is for the error."""
    if labels is None:
        return {}
    if len(labels.names) > MAX_KINDS:
        raise BadInput(f"more {what} than the limit of {MAX_KINDS}; is it the right column?")
    return {name: labels.codes == code for code, name in enumerate(labels.names) if name}


def _spread(rates: dict[str, Rate]) -> Spread:
    measured = [rate.value for rate in rates.values() if rate.value is not None]
    return Spread(rates, worst_over_geometric_mean(measured), gini(measured))
