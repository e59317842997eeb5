"""Puts a report's sections in order, and sets page one: the verdict and the headline rates."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import chain

from biorig.files.lab_file import LabFile
from biorig.method.profile.profile import Profile
from biorig.method.status import Status
from biorig.method.verdict import grounds
from biorig.method.vocabulary import State
from biorig.report import blocks, formatting
from biorig.report.blocks import Block, Cell, Column, Content, Heading, cut, facts, table
from biorig.report.data.model import Report
from biorig.report.data.rate_summary import decides
from biorig.report.formatting import NOT_STATED, TONES, counted
from biorig.report.sections import (
    attacks,
    others,
    performance,
    pictures,
    rate_tables,
    record,
    scope,
    test_results,
)

LOGO = "logo"

MAX_CAUSES = 3  # TESTs
MAX_POINT_ROWS = 4  # more accepted points are summed up by kind, and the last row takes the rest
MAX_PEOPLE = 2  # in one cell
MAX_NAMED = 3  # restorings or evaluations, in one sentence


def compose(report: Report, images: Collection[str], notes: Mapping[int, str]) -> blocks.Document:
    """Lays a report out. `images` names the images at hand; `notes` are by their event's seq."""
    profile, status = Profile.model_validate(report.profile), report.status
    lab = LabFile.model_validate(report.lab) if report.lab else None
    body = [
        *scope.overview(report, lab),
        *scope.toe_and_bench(report),
        *pictures.of_toe_and_bench(report),
        *scope.method(report, profile),
        *scope.crew(report),
        *test_results.results(report, profile, images),
        *attacks.attacks(report, profile),
        *performance.fusion(report.rates.fusion),
        *performance.scores(report, images),
        *performance.times(report),
        *performance.operators(report),
        *record.deviations(report, notes),
        *others.related(report),
        *pictures.of_attempts(report),
        *record.assurance(report, lab, notes),
    ]
    return blocks.Document(
        id=report.id,
        title=lab.title if lab else LabFile.model_fields["title"].default,
        toe=status.toe,
        subtitle=f"{status.profile} · level {status.level} · CEN/TS 18212-3",
        lab=lab.name if lab else "",
        address=lab.address if lab else "",
        logo=LOGO if LOGO in images else None,
        marks=list(marks(report)),
        front=list(front(report, notes)),
        body=list(blocks.numbered(body)),
    )


def marks(report: Report) -> Iterator[str]:
    """Yields the words that stand on every page, such as DRAFT."""
    if report.status.simulated:
        yield "SIMULATED"
    if report.status.state is not State.FINISHED:
        yield "NOT FINISHED"
    if not report.authorisation:
        yield "DRAFT"


def front(report: Report, notes: Mapping[int, str]) -> Iterator[Block]:
    status = report.status
    yield blocks.Notice(status.verdict, list(_why(report)), TONES[status.is_good_for_toe])
    yield from _accepted(status)
    yield from rate_tables.headline(report, report.job.declared)
    yield facts([*_particulars(report), *_replaced(report, notes)])


def _why(report: Report) -> Iterator[Cell]:
    status = report.status
    yield Cell(formatting.because(status.rule))
    deciding = [t for t in status.tests if decides(t) and t.finished and not t.is_good_for_toe]
    for test in sorted(deciding, key=lambda t: t.is_good_for_toe is None)[:MAX_CAUSES]:
        yield Cell(f"In {cut(test.id, 40)}, {cut(test.rule.reason, 240)}.")
    yield from _coverage(report)
    if residual := status.residual_vulnerabilities:
        yield Cell(f"Residual vulnerabilities, beyond the attack potential: {', '.join(residual)}.")
    if supplied := [test.id for test in status.tests if rate_tables.is_vendors(test)]:
        yield Cell(f"The vendor supplied the scores of: {', '.join(supplied)}.", strong=True)
    if wrong := sum(test.false_matches for test in status.tests):
        yield Cell(f"Presentations accepted as somebody else: {wrong:,}.", strong=True)
    if missed := sum(not share.is_met for share in report.crew.make_up):
        yield Cell(f"The crew is outside its quota in {counted(missed, 'group')}.")
    yield from (Cell(line, strong=True) for line in grounds.circumstances(status, MAX_NAMED))
    if report.others:
        yield Cell(others.in_all(report))
    if status.state is not State.FINISHED:
        why = f": {formatting.short(status.state_reason)}" if status.state_reason else ""
        yield Cell(f"Not finished. This evaluation is {status.state}{why}.", strong=True)
    if status.simulated:
        yield Cell(what_was_simulated(report), strong=True)


def what_was_simulated(report: Report) -> str:
    parts = ["bench"] * report.simulated_bench + ["corpus"] * bool(report.simulated_corpora)
    subject = f"The {' and the '.join(parts)} {'were' if parts[1:] else 'was'}"
    return f"{subject} simulated: this says nothing about a real product."


def _coverage(report: Report) -> Iterator[Cell]:
    if not_tested := report.status.not_tested:
        yield Cell(f"Not tested: {', '.join(not_tested).replace('_', ' ')}.", strong=True)
    elif report.traits.enrols:
        yield Cell("False rejects, false accepts and presentation attacks each have a TEST.")
    if not report.traits.enrols:
        yield Cell("The bench tested attack detection alone: it recognised nobody.", strong=True)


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
    status, crew, signed, job = report.status, report.crew, report.authorisation, report.job
    yield "Report", Cell(report.id, job.order and f"Order: {job.order}")
    yield "Customer", Cell(job.customer, job.address) if job.customer else NOT_STATED
    if report.first_result and report.last_result:
        days = dict.fromkeys(f"{at:%Y-%m-%d}" for at in (report.first_result, report.last_result))
        people = f", with {counted(crew.people, 'person', 'people')}" * bool(crew.people)
        yield "Tested", " to ".join(days) + people
    errors, void = sum(t.trials.error for t in status.tests), sum(v.count for v in report.voids)
    void += sum(entry.kind == "withdrawn" for entry in report.log)
    if status.has_trials:
        ftes = f"; {counted(status.enrolment.failed, 'SUBJECT')} could not enrol"
        yield (
            "Extent",
            f"{status.progress_in_words}; {errors:,} ERROR, {counted(void, 'VOID')}"
            + ftes * report.traits.enrols,
        )
    if scored := [test.technology for test in status.tests if test.technology]:
        yield "Scores compared", sum(each.mated + each.non_mated for each in scored)
    authorised = Cell("No. This is a draft until an evaluator authorises it.", tone="open")
    if signed and status.authorised_by:
        authorised = Cell(f"{report.made_at:%Y-%m-%d}, by {grounds.actors([status.authorised_by])}")
    yield "Authorised", authorised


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
