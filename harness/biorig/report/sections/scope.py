"""What was tested, on what, by which rules and with whom."""

from collections.abc import Iterator

from biorig.files.lab_file import LabFile
from biorig.method.profile.profile import Profile
from biorig.method.status import GroupShare, TestStatus
from biorig.report.blocks import Block, Cell, Column, Content, Heading, Paragraph, facts, table
from biorig.report.data.model import Report
from biorig.report.render import formatting
from biorig.report.render.formatting import NOT_STATED, TONES, counted, percent
from biorig.report.sections.decision_rules import decision_rules


def overview(report: Report, lab: LabFile | None) -> Iterator[Block]:
    yield Heading("The TESTs at a glance")
    yield from table(
        [
            Column("TEST", 26),
            Column("Kind", 26),
            Column("People", 9, numeric=True),
            Column("Conclusive", 26, numeric=True),
            Column("Verdict", 21),
        ],
        (
            [
                test.id,
                kind_of(test),
                test.people,
                f"{test.conclusive:,} of {counted(test.required, _unit(test))}",
                Cell(test.verdict_in_words, tone=TONES[test.is_good_for_toe], strong=True),
            ]
            for test in report.status.tests
        ),
        "In Phase 3, PASS means that the attack worked (3.2.9). Green is in the TOE's favour.",
    )
    for section in lab.section if lab else ():
        yield Heading(section.title)
        for paragraph in section.text.split("\n\n"):
            yield Paragraph(paragraph.strip())


def _unit(test: TestStatus) -> str:
    return "TRIAL" if test.settings else "SUBJECT"


def kind_of(test: TestStatus) -> Cell:
    kind = Cell(f"Phase {test.phase}, {test.presentation.replace('_', '-')}")
    if test.within_potential is not None:
        kind.note = f"{'within' if test.within_potential else 'beyond'} the attack potential"
    elif test.extended:
        kind.note = "extended"
    return kind


def toe_and_bench(report: Report, lab: LabFile | None) -> Iterator[Block]:
    yield Heading("The TOE and the bench")
    yield Heading("The target of evaluation (TOE), as declared", 3)
    yield facts([*report.toe.items(), ("received", str(lab.received) if lab else None)])
    if not report.status.trials_planned:
        yield facts([("place", (lab and lab.place) or NOT_STATED)])
        yield Paragraph("No bench was used: each TEST ran on stored samples or scores.")
        return
    yield Heading("The TOE, as it reported itself", 3)
    if report.identity:
        yield facts(report.identity.items())
        yield Paragraph("This was read at every opening. A change pauses the run.", "quiet")
    else:
        yield Paragraph("It reported nothing about itself.")
    yield Heading("The bench", 3)
    options = (each for each in report.bench.items() if each[0] != "fusion")  # it has a section
    enrolment = report.status.enrolment
    held = f"at most {enrolment.most_held:,} at a time; {enrolment.still_held:,} left on it"
    yield facts(
        [
            ("place", (lab and lab.place) or NOT_STATED),
            ("references on the TOE", held if report.traits.enrols else None),
            ("attack detection", "reported" if report.traits.flags_attacks else "not reported"),
            *(
                (name, formatting.plainly(value))
                for name, value in options
                if value not in (None, [])
            ),
        ]
    )
    if report.measurements:
        yield Heading("Conditions", 3)
    yield from table(
        [
            Column("TEST and SETTING", 26, refers=True),
            Column("Condition", 16),
            Column("Allowed", 22),
            Column("Found", 20),
            Column("Readings", 16, numeric=True),
        ],
        (
            [
                Cell(each.test, each.setting),
                each.name,
                each.allowed,
                each.found,
                Cell(f"{each.readings:,}", f"{each.refused:,} out of range" * bool(each.refused)),
            ]
            for each in report.measurements
        ),
        "Measured before each block. No ATTEMPT is made while a reading is out of range.",
    )


def method(report: Report, profile: Profile) -> Iterator[Block]:
    yield Heading("The profile and the decision rules")
    yield facts(
        [
            ("Method", "CEN/TS 18212-3:2026, Phases 2 and 3"),
            ("Application profile", Cell(profile.name, profile.description)),
            ("Modality", profile.modality),
            ("Level of assurance", report.status.level),
            ("Attack potential to resist", profile.max_attack_potential or NOT_STATED),
            ("Not covered", "Phase 1, injection attacks, and ISO/IEC 19795-9 on mobile devices"),
        ]
    )
    yield from table(
        [Column("Decision rule", 82), Column("Source", 18)],
        (
            [rule, Cell(formatting.source(clause), tone="plain" if clause else "quiet")]
            for rule, clause in decision_rules(profile, report.status.level)
        ),
        "A rule with a clause number is the standard's. Its public text ends within 7.2 and sets "
        "no limit, so every other rule is biorig's reading, and every figure is the profile's.",
    )


def crew(report: Report) -> Iterator[Block]:
    people, enrolment = report.crew, report.status.enrolment
    if not report.status.trials_planned:
        return
    enrols = report.traits.enrols
    yield Heading("The crew")
    yield facts(
        [
            ("People who took part", f"{people.people:,}, of {people.listed:,} listed"),
            ("SUBJECTs enrolled", enrolment.enrolled if enrols else None),
            ("Could not enrol", enrolment.failed if enrols else None),
            ("Evaluators, in Phase 3 only", people.evaluators or None),
            ("Withdrew their consent", people.withdrew or None),
            ("Erased since", people.erased or None),
        ]
    )
    erased = "Whoever was erased counts as not stated."
    yield from make_up(people.make_up, erased * bool(people.erased))


def make_up(shares: list[GroupShare], caption: str) -> list[Block]:
    return table(
        [
            Column("Attribute", 22, refers=True),
            Column("Group", 26),
            Column("People", 12, numeric=True),
            Column("Share", 12, numeric=True),
            Column("Quota", 28),
        ],
        map(_share, shares),
        caption,
    )


def _share(share: GroupShare) -> list[Content]:
    quota = Cell("")
    if (
        share.at_least is not None
        and share.at_most is not None
        and share.at_most - share.at_least < 1
    ):
        bounds = f"{percent(share.at_least)} to {percent(share.at_most)}"
        quota = Cell(f"{bounds}: {'met' if share.is_met else 'not met'}", tone=TONES[share.is_met])
    return [
        share.column,
        share.group,
        share.people,
        percent(share.people / share.of) if share.of else "",
        quota,
    ]
