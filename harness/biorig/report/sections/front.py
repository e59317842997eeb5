"""Page one of a report: the verdict, the headline rates and the particulars."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from biorig.method.status import Status
from biorig.method.verdict import grounds
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Content, Heading, cut, facts, table
from biorig.report.data.model import Report
from biorig.report.formatting import NOT_STATED, counted
from biorig.report.sections import conduct, pad_results, rate_tables, scope, verdict

MAX_POINT_ROWS = 4  # more accepted points are summed up by kind, and the last row takes the rest
MAX_PEOPLE = 2  # in one cell


def front(report: Report, notes: Mapping[int, str], lacking: Sequence[str]) -> Iterator[Block]:
    """Yields page one. A draft also names the required items that it is `lacking`."""
    yield verdict.notice(report)
    yield from _accepted(report.status)
    yield from rate_tables.headline(report, report.job.declared)
    to_do = Cell("; ".join(lacking), tone="open") if lacking and not report.authorisation else None
    yield facts([*_particulars(report), *_replaced(report, notes), ("Still to record", to_do)])


def _accepted(status: Status) -> Iterator[Block]:
    if not (points := grounds.accepted_points(status)):
        return
    alike = defaultdict(list)
    for each in points:
        alike[each.point.id if len(points) <= MAX_POINT_ROWS else each.point.kind].append(each)
    rows = list(alike.values())
    rows[MAX_POINT_ROWS - 1 :] = filter(None, [[*chain(*rows[MAX_POINT_ROWS - 1 :])]])
    summed = [grounds.accepted(row, status, MAX_PEOPLE) for row in rows]
    yield Heading("Points that an evaluator accepted", 0)
    yield from table(
        Column("Accepted point", 36),
        Column("Who acted", 32),
        Column("Who ruled", 32),
        rows=(
            [
                Cell(each.what, cut(formatting.short(each.where), 90)),
                each.acted,
                Cell(each.ruled, ". ".join(each.overlaps), "open" if each.overlaps else "plain"),
            ]
            for each in summed
        ),
        caption="“Deviations and amendments” has each of them in full.",
    )


def _particulars(report: Report) -> Iterator[tuple[str, Content]]:
    status, signed, job = report.status, report.authorisation, report.job
    yield "Report", Cell(report.id, job.order and f"Order: {job.order}")
    yield "Customer", Cell(job.customer, job.address) if job.customer else NOT_STATED
    yield "Profile", status.profile
    yield "Tested", scope.when(report)
    extent = "; ".join(_extent(report)) if status.has_trials else ""
    if pad := report.pad:
        yield "Level tested", pad.level.in_words
        yield "Extent", Cell(pad_results.extent(pad), extent)
        yield "Mean duration", pad_results.mean_durations(pad)
    else:
        yield "Extent", extent
    if report.controls:
        yield "Bona fide controls", conduct.controls_in_words(report.controls)
    corpora = (test.technology for test in status.tests if test.technology)
    if scored := [each for each in corpora if not each.judges_pad]:
        yield "Scores compared", sum(each.mated + each.non_mated for each in scored)
    authorised = Cell("No. This is a draft until an evaluator authorises it.", tone="open")
    if signed and status.authorised_by:
        authorised = Cell(f"{report.made_at:%Y-%m-%d}, by {grounds.actors([status.authorised_by])}")
    yield "Authorised", authorised


def _extent(report: Report) -> Iterator[str]:
    status = report.status
    yield status.progress_in_words
    if errors := sum(test.trials.error for test in status.tests):
        yield counted(errors, "ERROR TRIAL")
    withdrawn = sum(entry.kind == "withdrawn" for entry in report.log)
    if void := withdrawn + sum(each.count for each in report.voids):
        yield counted(void, "VOID ATTEMPT")
    if failed := status.enrolment.failed:
        yield f"{counted(failed, 'SUBJECT')} could not enrol"


def _replaced(report: Report, notes: Mapping[int, str]) -> Iterator[tuple[str, Content]]:
    """Yields why it is reissued, which the journal can tell even if no statement is printed."""
    if not (report.authorisation and (earlier := report.authorisation.replaces)):
        return
    then = max(entry.seq for entry in report.log if entry.kind == "issued")
    since = [entry for entry in report.log if entry.seq > then]
    sittings = counted(sum(entry.kind == "started" for entry in since), "sitting")
    amendments = counted(sum(entry.is_amendment for entry in since), "amendment")
    why = f"Cause: {report.authorisation.reason}. Since that issue: {sittings}, {amendments}."
    statement = cut(" ".join(notes.get(report.status.seq + 1, "").split()), 300)
    yield "Replaces", Cell(earlier, f"{why}\n{statement}".strip())
