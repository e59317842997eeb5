"""A TEST's rates by demographic group, how unequal they are, and the FMR across groups."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import nlargest

from biorig.method.profile.grouping import MIN_GROUP
from biorig.method.status import Rate
from biorig.method.verdict.intervals import stated
from biorig.method.vocabulary import OF_PAIRS, Metric
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Content, Paragraph, cut, table
from biorig.report.data.demographics import Breakdown
from biorig.report.formatting import listed, percent
from biorig.report.interval_column import IntervalColumn

MAX_RATES_ACROSS = 3
MAX_GROUPS_ACROSS = 6
MAX_MATRIX = 12  # groups; of a larger matrix, only so many cells are printed

_UNDEFINED = Cell("undefined", tone="quiet")
_LEFT_OUT = Cell("left out", tone="quiet")

_ByRate = dict[str, list[Breakdown]]  # the splits of each rate, by its name


def by_group(breakdowns: Sequence[Breakdown], people: int) -> Iterator[Block]:
    """Yields the rates by group of a TEST of so many people."""
    by_rate: _ByRate = defaultdict(list)
    for each in (each for each in breakdowns if each.groups):
        by_rate[_name(each)].append(each)
    # A column of zeros says less than a sentence, unless the TEST is about that rate.
    unneeded = [name for name, splits in by_rate.items() if all(map(_needs_no_table, splits))]
    shown = _without_repeats({n: splits for n, splits in by_rate.items() if n not in unneeded})
    yield from _rates(shown)
    yield from _inequality(shown)
    for each in (each for each in breakdowns if any(cell.rate.count for cell in each.across)):
        yield from _matrix(each) if len(each.groups) <= MAX_MATRIX else _highest_cells(each)
    notes = [f"Every group has 0% for {listed(unneeded)}."] if unneeded else []
    if left_out := [_column(each) for each in breakdowns if _lacks_matrix(each)]:
        notes.append(f"The FMR across groups by {listed(left_out)} would single people out.")
    unsplit = dict.fromkeys(_column(each) for each in breakdowns if not each.groups)
    if unsplit and people >= 2 * MIN_GROUP:
        rates = dict.fromkeys(each.metric.upper() for each in breakdowns if not each.groups)
        notes.append(
            f"Not split, for want of two groups of {MIN_GROUP} people that single nobody out: "
            f"{listed(rates)} by {listed(unsplit)}."
        )
    if notes:
        yield Paragraph(" ".join(notes), "quiet")


def _name(each: Breakdown) -> str:
    rate = each.groups[0].rate
    return Rate(rate.metric, 0, 0, None, rate.setting, at_fmr=rate.at_fmr, rank=rate.rank).name


def _named(by_rate: _ByRate) -> Iterator[tuple[str, Breakdown]]:
    return ((name, each) for name, splits in by_rate.items() for each in splits)


def _column(each: Breakdown) -> str:
    return each.column.replace("_", " ")


def _needs_no_table(each: Breakdown) -> bool:
    """Tells whether it says only that there was no FTE or FTA, or that no attack got through."""
    rates = [group.rate for group in each.groups]
    is_minor = each.metric in (Metric.FTE, Metric.FTA) or rates[0].setting is not None
    return is_minor and all(rate.value == 0 for rate in rates)


def _without_repeats(by_rate: _ByRate) -> _ByRate:
    """Makes one of rates that have the same counts in every group, such as "FRR = FNMR"."""
    names = defaultdict(list)
    for name, splits in by_rate.items():
        counts = ((s.column, g.group, g.rate.count, g.rate.total) for s in splits for g in s.groups)
        names[tuple(counts)].append(name)
    return {" = ".join(same): by_rate[same[0]] for same in names.values()}


def _rates(by_rate: _ByRate) -> Iterator[Block]:
    """Yields tables with a row for each group, and a column for each rate."""
    names = list(by_rate)
    width = -(-len(names) // -(-len(names) // MAX_RATES_ACROSS)) if names else 1
    for across in (names[start : start + width] for start in range(0, len(names), width)):
        rows: dict[tuple[str, str], dict[str, Rate]] = defaultdict(dict)
        people: dict[tuple[str, str], int] = defaultdict(int)
        for name, split in _named({each: by_rate[each] for each in across}):
            for group in split.groups:
                key = _column(split), group.group
                rows[key][name], people[key] = group.rate, max(people[key], group.people)
        rates = [rate for row in rows.values() for rate in row.values()]
        intervals, columns = IntervalColumn.of(rates), [column for column, _ in rows]
        yield from table(
            Column("Split by", 14, refers=True),
            Column("Group", 16, refers=True),
            Column("People", 10, numeric=True),
            *(Column(cut(name, 60), 30, numeric=True) for name in across),
            rows=(
                [
                    Cell(key[0], strong=True),
                    key[1],
                    people[key],
                    *(_measured(rows[key].get(name), intervals) for name in across),
                ]
                for key in sorted(rows, key=lambda key: columns.index(key[0]))
            ),
            caption=_caption(rates, intervals),
        )


def _measured(rate: Rate | None, intervals: IntervalColumn) -> Content:
    if not rate:
        return ""
    cell = formatting.value(rate)
    if rate.value is not None:
        cell.text += f" ({rate.counts_in_words})"
    if shown := stated(rate):  # without the second interval, which would double the table
        basis = replace(shown.basis, over_presentations=None)
        cell.note = intervals.text(replace(shown, basis=basis))
    return cell


def _caption(rates: list[Rate], intervals: IntervalColumn) -> str:
    thresholds = {rate.threshold for rate in rates if rate.threshold is not None}
    of_pairs = [rate for rate in rates if rate.metric in OF_PAIRS]
    notes = {
        f"Under each rate is its {intervals.name}.": any(rate.interval for rate in rates),
        f"All groups are at the threshold {max(thresholds, default=0):g}.": len(thresholds) == 1,
        "That is found from everybody's scores, and the intervals take it as given.": any(
            rate.at_fmr is not None for rate in rates
        ),
        "A false match is a group's if both people are in it.": of_pairs,
        f"It is not measured over fewer than {MIN_GROUP} people.": any(
            not rate.total and rate.threshold is None for rate in of_pairs
        ),
    }
    return " ".join(note for note, applies in notes.items() if applies)


def _inequality(by_rate: _ByRate) -> list[Block]:
    """Returns the summary measures of each rate that had an error."""
    splits = [(name, each) for name, each in _named(by_rate) if each.gini is not None]
    others = defaultdict(list)
    for name, each in _named(by_rate):
        if each.gini is None:
            others[each.undefined].append(f"{name} by {_column(each)}")
    undefined = " ".join(
        f"No measure of inequality is defined for {listed(names)}, as {why}."
        for why, names in others.items()
    )
    if not splits:
        return [Paragraph(undefined, "quiet")] if undefined else []
    reasons = dict.fromkeys(each.undefined for _, each in splits if each.undefined)
    return table(
        Column("Inequality", 22, refers=True),
        Column("By", 14, refers=True),
        Column("Gini", 9, numeric=True),
        Column("Worst over geometric mean", 19, numeric=True),
        Column("Largest difference", 15, numeric=True),
        Column("Largest ratio", 13, numeric=True),
        Column("Worst over overall", 14, numeric=True),
        rows=(
            [
                Cell(name, strong=True),
                _column(each),
                _number(each.gini),
                _number(each.worst_over_geometric_mean),
                percent(each.largest_difference or 0).replace("%", " points"),
                _number(each.largest_ratio),
                _number(each.worst_over_overall),
            ]
            for name, each in splits
        ),
        caption="Equal rates give a Gini coefficient of 0 and ratios of 1. Overall is these groups "
        "together. The measures have no interval. "
        + "".join(f"A ratio is undefined where {why}. " for why in reasons)
        + undefined,
    )


def _number(measure: float | None) -> Content:
    return _UNDEFINED if measure is None else f"{measure:.2f}"


def _lacks_matrix(each: Breakdown) -> bool:
    has_errors = any(group.rate.count for group in each.groups)
    return each.metric is Metric.FMR and has_errors and not each.across


def _matrix(each: Breakdown) -> Iterator[Block]:
    """Yields the FMR of each group's references against each group's probes."""
    cells = {(cell.reference, cell.probe): cell.rate for cell in each.across}
    names = [group.group for group in each.groups]
    caption = "The cells have no interval."
    if len(cells) < len(names) ** 2:
        caption += " Those with too few people, or with no comparison, are left out."
    for start in range(0, len(names), MAX_GROUPS_ACROSS):
        probes = names[start : start + MAX_GROUPS_ACROSS]
        yield from table(
            Column(f"{_name(each)} across {cut(_column(each), 40)}: references", 30, refers=True),
            *(Column(f"Probes: {cut(name, 40)}", 20, numeric=True) for name in probes),
            rows=(
                [
                    Cell(reference, strong=True),
                    *(_cell(cells.get((reference, probe)), probe == reference) for probe in probes),
                ]
                for reference in names
            ),
            caption=caption * (probes[-1] == names[-1]),
        )


def _highest_cells(each: Breakdown) -> list[Block]:
    """Returns the worst of a matrix that would fill pages."""
    erring = (cell for cell in each.across if cell.rate.count)
    highest = nlargest(MAX_MATRIX, erring, key=lambda cell: cell.rate.value or 0)
    return table(
        Column(f"{_name(each)} across {cut(_column(each), 40)}: references", 40),
        Column("Probes", 30),
        Column("Measured", 30, numeric=True),
        rows=([c.reference, c.probe, _cell(c.rate, c.reference == c.probe)] for c in highest),
        caption=f"The highest {len(highest)} of {len(each.across):,} cells, which have no "
        "interval. The report's data have them all.",
    )


def _cell(rate: Rate | None, is_diagonal: bool) -> Cell:
    if not rate or rate.value is None:
        return _LEFT_OUT
    return Cell(percent(rate.value), rate.counts_in_words, strong=is_diagonal)
