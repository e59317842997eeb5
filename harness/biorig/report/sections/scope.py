"""What was tested, on what and with whom."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from biorig.files.lab_file import LabFile
from biorig.method.profile.kinds import KINDS
from biorig.method.status import GroupShare, TestStatus
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Content, Heading, Paragraph, facts, table
from biorig.report.data.model import Report
from biorig.report.formatting import NOT_STATED, TONES, counted, percent
from biorig.report.sections import imported
from biorig.report.standards import CEN, PAD

TOE, CREW = "The TOE and the bench", "The crew"

_NOT_ISOS = "not ISO's"  # ISO/IEC 30107-3 has no levels of resistance, and no pass mark
_OF_A_BENCH = "adapter", "presenter", "simulator"
_OF_COMPARING = "fmr", "fte", "holds_one"  # options that do nothing where nobody is compared


def level(report: Report) -> str | None:
    """Returns the level that was tested for, as the report's standard names it."""
    if report.scheme.lead is CEN and not report.scheme.level:
        return f"{report.status.level.capitalize()} assurance"
    named = report.scheme.level
    if named and report.scheme.lead is PAD and _NOT_ISOS not in named:
        return f"{named} (a laboratory's level, {_NOT_ISOS})"
    return named


def when(report: Report) -> Content:
    """Returns the days of testing, and how many people took part."""
    people = report.crew.people
    days = dict.fromkeys(f"{at:%Y-%m-%d}" for at in (report.first_result, report.last_result) if at)
    if not days:
        return NOT_STATED
    return " to ".join(days) + f", with {counted(people, 'person', 'people')}" * bool(people)


def overview(report: Report, lab: LabFile | None) -> Iterator[Block]:
    in_cens_terms = report.scheme.lead is CEN and not report.detects_only
    yield Heading("The TESTs at a glance")
    yield from table(
        Column("TEST", 26),
        Column("Kind", 26),
        Column("People", 9, numeric=True),
        Column("Conclusive", 26, numeric=True),
        Column("Verdict", 21),
        rows=(
            [
                test.id,
                kind_of(report, test),
                test.people,
                f"{test.conclusive:,} of {counted(test.required, _unit(test))}",
                Cell(test.verdict_in_words, tone=TONES[test.is_good_for_toe], strong=True),
            ]
            for test in report.status.tests
        ),
        caption="Resisted is what the standard calls FAIL in Phase 3, since the attack failed. "
        "Vulnerable is its PASS (clause 3.2.9)."
        if in_cens_terms and any(test.meaning for test in report.status.tests)
        else "",
    )
    for section in (*report.job.section, *(lab.sections if lab else ())):
        yield Heading(section.title)
        for paragraph in section.text.split("\n\n"):
            yield Paragraph(paragraph.strip())


def _unit(test: TestStatus) -> str:
    return "TRIAL" if test.settings else "SUBJECT"


def kind_of(report: Report, test: TestStatus) -> Cell:
    kind = Cell(f"Phase {test.phase}, {test.presentation.replace('_', '-')}")
    if test.technology and test.technology.judges_pad:
        return Cell("Attack detection", "on stored samples or scores")
    if test.settings and not (live := KINDS[test.presentation]).needs_reference:
        kind.text = f"{'Attack' if live.is_attack else 'Bona fide'} presentations"
    if test.within_potential is not None and "max_attack_potential" in report.profile:
        kind.note = f"{'within' if test.within_potential else 'beyond'} the attack potential"
    elif test.extended:
        kind.note = "extended"
    return kind


def toe_and_bench(report: Report) -> Iterator[Block]:
    yield Heading(TOE)
    yield Heading("The target of evaluation (TOE), as declared", 3)
    yield facts([*labelled(report.toe), ("Received", report.job.received or NOT_STATED)])
    if not report.status.has_trials:
        yield facts([("Place", report.job.place or NOT_STATED)])
        yield Paragraph("No bench was used: each TEST ran on stored samples or scores.")
        return
    if report.status.imported:
        yield from imported.table_of_attempts(report)
        return
    if report.identity:
        yield Heading("The TOE, as it reported itself", 3)
        yield facts(labelled(report.identity))
        yield Paragraph("This was read at each sitting, and did not change.", "quiet")
    yield Heading("The bench", 3)
    bench = _without(report.bench, _OF_COMPARING) if report.detects_only else report.bench
    enrolment = report.status.enrolment
    held = f"at most {enrolment.most_held:,} at a time; {enrolment.still_held:,} left on it"
    yield facts(
        [
            ("Place", report.job.place or NOT_STATED),
            ("References on the TOE", held if report.traits.enrols else None),
            *labelled({key: bench[key] for key in _OF_A_BENCH if key in bench}),
            ("Options", formatting.plainly(bench | dict.fromkeys((*_OF_A_BENCH, "fusion")))),
        ]
    )
    if report.bench.get("adapter") == "manual":
        yield Paragraph("A tester read each result from the TOE, and keyed it in.")
    if report.measurements:
        yield Heading("Conditions", 3)
    yield from table(
        Column("TEST and SETTING", 26, refers=True),
        Column("Condition", 16),
        Column("Allowed", 22),
        Column("Found", 20),
        Column("Readings", 16, numeric=True),
        rows=(
            [
                Cell(each.test, each.setting),
                each.name,
                each.allowed,
                each.found,
                Cell(f"{each.readings:,}", f"{each.refused:,} out of range" * bool(each.refused)),
            ]
            for each in report.measurements
        ),
        caption="Measured before each block. No ATTEMPT is made while a reading is out of range.",
    )


def _without(table: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    kept = ((key, each) for key, each in table.items() if key not in keys)
    return {key: _without(each, keys) if isinstance(each, dict) else each for key, each in kept}


def labelled(table: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yields the keys of a user's table as labels, with their values."""
    for key, value in table.items():
        label = key.replace("_", " ") if key.isidentifier() else key
        yield label[:1].upper() + label[1:], formatting.plainly(value)


def crew(report: Report) -> Iterator[Block]:
    people, enrolment = report.crew, report.status.enrolment
    if not report.status.has_trials:
        return
    unknown = report.status.missing.get("enrolments")
    enrols = report.traits.enrols and not unknown
    yield Heading(CREW)
    yield facts(
        [
            ("People who took part", f"{people.people:,}, of {people.listed:,} listed"),
            ("SUBJECTs enrolled", enrolment.enrolled if enrols else None),
            ("Could not enrol", enrolment.failed if enrols or enrolment.failed else None),
            ("Enrolments", unknown and f"Not in the table, for {counted(unknown, 'SUBJECT')}"),
            ("Evaluators, in Phase 3 only", people.evaluators or None),
            ("Withdrew their consent", people.withdrew or None),
            ("Erased since", people.erased or None),
        ]
    )
    erased = "Whoever was erased counts as not stated, unless a criterion judges their group."
    yield from make_up(people.make_up, erased * bool(people.erased))


def make_up(shares: list[GroupShare], caption: str) -> list[Block]:
    return table(
        Column("Attribute", 22, refers=True),
        Column("Group", 26),
        Column("People", 12, numeric=True),
        Column("Share", 12, numeric=True),
        Column("Quota", 28),
        rows=map(_share, shares),
        caption=caption,
    )


def _share(share: GroupShare) -> list[Content]:
    quota = Cell("")
    least, most = share.at_least, share.at_most
    if least is not None and most is not None and most - least < 1:
        bounds = f"{percent(least)} to {percent(most)}"
        quota = Cell(f"{bounds}: {'met' if share.is_met else 'not met'}", tone=TONES[share.is_met])
    of_all = percent(share.people / share.of) if share.of else ""
    return [share.column.replace("_", " "), share.group, share.people, of_all, quota]
