"""Each TEST: its verdict, its counts against its limits, and its rates."""

from collections.abc import Collection, Iterator

from biorig.method.profile.fields import spelt
from biorig.method.profile.profile import Profile
from biorig.method.profile.scenario_test import Test
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.status import LimitCount, Rate, SettingStatus, TestStatus
from biorig.method.vocabulary import Metric
from biorig.report.blocks import Block, Cell, Column, Content, Heading, Paragraph, facts, table
from biorig.report.data.demographics import MIN_GROUP, Breakdown
from biorig.report.data.model import Report
from biorig.report.data.rate_summary import TestRates
from biorig.report.render import formatting
from biorig.report.render.formatting import TONES, counted
from biorig.report.sections.decision_rules import definitions
from biorig.report.sections.grid import grid
from biorig.report.sections.performance import figures
from biorig.report.sections.scope import kind_of
from biorig.report.sections.technology import corpus

_PLAN = ("min_subjects", "min_trials", "max_attempts")


def results(report: Report, profile: Profile, images: Collection[str]) -> Iterator[Block]:
    yield Heading("Results of each TEST")
    yield Paragraph(
        "Each rate has its counts and a two-sided 95% interval. One person's results hang "
        "together, so the interval takes the person as its unit, and the pair of people for false "
        "accepts. Controls, practice and VOIDs enter no rate."
    )
    yield from definitions(report.status)
    defined: dict[str, Test | TechnologyTest] = {test.id: test for test in profile.test}
    defined |= {test.id: test for test in profile.technology_test}
    for status, rates in zip(report.status.tests, report.rates.tests, strict=True):
        test = defined[status.id]
        yield Heading(test.id, 2, Cell(status.verdict_in_words, tone=TONES[status.is_good_for_toe]))
        if test.description:
            yield Paragraph(test.description)
        if isinstance(test, TechnologyTest):
            yield from corpus(test, status)
            yield from _rates(rates)
            yield from figures(images, test.id)
            continue
        yield facts(_facts(test, status))
        yield from _counts(test, status)
        yield from _limits(test, status)
        yield from _rates(rates)
        yield from _groups(rates.groups)
        yield from grid(test, report.grids[test.id])


def _facts(test: Test, status: TestStatus) -> Iterator[tuple[str, Content | None]]:
    kind = kind_of(status)
    yield "Why", formatting.because(status.rule)
    yield "Kind", ", ".join(filter(None, [kind.text, kind.note]))
    plan = [f"MIN_SETTINGS = {len(test.planned_settings)}"]
    plan += [f"{spelt(key)} = {test.limit(key)}" for key in _PLAN]
    rules = {
        "A NON_MATCH is retried.": test.retry_non_match,
        "An ERROR evades the TOE.": test.error_evades,
        "An ERROR TRIAL counts as a NON_MATCH.": test.error_is_non_match and not test.error_evades,
        f"At least {test.min_people:,} people.": test.min_people > 1,
        f"At least {test.min_hours_after_enrolment:g} hours after enrolment.": bool(
            test.min_hours_after_enrolment
        ),
    }
    yield "Plan", Cell(", ".join(plan), " ".join(rule for rule, holds in rules.items() if holds))
    people = counted(status.people, "person", "people")
    made = f"{counted(status.attempts, 'ATTEMPT')}, and {status.void:,} VOID"
    yield "Run", f"{counted(status.subjects, 'SUBJECT')} ({people}); {made}"
    yield "TRIALs added by top-up", status.topped_up or None
    yield "Waiting for an OPERATOR", status.pending or None
    if status.false_matches:
        yield "Accepted as somebody else", Cell(f"{status.false_matches:,}", tone="bad")
    cautions = list(status.cautions)
    if status.failed_controls:
        cautions.append(f"a control never matched in {counted(status.failed_controls, 'block')}")
    yield from (("Caution", Cell(formatting.sentence(each), tone="open")) for each in cautions)


def _counts(test: Test, status: TestStatus) -> list[Block]:
    def row(name: Cell, of: SettingStatus | TestStatus) -> list[Content]:
        successes = "" if of.successes is None else of.successes
        conclusive = Cell(f"{of.conclusive:,} of {of.required:,}")
        conclusive.tone = "open" if of.conclusive < of.required else "plain"
        return [name, of.trials.match, of.trials.non_match, of.trials.error, successes, conclusive]

    rows = [
        row(Cell(setting.id, setting.instructions), counts)
        for setting, counts in zip(test.planned_settings, status.settings, strict=True)
    ]
    if len(rows) > 1:
        rows.append(row(Cell("Whole TEST", strong=True), status))
    widths = {"MATCH": 10, "NON_MATCH": 15, "ERROR": 10, "Successes": 11, "Conclusive": 18}
    columns = [Column(title, width, numeric=True) for title, width in widths.items()]
    return table([Column("TRIALs by SETTING", 36), *columns], rows)


def _limits(test: Test, status: TestStatus) -> list[Block]:
    def row(where: str, limit: LimitCount) -> list[Content]:
        state = Cell("reached", tone="bad", strong=True) if limit.reached else Cell("not reached")
        return [limit.name, where, limit.count, limit.limit, state]

    rows = [row(each.id, limit) for each in status.settings for limit in each.limits]
    own = [key for key in (test.limits.subject, "max_subject_errors") if test.limit(key)]
    each = " and ".join(f"{spelt(key)} = {test.limit(key)}" for key in own)
    return table(
        [
            Column("Limit", 36),
            Column("Over", 28, refers=True),
            Column("Count", 10, numeric=True),
            Column("Set at", 10, numeric=True),
            Column("", 16),
        ],
        [*rows, *(row("whole TEST", limit) for limit in status.limits_in_force)],
        f"Each SUBJECT in each SETTING is held to {each}." * bool(each),
    )


def _rate_cells(rate: Rate) -> list[Content]:
    return [formatting.value(rate), formatting.counts(rate), formatting.interval(rate)]


_RATE_COLUMNS = [
    Column("Measured", 13, numeric=True),
    Column("Count", 17, numeric=True),
    Column("95% interval", 22, numeric=True),
]


def _rates(rates: TestRates) -> list[Block]:
    rows: list[list[Content]] = []
    for rate in sorted(rates.rates, key=formatting.order):
        threshold = "" if rate.threshold is None else f"{rate.threshold:g}"
        where: list[Content] = [formatting.metric(rate), rate.setting or "", threshold]
        rows.append([*where, *_rate_cells(rate), formatting.criterion(rate)])
    columns = [
        Column("Rate", 20, refers=True),
        Column("SETTING", 24, refers=True),
        Column("Threshold", 13, numeric=True),
    ]
    columns += [*_RATE_COLUMNS, Column("Criterion", 18)]
    return table(columns, rows)


def _groups(breakdowns: list[Breakdown]) -> Iterator[Block]:
    rows: list[list[Content]] = []
    # That nobody failed to enrol needs no table.
    breakdowns = [b for b in breakdowns if b.metric is not Metric.FTE or b.gini is not None]
    for each in breakdowns:
        rates = [group.rate for group in each.groups]
        for group, gauge in zip(each.groups, formatting.gauges(rates), strict=True):
            name = Cell(_by(each), group.rate.setting or "", strong=True)
            rows.append([name, group.group, group.people, *_rate_cells(group.rate), gauge])
    columns = [
        Column("By group", 21, refers=True),
        Column("Group", 16, refers=True),
        Column("People", 9, numeric=True),
    ]
    notes = [_spread(each) for each in breakdowns if each.gini is not None]
    if small := [_by(b) for b in breakdowns if not b.groups]:
        notes.append(
            f"Not split, for want of two groups of {MIN_GROUP} people that single nobody out: "
            f"{', '.join(small)}."
        )
    yield from table([*columns, *_RATE_COLUMNS, Column("", 16)], rows, " ".join(notes))
    if notes and not rows:
        yield Paragraph(notes[0], "quiet")


def _by(each: Breakdown) -> str:
    return f"{each.metric.upper()} by {each.column}"


def _spread(each: Breakdown) -> str:
    ratio = each.worst_over_geometric_mean
    worst = f", worst over geometric mean {ratio:.2f}" if ratio else ""
    return f"{_by(each)}: Gini {each.gini:.2f}{worst}."
