"""A comparison of two versions, in words that a lab can quote."""

import math
from collections.abc import Iterator

from biorig.stats.difference import Difference
from biorig.stats.version_results import ComparedPoint, Comparison
from biorig.stats.words import percent

SMALLEST_P = 0.0001


def points(difference: float) -> str:
    """Formats a difference of two rates in percentage points, with its sign."""
    return f"{'+' * (difference > 0)}{percent(difference + 0.0)[:-1]}"


def uncertainty(found: Difference, confidence: float) -> str:
    low, high = map(points, found.interval)
    digits = 6 if math.isclose(found.p_value, 1 - confidence, rel_tol=0.05) else 2  # near the line
    p = f"< {SMALLEST_P}" if found.p_value < SMALLEST_P else f"= {found.p_value:.{digits}g}"
    return f"{100 * confidence:g}% interval {low} to {high}, p {p}"


def place(point: ComparedPoint) -> str:
    if point.target_fmr is not None:
        return f"at an FMR of {percent(point.target_fmr)}"
    of_a, of_b = point.thresholds
    return (
        f"at the threshold {of_a!r}" if of_a == of_b else f"at the thresholds {of_a!r} and {of_b!r}"
    )


def conclusion(found: Comparison) -> str:
    """Returns one sentence on the first point that can be judged, and whatever speaks against it.

    It is the first and not the best, since the best of several would differ by chance too often.
    """
    who = "people" if found.paired_by == "person" else "sets of linked ids"
    start = f"{'SIMULATED: on' if found.simulated else 'On'} the same {found.people:,} {who}"
    judged = [point for point in found.operating_points if point.supported]
    if not judged:
        return (
            f"{start}, there are too few non-mated scores to compare {found.b} with {found.a} "
            f"{place(found.operating_points[0])}."
        )
    first, *others = judged
    assert first.fnmr
    clauses = [
        f"{start}, {place(first)}, {_finding(found, 'FNMR', first.fnmr)}",
        *_reservations(found, first, others),
    ]
    return f"{'; '.join(clauses)}."


def _finding(found: Comparison, rate: str, difference: Difference) -> str:
    if found.shows(difference):
        way = "lower" if difference.difference < 0 else "higher"
        claim = f"{found.b} has a {way} {rate} than {found.a}"
    else:
        claim = f"no difference in {rate} is shown between {found.b} and {found.a}"
    return (
        f"{claim}: {percent(difference.b)} against {percent(difference.a)} "
        f"({points(difference.difference)} percentage points, "
        f"{uncertainty(difference, found.confidence)})"
    )


def _reservations(
    found: Comparison, first: ComparedPoint, others: list[ComparedPoint]
) -> Iterator[str]:
    assert first.fnmr
    if first.frr and found.mated_failures.people_differing:
        yield f"with failures counted as rejections, {_finding(found, 'FRR', first.frr)}"
    if first.fmr:
        yield _finding(found, "FMR", first.fmr)
    elif first.target_fmr is None:
        yield "their FMRs there were not compared"
    of_a, of_b = found.non_mated_failures
    if of_a or of_b:
        yield f"{found.b} gave no score for {of_b:,} non-mated pairs and {found.a} for {of_a:,}"
    for point in others if found.shows(first.fnmr) else ():
        fnmr = point.fnmr
        if fnmr and found.shows(fnmr) and fnmr.difference * first.fnmr.difference < 0:
            yield f"but {place(point)}, {_finding(found, 'FNMR', fnmr)}"
