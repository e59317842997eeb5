"""The closing sections: other evaluations of the TOE, pictures, and how to check the report."""

from collections.abc import Iterator, Mapping

from biorig.files.lab_file import LabFile
from biorig.method.verdict import grounds
from biorig.method.vocabulary import Verdict
from biorig.report.blocks import (
    Block,
    Cell,
    Column,
    Content,
    Figure,
    Heading,
    Paragraph,
    facts,
    table,
)
from biorig.report.data.model import RateChange, Report
from biorig.report.render import formatting
from biorig.report.render.formatting import NOT_STATED, TONES, minute, percent

MAX_CAUTIONS = 20


def related(report: Report) -> Iterator[Block]:
    yield Heading("Other evaluations of this TOE")
    if not report.others:
        yield Paragraph("The lab's store holds none with this TOE's name or serial number.")
    if report.unreadable:
        unread = formatting.counted(report.unreadable, "evaluation")
        yield Paragraph(f"The store has {unread} that cannot be read, perhaps of this TOE.", "bad")
    good = {Verdict.PASS: True, Verdict.FAIL: False}
    yield from table(
        [
            Column("Evaluation", 32),
            Column("Profile", 30),
            Column("State", 18),
            Column("Verdict", 20),
        ],
        (
            [
                Cell(other.id, other.toe * (other.toe != report.status.toe)),
                Cell(other.profile, f"level {other.level}"),
                Cell(other.state, minute(other.updated_at)),
                Cell(other.verdict, "simulated" * other.simulated, TONES[good.get(other.verdict)]),
            ]
            for other in report.others
        ),
        "All those in the lab's store with this TOE's name or serial number.",
    )
    if baseline := report.baseline:
        yield Heading("Change since the baseline", 2)
        cautions = baseline.cautions[:MAX_CAUTIONS]
        if more := len(baseline.cautions) - len(cautions):
            cautions.append(f"and {more:,} more, which report.json lists")
        yield facts(
            [
                ("Baseline", baseline.id),
                (
                    "Its last result",
                    f"{minute(baseline.last_result)} UTC" if baseline.last_result else None,
                ),
                ("Its journal ends in", Cell(baseline.head, mono=True)),
                (
                    "What is not alike",
                    Cell("\n".join(cautions), tone="open") if cautions else "nothing",
                ),
            ]
        )
        titles = {"Baseline": 15, "Now": 15, "Change, in points": 20}
        yield from table(
            [
                Column("TEST", 26, refers=True),
                Column("Rate", 13),
                *(Column(*t, True) for t in titles.items()),
                Column("", 18),
            ],
            map(_rate_change, baseline.changes),
            "With the 95% interval of each change, which takes the two evaluations as independent.",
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


def pictures(report: Report) -> Iterator[Block]:
    if report.pictures:
        yield Heading("Pictures")
        yield Paragraph("The evaluator chose these. They are personal data of the crew.")
    for each in report.pictures:
        place = each.place
        yield Figure(
            each.name,
            f"The {each.kind} picture of event {each.seq}: TEST {place.test}, SETTING "
            f"{place.setting}, {place.role} {place.trial}, ATTEMPT {place.attempt}, "
            f"{each.outcome}.",
        )


def assurance(report: Report, lab: LabFile | None, notes: Mapping[int, str]) -> Iterator[Block]:
    yield Heading("Record and authorisation")
    signed, started = report.authorisation, [e for e in report.log if e.kind == "started"]
    span = [minute(at) for at in (report.first_result, report.last_result) if at]
    earlier = (f"{minute(e.at)}: {e.by} {e.what}" for e in report.log if e.kind == "issued")
    authorised = Cell("Nobody yet. This is a draft.", tone="open")
    if signed and (authoriser := report.status.authorised_by):
        by = f"{grounds.actors([authoriser])}, {minute(report.made_at)} UTC"
        authorised = Cell(by, notes.get(report.status.seq + 1, ""), strong=True)
    yield facts(
        [
            ("Laboratory", Cell(lab.name, lab.address) if lab else NOT_STATED),
            ("Accreditation", lab.accreditation if lab else None),
            ("Testers", ", ".join(sorted({entry.by for entry in started}))),
            ("Results were recorded", (span and f"{' to '.join(span)} UTC") or None),
            ("Sittings", len(started)),
            ("Software", f"biorig {', '.join(sorted({*report.run_with, report.version}))}"),
            ("Rules for verdicts", f"biorig's number {report.status.rules}"),
            ("Journal", f"{report.status.seq:,} events of evaluation {report.status.id}"),
            ("Hash of its last event", Cell(report.head, mono=True)),
            ("Report made", f"{minute(report.made_at)} UTC"),
            ("Earlier issues", "\n".join(earlier)),
            ("Authorised by", authorised),
        ]
    )
    yield Paragraph(
        "The results concern only the item tested, as it was received. What the supplier declared "
        "is the supplier's own statement. This report is not a certificate, and may be reproduced "
        "only in full."
    )
    yield Paragraph(
        f"“{grounds.ON_TRUST.capitalize()}” marks a name and a role that were typed at the command "
        "line, or recorded under rules 1. No server checked them."
    )
    yield Paragraph(
        "To check it, put evidence.zip beside this file and run “biorig verify evidence.zip”. That "
        "derives every verdict again from the signed journal, and shows the fingerprint of the "
        "signer's key, which the lab can confirm. SUBJECTs appear here as the first half of "
        "their pseudonyms in that journal."
    )
