"""The results of measuring one system. Rates are fractions, and intervals are two-sided."""

from dataclasses import dataclass

from biorig.stats.bounds import Interval
from biorig.stats.intervals import Basis
from biorig.stats.tries import Rate


@dataclass(frozen=True)
class Attack:
    """The rates of one attack species."""

    species: str
    accepted: Rate  # IAPAR; for PAD scores, APCER
    no_response: Rate  # APNRR
    riapar: float | None  # IAPAR + FRR. It has no interval but those of its two parts.


@dataclass(frozen=True)
class Spread:
    """One rate across demographic groups."""

    rates: dict[str, Rate]
    worst_over_geometric_mean: float | None
    gini: float | None


@dataclass(frozen=True)
class Rank:
    rank: int
    fnir: Rate


@dataclass(frozen=True)
class OperatingPoint:
    """The rates at one threshold. For PAD, FNMR is BPCER and FMR the worst species' APCER."""

    target_fmr: float | None  # None where the threshold was given
    threshold: float
    fmr: float
    fnmr: float
    false_matches: int
    false_non_matches: int
    supported: bool  # by enough non-mated scores
    fmr_interval: Interval | None
    fmr_interval_basis: Basis | None
    fnmr_interval: Interval | None
    fnmr_interval_basis: Basis | None
    frr: Rate  # takes in the mated rows without a score
    attacks: list[Attack]  # the worst first
    groups: dict[str, Spread]  # of "fmr" and "fnmr"
    ranks: list[Rank]
    fpir: Rate | None


@dataclass(frozen=True)
class Figures:
    """All that `measure` finds."""

    mated: int  # usable scores
    non_mated: int
    failures: int
    eer: float | None  # None for decisions, which have no curve
    eer_interval: Interval | None
    eer_interval_basis: Basis | None
    operating_points: list[OperatingPoint]
    mated_failures: Rate  # for PAD scores, BPNRR
    ranks: list[Rank]  # without a threshold: 1 - CMC
    people: int | None  # None when unknown: intervals then take the scores as independent
    left_out: int  # non-mated rows of one person
    distance: bool
    pad: bool
    confidence: float | None
    bootstrap: int
    seed: int
