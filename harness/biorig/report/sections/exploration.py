"""The time spent on each species against its limit, and what was tried outside the plan."""

from collections.abc import Iterator, Mapping

from biorig.method.state.clocks import LONGEST_STEP
from biorig.method.status import Clock, Explored, TestStatus
from biorig.method.verdict.stints import Stint
from biorig.method.vocabulary import hours_in_words
from biorig.report.blocks import Block, Cell, Column, Content, Heading, Paragraph, table
from biorig.report.data.model import Report
from biorig.report.formatting import minute, sentence, short

MAX_EVENTS_NAMED = 10


def section(report: Report, notes: Mapping[int, str]) -> Iterator[Block]:
    """Yields nothing unless a TEST has a time limit, or something was tried outside the plan."""
    tests = [test for test in report.status.tests if test.clocks]
    has_limit = any(clock.max_hours for test in tests for clock in test.clocks)
    is_explored = report.exploration or any(test.explored != Explored() for test in tests)
    if has_limit or is_explored:
        yield Heading("Time and exploration" if is_explored else "Time on the attacks")
        yield from _time(report, tests)
    if is_explored:
        yield from _exploration(report, tests, notes)


def _time(report: Report, tests: list[TestStatus]) -> Iterator[Block]:
    longest = hours_in_words(LONGEST_STEP.total_seconds() / 3600)
    how = (
        f"by the times in the table. A gap of over {longest} between two rows is taken for a break."
        if report.status.imported
        else f"by the journal. Pauses are left out, and no presentation counts for over {longest}."
    )
    is_logged = any(test.explored.logged_hours for test in tests)
    yield Paragraph(
        "The time is that of the attacks and of the bona fide presentations among them, "
        + how
        + " Work that was logged away from the bench is added." * is_logged
    )
    is_passed = any(clock.is_reached for test in tests for clock in test.clocks)
    yield from table(
        Column("TEST", 18, refers=True),
        Column("Time on", 26, refers=True),
        Column("Time", 14, numeric=True),
        Column("Limit", 12, numeric=True),
        Column("Against the limit", 30),
        rows=(_clock(test, clock) for test in tests for clock in test.clocks),
        caption="A limit ends exploration. It excuses no success and no planned TRIAL." * is_passed,
    )


def _clock(test: TestStatus, clock: Clock) -> list[Content]:
    standing = Cell("")
    if clock.is_reached:
        late = clock.late_successes
        after = f"Successes after it: {_events(late)}" if late else "No success came after it"
        standing = Cell("Exceeded", after, tone="open", strong=True)
    elif clock.max_hours:
        standing = Cell("Not known", tone="open") if clock.hours is None else Cell("Within")
    limit = hours_in_words(clock.max_hours) if clock.max_hours else ""
    return [test.id, short(clock.name), hours_in_words(clock.hours), limit, standing]


def _exploration(
    report: Report, tests: list[TestStatus], notes: Mapping[int, str]
) -> Iterator[Block]:
    yield Paragraph(
        "Exploration is work on a species outside the plan. An attack that worked in it counts as "
        "a success of that species, in the limits and as one error in one try of its rate. One "
        "that was resisted counts in no rate. Neither is among the planned TRIALs."
    )
    yield from table(
        Column("TEST", 22, refers=True),
        Column("Species", 30, refers=True),
        Column("Presentations", 24, numeric=True),
        Column("Successes", 24, numeric=True),
        rows=(
            [
                test.id,
                setting.id,
                _with_logged(explored.presentations, explored.logged_presentations),
                _with_logged(explored.successes, explored.logged_successes, is_bad=True),
            ]
            for test in tests
            for setting in test.settings
            if (explored := setting.explored) and (explored.presentations or explored.successes)
        ),
        caption="All exploration, by species.",
    )
    yield from table(
        Column("When (UTC)", 17),
        Column("Species", 18),
        Column("What", 37),
        Column("Presentations", 15, numeric=True),
        Column("Successes", 13, numeric=True),
        rows=(_stint(each, notes) for each in report.exploration),
        caption="Each piece of work outside the plan.",
    )


def _with_logged(count: int, logged: int, is_bad: bool = False) -> Cell:
    note = f"{logged:,} away from the bench" if logged else ""
    return Cell(f"{count:,}", note, tone="bad" if is_bad and count else "plain")


def _stint(stint: Stint, notes: Mapping[int, str]) -> list[Content]:
    successes = stint.successes
    at_the_bench = _events(successes) if successes and stint.minutes is None else ""
    return [
        Cell(minute(stint.at), f"event {stint.seq}"),
        Cell(stint.species, short(stint.subject or "")),
        Cell(sentence(stint.in_words), notes.get(stint.seq, "")),
        stint.presentations,
        Cell(f"{len(successes):,}", at_the_bench, tone="bad" if successes else "plain"),
    ]


def _events(seqs: list[int]) -> str:
    distinct = list(dict.fromkeys(seqs))
    more = " and more, which report.json lists" * (len(distinct) > MAX_EVENTS_NAMED)
    named = ", ".join(map(str, distinct[:MAX_EVENTS_NAMED]))
    return f"{'events' if distinct[1:] else 'event'} {named}{more}"
