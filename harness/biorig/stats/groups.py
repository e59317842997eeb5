"""Rates for each demographic group at one threshold, and the FMR across them (ISO/IEC 19795-10)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from biorig.stats.arrays import Flags, Numbers, in_pieces
from biorig.stats.comparisons import Comparisons, Grouping, Labels
from biorig.stats.inequality import inequality
from biorig.stats.results import Across, ByGroup, Spread
from biorig.stats.tries import NOT_MEASURED, Rate, Tries, non_mated_tries

Parts = Iterator[tuple[str, Comparisons]]  # each group's name and rows


def by_group(
    comparisons: Comparisons,
    grouping: Grouping,
    thresholds: Sequence[float],
    confidence: float | None,
) -> list[ByGroup]:
    """Returns one column's figures at each of these thresholds, which are similarities."""
    people = groups_of_people(comparisons, grouping)
    unenrolled = _unenrolled(comparisons)

    def spreads(parts: Parts) -> list[dict[str, Spread]]:
        found: list[dict[str, dict[str, Rate]]] = [defaultdict(dict) for _ in thresholds]
        for group, part in parts:
            at_each = _rates(part, thresholds, confidence, unenrolled)
            for of_metric, rates in zip(found, at_each, strict=True):
                for metric, rate in rates.items():
                    of_metric[metric][group] = rate
        return [{metric: _spread(rates) for metric, rates in each.items()} for each in found]

    labels = grouping.of_rows
    labelled = spreads(iter(()) if labels is None else _labelled(comparisons, labels))
    if people is None:
        return [ByGroup(rates) for rates in labelled]
    sizes = np.bincount(people.codes, minlength=len(people.names))
    members = {group: int(sizes[code]) for group, code in people.kinds("groups").items()}
    ungrouped = len(people) - sum(members.values())
    of_people = spreads(within(comparisons, people))
    matrices = across(comparisons, people, thresholds)
    return [
        ByGroup(rates, members, ungrouped, cells, as_labelled)
        for rates, cells, as_labelled in zip(of_people, matrices, labelled, strict=True)
    ]


def with_failures(found: ByGroup, counts: Mapping[str, Mapping[str, tuple[int, int]]]) -> ByGroup:
    """Returns the figures with a TEST's own counts, of any rate that its rows do not give."""
    rates = dict(found.rates)
    for metric, groups in counts.items():
        of_rows = rates[metric].rates if metric in rates else {}
        if {group: (rate.errors, rate.tries) for group, rate in of_rows.items()} != groups:
            own = {g: Rate(errors, n, errors / n, None) for g, (errors, n) in groups.items() if n}
            rates[metric] = _spread(own)
    return replace(found, rates=rates)


def groups_of_people(comparisons: Comparisons, grouping: Grouping) -> Labels | None:
    """Returns each person's group: as it is given, or else that of their mated rows.

    Returns None if pairs of people are not known, or if one person's mated rows are in two
    groups, as where the column tells of the light.
    """
    labels, probe = grouping.of_rows, comparisons.probe
    if grouping.of_people is not None or labels is None or probe is None:
        return grouping.of_people
    rows = comparisons.classes()[0] & labels.named()
    names = ["", *filter(None, labels.names)]  # the empty name is sorted first
    person, code = probe.codes[rows], labels.codes[rows] + len(names) - len(labels.names)
    codes = np.zeros(len(probe.names), np.int32)
    codes[person] = code
    return Labels(codes, names) if (codes[person] == code).all() else None


def within(comparisons: Comparisons, people: Labels) -> Parts:
    """Yields each group with the rows whose two people are both in it."""
    probe, reference = _sides(comparisons, people)
    probe[probe != reference] = -1
    for group, code in people.kinds("groups").items():
        members = people.codes == code
        yield group, _narrowed(comparisons[np.flatnonzero(probe == code)], members, members)


def searches_of(comparisons: Comparisons, people: Labels) -> Parts:
    """Yields each group with its searches, which are of the whole gallery."""
    probe, _ = _sides(comparisons, people)
    for group, code in people.kinds("groups").items():
        yield group, _narrowed(comparisons[np.flatnonzero(probe == code)], people.codes == code)


def across(
    comparisons: Comparisons, people: Labels, thresholds: Iterable[float]
) -> Iterator[list[Across]]:
    """Yields the matrix of FMR at each threshold. There is none below a thinned table's floor."""
    assert comparisons.probe is not None
    assert comparisons.reference is not None
    size, groups = len(people.names), people.kinds("groups").items()
    sides = comparisons.reference.codes, comparisons.probe.codes

    def counted(rows: Flags) -> Numbers:
        cells = (people.codes[r] * size + people.codes[p] for r, p in in_pieces(sides, rows))
        empty = np.zeros(size * size, np.int64)
        return sum((np.bincount(c, minlength=size * size) for c in cells), empty).reshape(size, -1)

    usable = comparisons.classes()[1] & np.isfinite(comparisons.score)
    rest = comparisons.rest
    tries = rest.crossing.between(people.codes, size) if rest else counted(usable)
    for threshold in thresholds:
        errors = counted(usable & (comparisons.similarity() >= threshold))
        yield [
            Across(reference, probe, Rate(count, total, count / total, None))
            for reference, row in groups
            for probe, column in groups
            for count, total in [(int(errors[row, column]), int(tries[row, column]))]
            if total and threshold >= comparisons.floor
        ]


def _sides(comparisons: Comparisons, people: Labels) -> tuple[Numbers, Numbers]:
    """Returns the group of each row's probe, and that of its reference."""
    assert comparisons.probe is not None
    assert comparisons.reference is not None
    codes = people.codes.astype(np.int16)
    return codes[comparisons.probe.codes], codes[comparisons.reference.codes]


def _narrowed(part: Comparisons, probes: Flags, references: Flags | None = None) -> Comparisons:
    """Returns some people's rows with only their share of what a thinned table leaves out."""
    return replace(part, rest=part.rest.among(probes, references)) if part.rest else part


def _labelled(comparisons: Comparisons, labels: Labels) -> Parts:
    for group, code in labels.kinds("groups").items():
        yield group, comparisons[np.flatnonzero(labels.codes == code)]


def _unenrolled(comparisons: Comparisons) -> Flags | None:
    """Returns the people who are references without any score, or None if there are none."""
    usable, reference = np.isfinite(comparisons.score), comparisons.reference
    if reference is None or comparisons.probe is None or comparisons.rest or usable.all():
        return None
    unenrolled = np.zeros(len(reference.names), bool)
    unenrolled[reference.codes[~usable]] = True
    unenrolled[reference.codes[usable]] = False
    return unenrolled if unenrolled.any() else None


def _rates(
    part: Comparisons,
    thresholds: Iterable[float],
    confidence: float | None,
    unenrolled: Flags | None,
) -> Iterator[dict[str, Rate]]:
    """Yields one group's rates at each threshold."""
    usable, mated, reference = np.isfinite(part.score), part.classes()[0], part.reference
    failures = {}
    if unenrolled is not None and reference is not None:
        people = Labels(np.unique(reference.codes), reference.names)
        everyone = Tries(np.ones(len(people), bool), confidence, people)
        failures["fte"] = everyone.rate(unenrolled[people.codes])
        mated = mated & ~unenrolled[reference.codes]
    failures["fta"] = Tries(mated, confidence, reference).rate(~usable)
    compared = Tries(mated & usable, confidence, reference)
    strangers = non_mated_tries(part, confidence)
    for threshold in thresholds:
        matched = usable & (part.similarity() >= threshold)
        fmr = strangers.rate(matched) if threshold >= part.floor else NOT_MEASURED
        yield {"fnmr": compared.rate(~matched), "fmr": fmr, **failures}


def _spread(rates: dict[str, Rate]) -> Spread:
    return Spread(rates, **vars(inequality([(each.errors, each.tries) for each in rates.values()])))
