"""The TOE's other evaluations, the change since the baseline, and late job details."""

from collections.abc import Iterator

from biorig.files.mobile import MOBILE, OF_THE_DEVICE
from biorig.method.job import JOB
from biorig.method.vocabulary import Verdict
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Content, Heading, Paragraph, facts, table
from biorig.report.data.model import RateChange, Report
from biorig.report.formatting import TONES, minute, percent
from biorig.report.sections import uncertainty

MAX_CAUTIONS = 20

_TOLD_IF_LATE = {
    "The customer was": (JOB, {"customer"}),
    "The declared rates were": (JOB, {"declared"}),
    "The device's model or versions were": (MOBILE, set(OF_THE_DEVICE)),
}


def on_page_one(report: Report) -> Iterator[Cell]:
    """Yields how many it lists, and which of the details that matter most came late."""
    if report.others:
        others = formatting.counted(len(report.others), "other evaluation")
        yield Cell(f"This report lists {others} of this TOE{_for_whom(report)}.")
    for subject, (table_, keys) in _TOLD_IF_LATE.items():
        late = [each for each in report.late_details if each.table == table_]
        if late := [each for each in late if keys & {*each.added, *each.changed}]:
            verb = "changed" if any(keys & {*each.changed} for each in late) else "entered"
            day = f"{late[-1].at:%Y-%m-%d}"
            yield Cell(f"{subject} {verb} on {day}, after results had been recorded.")


def _for_whom(report: Report) -> str:
    return " for this customer" if report.job.customer else ""


def related(report: Report) -> Iterator[Block]:
    """Says nothing of any that the report does not list, not even whether there are any."""
    if report.others or report.unreadable:
        yield Heading("Other evaluations of this TOE")
    elif report.next_due:
        yield Heading("The next evaluation")
    if report.unreadable:
        unread = formatting.counted(report.unreadable, "evaluation")
        yield Paragraph(
            f"The laboratory holds {unread} that cannot be read, perhaps of this TOE.", "bad"
        )
    good = {Verdict.PASS: True, Verdict.FAIL: False}
    yield from table(
        Column("Evaluation", 32),
        Column("Profile", 30),
        Column("State", 18),
        Column("Verdict", 20),
        rows=(
            [
                Cell(other.id, other.toe * (other.toe != report.status.toe)),
                Cell(other.profile, f"level {other.level}"),
                Cell(other.state, "imported " * other.imported + minute(other.updated_at)),
                Cell(other.verdict, "simulated" * other.simulated, TONES[good.get(other.verdict)]),
            ]
            for other in report.others
        ),
        caption=f"Evaluations{_for_whom(report)} with this TOE's name or serial number.",
    )
    if baseline := report.baseline:
        yield Heading("Change since the baseline", 2)
        cautions = baseline.cautions[:MAX_CAUTIONS]
        if more := len(baseline.cautions) - len(cautions):
            cautions.append(f"and {more:,} more, which report.json lists")
        last = baseline.last_result
        unlike = Cell("\n".join(cautions), tone="open") if cautions else "nothing"
        yield facts(
            [
                ("Baseline", baseline.id),
                ("Its last result", f"{minute(last)} UTC" if last else None),
                ("Its journal ends in", Cell(baseline.head, mono=True)),
                ("What is not alike", unlike),
            ]
        )
        titles = {"Baseline": 15, "Now": 15, "Change, in points": 20}
        yield from table(
            Column("TEST", 26, refers=True),
            Column("Rate", 13),
            *(Column(*t, True) for t in titles.items()),
            Column("", 18),
            rows=map(_rate_change, baseline.changes),
            caption=uncertainty.of_changes(baseline.changes),
        )
    yield facts([("Next evaluation due", str(report.next_due or ""))])


def _rate_change(change: RateChange) -> list[Content]:
    (low, high), now = change.interval, change.now
    finding = Cell("not significant", tone="quiet")
    if low > 0 or high < 0:
        finding = Cell("worse" if low > 0 else "better", tone=TONES[high < 0], strong=True)
    return [
        Cell(change.test, now.setting or ""),
        formatting.metric(now),
        *(Cell(percent(rate.value or 0), formatting.counts(rate)) for rate in (change.before, now)),
        Cell(_in_points(change.difference), f"{_in_points(low)} to {_in_points(high)}"),
        finding,
    ]


def _in_points(share: float) -> str:
    return ("+" if share > 0 else "\N{MINUS SIGN}" * (share < 0)) + percent(abs(share))[:-1]
