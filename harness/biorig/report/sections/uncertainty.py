"""What each rate is a share of, and how each interval and bound in a report was found."""

# ruff: noqa: RUF001
from collections.abc import Collection, Iterator

from biorig.method.status import Rate
from biorig.method.verdict.intervals import stated
from biorig.method.vocabulary import Metric
from biorig.report.blocks import Block, Cell, Column, Heading, Paragraph, facts, table
from biorig.report.data.model import RateChange
from biorig.report.data.rate_summary import Rates
from biorig.report.formatting import METRICS
from biorig.stats.fido_bound import REPLICATES
from biorig.stats.intervals import WIDE, Basis
from biorig.stats.measure import MeasureOptions
from biorig.stats.words import METHODS, UNITS

TITLE = "Statistical methods"

_DEFINITIONS = {
    Metric.FRR: "share of mated TRIALs that end in a NON_MATCH or an ERROR",
    Metric.FAR: "share of conclusive non-mated TRIALs that end in a MATCH",
    Metric.IAPAR: "share of a species' conclusive attack TRIALs that end in a MATCH",
    Metric.APCER: "share of a species' decided ATTEMPTs that were not flagged as attacks",
    Metric.BPCER: "share of decided bona fide ATTEMPTs that were flagged as attacks",
    Metric.FTE: "share of SUBJECTs who tried to enrol and could not",
    Metric.FTA: "share of bona fide ATTEMPTs or samples that give an ERROR",
    Metric.FNMR: "share of completed mated comparisons that do not match",
    Metric.FMR: "share of completed non-mated comparisons that match",
    Metric.EER: "either rate, at the threshold where FMR equals FNMR",
    Metric.FNIR: "share of mated searches with no mate at the rank and the threshold",
    Metric.FPIR: "share of non-mated searches with any candidate",
    Metric.GFRR: "FTE + (1 − FTE) × FRR",
    Metric.GFAR: "(1 − FTE) × FAR",
    Metric.RIAPAR: "IAPAR + the highest FRR: a sum, with no interval but its two parts'",
    Metric.BPNRR: "share of bona fide ATTEMPTs that end in an ERROR",
    Metric.APNRR: "share of a species' ATTEMPTs that end in an ERROR",
}

_FLOORS = (
    "By the laboratory's procedure, no upper end is below −ln(1 − c)/N for N units, which is the "
    "bound without errors, nor any lower end above 1 minus that; and a two-sided interval is "
    "widened to hold Clopper and Pearson's."
)
# Each with what it adds for pairs.
_METHODS = {
    "cautious": (
        "It allows for a person who fares worse than anyone tested. Of N units, each errs in a "
        "share s of its tries; S is the sum of s, and V the sum of s². The upper end is the p that "
        "solves N p = S + w m(V (1 − p)/w²), where w = 1. The margin m(v) is the larger of "
        "m₀ = −ln(1 − c) and k + z r + (m₀ − k − z)/r, with z the normal quantile of c, "
        "r = √(v + 1) and k = 1 + (z² − 1)/3. The lower end is (1 − d² − z d)³ S/N, and at least "
        "0, with d = √(V (1 − q))/(3 S); it is found with q = 0, and again with that result as q. "
        "Both are also found with each unit's errors as s, all tries as N and the most errors of "
        "one person as w, and the outer ends are taken.",
        "For pairs, V is the sum of the squares of each person's total of s, less the sum of s², "
        "and w is the largest such total, or 1 if that is more.",
    ),
    "iso": (
        "The rate p, plus or minus z √V, with z the normal quantile of c. Each of n people has a "
        "errors in m tries, of M in all, and V is n/(n − 1) times the sum of (a − p m)²/M². "
        + _FLOORS,
        "For pairs, a try counts for both its people, and n/(n − 1) is left out.",
    ),
    "fido": (
        f"The people are drawn again, with replacement, {REPLICATES:,} times, and the ends are "
        "percentiles of the rates of those draws. " + _FLOORS,
        "A pair counts as often as the product of the draws of its two people.",
    ),
    "exact": (
        "The exact binomial interval. It takes every presentation as independent, so it is too "
        "narrow if some people fare worse than others.",
        "",
    ),
    "threshold": (
        "For the EER and the FNMR at an FMR, whose threshold is found from the scores. The people "
        f"are drawn again {MeasureOptions.bootstrap:,} times, and the threshold is found anew each "
        "time. The percentile interval is widened to hold the one that the laboratory's method "
        "gives at the measured threshold.",
        "",
    ),
}

_NOT_SHOWN = (
    "If it is above the criterion and the rate is not, the claim is not shown: that is "
    "INCONCLUSIVE."
)
_AS_ITS_SCHEME = (
    "If it is above the criterion with enough people, that goes against the TOE. Where "
    "people differ much, it holds less often than its confidence says."
)


def explanation(rates: Rates) -> Iterator[Block]:
    """Yields the definitions of the rates that were measured."""
    used = {rate.metric for rate in _measured(rates)}
    yield from table(
        Column("Rate", 10),
        Column("Name", 36),
        Column("Definition", 54),
        rows=(
            [Cell(m.upper(), strong=True), METRICS[m], _DEFINITIONS[m]]
            for m in METRICS
            if m in used
        ),
    )
    if used:
        yield Paragraph(
            "Each rate has its counts, and an interval that names its method, its confidence and "
            f"the units that it takes as independent. “{TITLE}” explains them."
        )


def section(rates: Rates) -> Iterator[Block]:
    if _measured(rates):
        yield Heading(TITLE)
        yield Paragraph(how_to_read(rates))
        yield facts(methods(rates))


def how_to_read(rates: Rates) -> str:
    """Returns what a reader must know of the intervals that these rates have."""
    measured, bases = _measured(rates), _bases(rates)
    units = {basis.unit for basis in bases}
    tries = " or ".join(sorted({s.tries for r in measured if (s := stated(r)) and s.beside}))
    sentences = {
        "A two-sided interval shows how uncertain a rate is, and decides no verdict.": True,
        "Where a criterion judges a one-sided upper bound, that bound is given instead.": any(
            rate.bound is not None for rate in measured
        ),
        "One person's results hang together, so an interval over people narrows with more people, "
        "and little with more tries by each.": bool(units - {"presentation"}),
        f"Where it is more than {WIDE} times as wide as the Clopper-Pearson interval over {tries}, "
        "or the people are too few to rule out any rate, that one stands under it, at the same "
        "confidence. It assumes that every try is independent, and so says little about other "
        "people.": bool(tries),
        "Those of GFRR and GFAR combine their two parts' by Newcombe's square-and-add rule.": any(
            rate.interval and rate.terms and rate.terms[1].count for rate in measured
        ),
        "False accepts are counted over pairs of people.": "pair" in units,
        "In the formulas, c is the confidence of one end: 97.5% in a two-sided 95% interval.": any(
            basis.method != "exact" for basis in bases
        ),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def methods(rates: Rates) -> Iterator[tuple[str, str]]:
    """Yields the name of each method that is used, and enough to work it out again."""
    bases = _bases(rates)
    used = {basis.method for basis in bases}
    with_pairs = {basis.method for basis in bases if basis.unit == "pair"}
    if "threshold" in used:  # which builds on it
        used.add("cautious")
        with_pairs.add("cautious")
    for method, (words, of_pairs) in _METHODS.items():
        if method in used:
            name = METHODS[method]
            yield name[0].upper() + name[1:], f"{words} {of_pairs * (method in with_pairs)}".strip()


def bound_rules(used: Collection[str]) -> Iterator[str]:
    """Yields what follows from a broken bound, for each method that a criterion names."""
    for method, name in METHODS.items():
        if method in used:
            effect = _NOT_SHOWN if method == "cautious" else _AS_ITS_SCHEME
            yield f"Upper bound ({name}): {effect[0].lower()}{effect[1:]}"


def of_changes(changes: list[RateChange]) -> str:
    """Returns how the intervals of the changes since a baseline were found."""
    rates = [rate for change in changes for rate in (change.before, change.now)]
    own = {
        f"{METHODS[basis.method]}, over {UNITS[basis.unit]}"
        for rate in rates
        if (basis := rate.interval_basis)
    }
    return (
        "Each change has a two-sided 95% interval by Newcombe's method, from those of its two "
        f"rates ({'; '.join(sorted(own))}). It takes the two evaluations as independent."
    )


def _measured(rates: Rates) -> list[Rate]:
    return [rate for test in rates.tests for rate in test.rates if rate.value is not None]


def _bases(rates: Rates) -> list[Basis]:
    shown = [each.basis for rate in _measured(rates) if (each := stated(rate))]
    rows = [row for each in rates.fusion.each for row in each.rows] if rates.fusion else []
    shares = (share for row in rows for share in (row.fused, *row.subsystems.values()))
    return shown + [share.interval_basis for share in shares if share.interval_basis]
