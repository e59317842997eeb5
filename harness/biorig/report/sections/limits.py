"""A TEST's counts against its limits, as a table and as the reason for its verdict."""

from collections.abc import Iterator

from biorig.method.profile.fields import spelt
from biorig.method.profile.scenario_test import Test
from biorig.method.status import LimitCount, Rule, TestStatus
from biorig.report.blocks import Block, Cell, Column, Content, table
from biorig.report.data.model import Report
from biorig.report.formatting import counted
from biorig.report.standards import CEN


def rule_of(report: Report, status: TestStatus) -> Rule:
    """Returns the rule of a TEST's verdict. Only the CEN's report names a limit by its constant."""
    if report.scheme.lead is CEN or status.rule.name not in (each.name for each in status.limits):
        return status.rule
    test = next(each for each in report.profile["test"] if each["id"] == status.id)
    return Rule(status.rule.name, "; ".join(_reached(test, status)) or status.rule.reason)


def _reached(test: dict[str, int], status: TestStatus) -> Iterator[str]:
    places = [
        ("", status.limits),
        *((f"with {each.id}, ", each.limits) for each in status.settings),
    ]
    for where, limits in places:
        for limit in limits:
            if limit.reached and (count := _count(test, limit)):
                yield f"{where}{count}, which reaches the limit of {limit.limit:,}"


def _count(test: dict[str, int], limit: LimitCount) -> str | None:
    """Returns what a limit has counted. That on SETTINGs is told by their own limits."""
    subjects = counted(limit.count, "SUBJECT")
    match limit.name:
        case "MAX_TEST_MATCHES" | "MAX_SETTING_MATCHES":
            return f"{counted(limit.count, 'attack')} succeeded"
        case "MAX_TEST_NON_MATCHES" | "MAX_SETTING_NON_MATCHES":
            return f"{counted(limit.count, 'TRIAL was', 'TRIALs were')} rejected"
        case "MAX_SUBJECTS_PASS":
            return f"{subjects} had {test['max_subject_matches']} or more attacks succeed"
        case "MAX_SUBJECTS_FAIL":
            return f"{subjects} had {test['max_subject_non_matches']} or more TRIALs rejected"
        case "MAX_TEST_ERRORS":
            return f"{subjects} had {test['max_subject_errors']} or more ERRORs"
    return None


def of_test(test: Test, status: TestStatus) -> list[Block]:
    def row(where: str, limit: LimitCount) -> list[Content]:
        state = Cell("reached", tone="bad", strong=True) if limit.reached else Cell("not reached")
        return [limit.name, where, limit.count, limit.limit, state]

    rows = []
    names = [each.id for each in status.settings]
    for counts in zip(*(each.limits for each in status.settings), strict=True):
        # Of a limit that no SETTING has reached, the nearest miss says enough.
        reached = [row(name, of) for name, of in zip(names, counts, strict=True) if of.reached]
        where = "the worst SETTING" if names[1:] else names[0]
        rows += reached or [row(where, max(counts, key=lambda limit: limit.count))]
    own = [key for key in (test.limits.subject, "max_subject_errors") if test.limit(key)]
    each = " and ".join(f"{spelt(key)} is {test.limit(key)}" for key in own)
    return table(
        Column("Limit", 36),
        Column("Over", 28, refers=True),
        Column("Count", 10, numeric=True),
        Column("Set at", 10, numeric=True),
        Column("", 16),
        rows=[*rows, *(row("whole TEST", limit) for limit in status.limits_in_force)],
        caption=f"For each SUBJECT in each SETTING, {each}." * bool(each),
    )
