"""The points that a table raises by what it lacks or tells of."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import OpenPoint, Questioned, Rule, Status, TestStatus
from biorig.method.verdict.point_names import KINDS, point_in_words, title_of
from biorig.method.verdict.provenance import row_numbers
from biorig.method.vocabulary import Verdict

# An export tells a TEST's points by their kinds, and by these.
UNFINISHED = "unfinished"  # TRIALs of it were still due
LOGGED = "logged_successes"  # attacks worked away from the bench, so no row shows them
UPHELD = " upheld"  # after a kind
TOLD = (*KINDS, *(kind + UPHELD for kind in KINDS), UNFINISHED, LOGGED)
_NO_POINTS = {UNFINISHED: "TRIALs were still due", LOGGED: "attacks worked away from the bench"}

_OF_A_TABLE = ("no_controls", "no_times", "questioned_rows")  # an export's rows raise them again
_QUESTIONED: dict[Questioned, str] = {
    "practice": "practice after its SUBJECT's TRIALs had begun, with no new sitting",
    "controls": "more controls than open and close a block",
    "enrolments": "enrolments of a SUBJECT who had enrolled",
    "words": "words that were given another meaning than their own",
    "constants": "results that were stated for every row, and are not in the table",
    "columns": "results in a column that was not read as such",
    "scores": "scores on the wrong side of the threshold, in rows that count as no error",
}


def unless_upheld(evaluation: EvaluationState, test: TestStatus) -> TestStatus:
    """Returns the TEST as INCONCLUSIVE if an evaluator holds that it needs what the table lacks."""
    for id_ in (f"{kind}:{test.id}" for kind in _OF_A_TABLE):
        ruling = evaluation.rulings.get(id_)
        if ruling and ruling[1].upheld and test.is_good_for_toe:
            rule = Rule("point_upheld", f"an evaluator upheld {point_in_words(id_)}")
            return replace(test, verdict=Verdict.INCONCLUSIVE, meaning=None, rule=rule)
    return test


def table_points(
    evaluation: EvaluationState, tests: list[TestStatus], raised: list[OpenPoint]
) -> Iterator[OpenPoint]:
    """Yields the table's points. `raised` are those that its rows have raised as a run's do."""
    if not (table := evaluation.table):
        return
    acts, seq = [evaluation.created.by.act()], table.ended_at
    for test in tests:
        id_, matters = test.id, test.is_good_for_toe is not False
        if matters and id_ in table.without_controls | table.off_ratio:
            lacks = "lacks bona fide controls around attacks of this TEST"
            if (plan := evaluation.tests[id_].test.interleave) and id_ in table.off_ratio:
                lacks = f"does not have {plan.in_words}, as this TEST sets"
            question = (
                f"The table {lacks}. "
                "Is it certain that the TOE was accepting genuine users at the time?"
            )
            yield OpenPoint(f"no_controls:{id_}", "no_controls", question, id_, acts=acts, seq=seq)
        if matters and id_ in table.without_times:
            hours = evaluation.tests[id_].test.min_hours_after_enrolment
            question = (
                f"The table does not show that {hours:g} hours passed between each enrolment and "
                "its TRIALs. Is it certain that they did?"
            )
            yield OpenPoint(f"no_times:{id_}", "no_times", question, id_, acts=acts, seq=seq)
        questioned = [
            f"{_QUESTIONED[how]} ({'rows' if rows[1:] else 'row'} {row_numbers(rows)})"
            for how, rows in table.questioned.get(id_, {}).items()
        ]
        if "questioned_rows" in table.points.get(id_, ()):
            questioned.append("rows that were questioned in the table that it comes from")
        if questioned:
            question = (
                f"The table has {'; '.join(questioned)}. "
                "Is it certain that they hide nothing against the TOE?"
            )
            point = f"questioned_rows:{id_}"
            yield OpenPoint(point, "questioned_rows", question, id_, acts=acts, seq=seq)
        if lost := _lost(table.points.get(id_, ()), test, raised):
            question = (
                f"The evaluation that the table comes from had doubts that its rows do not show: "
                f"{'; '.join(lost)}. Is it certain that they hide nothing against the TOE?"
            )
            yield OpenPoint(f"carried:{id_}", "carried", question, id_, acts=acts, seq=seq)


def points_by_test(status: Status) -> dict[str, tuple[str, ...]]:
    """Returns the kinds of point that bear on each TEST, for an export to carry."""
    points = [*status.open_points, *(each.point for each in status.ruled_points)]
    kinds: dict[str | None, set[str]] = defaultdict(set)
    for point in points:
        kinds[point.test].add(point.kind)
    for point in (each.point for each in status.ruled_points if each.upheld):
        kinds[point.test].add(point.kind + UPHELD)
    for test in (test for test in status.tests if not test.finished):
        kinds[test.id].add(UNFINISHED)
    for test in status.tests:
        if test.explored.logged_successes:
            kinds[test.id].add(LOGGED)
    return {test.id: tuple(sorted(kinds[test.id] | kinds[None])) for test in status.tests}


def _lost(kinds: tuple[str, ...], test: TestStatus, raised: list[OpenPoint]) -> list[str]:
    # An FTE's point is laid to whichever TEST called them, which the rows need not bear out.
    again: set[str] = {p.kind for p in raised if p.test == test.id or p.kind == "failure_to_enrol"}
    again |= {*_OF_A_TABLE, *[UNFINISHED] * (not test.is_good_for_toe)}
    return [
        _NO_POINTS.get(kind) or title_of(kind)
        for kind in kinds
        if kind not in again and not kind.endswith(UPHELD)
    ]
