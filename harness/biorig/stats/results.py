"""The results of measuring one system. Rates are fractions, and intervals are two-sided."""

from dataclasses import dataclass, field

from biorig.stats.bounds import Interval
from biorig.stats.inequality import Inequality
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
class AttackEers:
    """The EERs between the mated, or bona fide, scores and the attacks."""

    attacks: int  # usable scores
    pooled: float  # of all species together, as ASVspoof gives it
    species: dict[str, float]


@dataclass(frozen=True)
class Spread(Inequality):
    """One rate across demographic groups."""

    rates: dict[str, Rate]


@dataclass(frozen=True)
class Across:
    """The FMR of one group's probes against one group's references. It has no interval."""

    reference: str
    probe: str
    rate: Rate


@dataclass(frozen=True)
class ByGroup:
    """The rates of one column's groups, at one threshold."""

    rates: dict[str, Spread]  # of "fnmr", "fmr", "fta" and, where the scores show any, "fte"
    # The rest is empty unless each person's group is known. FMR is then of pairs within a group.
    people: dict[str, int] = field(default_factory=dict)
    ungrouped: int = 0  # people
    across: list[Across] = field(default_factory=list)
    as_labelled: dict[str, Spread] = field(default_factory=dict)  # by each row's own label


@dataclass(frozen=True)
class Rank:
    rank: int
    fnir: Rate


@dataclass(frozen=True)
class SearchCounts:
    """The 1:N searches that FNIR and FPIR are over."""

    mated: int
    non_mated: int
    mates_removed: bool  # the latter are all the searches again, each without its mate


@dataclass(frozen=True)
class OperatingPoint:
    """The rates at one threshold. For PAD, FNMR is BPCER and FMR the worst species' APCER."""

    target_fmr: float | None  # None where the threshold was given
    threshold: float
    fmr: float | None  # None without non-mated rows: the target is then the pooled IAPAR's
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
    groups: dict[str, Spread]  # the first column's "fmr" and "fnmr", by each row's own label
    ranks: list[Rank]
    fpir: Rate | None
    by_group: dict[str, ByGroup] = field(default_factory=dict)  # by column
    pooled_iapar: Rate | None = None  # only without non-mated rows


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
    searches: SearchCounts | None = None  # where ranks were asked for
    attack_eers: AttackEers | None = None
