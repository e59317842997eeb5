"""What was tested, on what, by which decision rules and with whom."""

from collections.abc import Iterator

from biorig.files.lab_file import LabFile
from biorig.method.profile.profile import Profile

# ruff: noqa: RUF001
from biorig.method.status import GroupShare, TestStatus
from biorig.method.vocabulary import Level
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Content, Heading, Paragraph, facts, table
from biorig.report.data.model import Report
from biorig.report.formatting import NOT_STATED, TONES, counted, percent
from biorig.report.sections import uncertainty

Stated = tuple[str, str | None]  # a rule, and its clause if it is the standard's


def overview(report: Report, lab: LabFile | None) -> Iterator[Block]:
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
                kind_of(test),
                test.people,
                f"{test.conclusive:,} of {counted(test.required, _unit(test))}",
                Cell(test.verdict_in_words, tone=TONES[test.is_good_for_toe], strong=True),
            ]
            for test in report.status.tests
        ),
        caption="Green is in the TOE's favour.",
    )
    for section in (*report.job.section, *(lab.section if lab else ())):
        yield Heading(section.title)
        for paragraph in section.text.split("\n\n"):
            yield Paragraph(paragraph.strip())


def _unit(test: TestStatus) -> str:
    return "TRIAL" if test.settings else "SUBJECT"


def kind_of(test: TestStatus) -> Cell:
    kind = Cell(
        f"Phase {test.phase}, {test.presentation.replace('non_', 'non-').replace('_', ' ')}"
    )
    if test.within_potential is not None:
        kind.note = f"{'within' if test.within_potential else 'beyond'} the attack potential"
    elif test.extended:
        kind.note = "extended"
    return kind


def toe_and_bench(report: Report) -> Iterator[Block]:
    yield Heading("The TOE and the bench")
    yield Heading("The target of evaluation (TOE), as declared", 3)
    yield facts([*report.toe.items(), ("received", report.job.received)])
    if not report.status.has_trials:
        yield facts([("place", report.job.place or NOT_STATED)])
        yield Paragraph("No bench was used: each TEST ran on stored samples or scores.")
        return
    yield Heading("The TOE, as it reported itself", 3)
    if report.identity:
        yield facts(report.identity.items())
        yield Paragraph("This was read at every opening. A change pauses the run.", "quiet")
    else:
        yield Paragraph("It reported nothing about itself.")
    yield Heading("The bench", 3)
    options = report.bench | {"fusion": None}  # which has a section
    stated = [(name, value) for name, value in options.items() if value not in (None, [])]
    enrolment = report.status.enrolment
    held = f"at most {enrolment.most_held:,} at a time; {enrolment.still_held:,} left on it"
    yield facts(
        [
            ("place", report.job.place or NOT_STATED),
            ("references on the TOE", held if report.traits.enrols else None),
            ("attack detection", "reported" if report.traits.flags_attacks else "not reported"),
            *((name, formatting.plainly(value)) for name, value in stated),
        ]
    )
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
        Column("Decision rule", 82),
        Column("Source", 18),
        rows=(
            [rule, Cell(formatting.source(clause), tone="plain" if clause else "quiet")]
            for rule, clause in decision_rules(profile, report.status.level)
        ),
        caption="A rule with a clause number is the standard's. Its public text ends within 7.2 "
        "and sets no limit, so every other rule is biorig's reading, and every figure is the "
        "profile's.",
    )


def crew(report: Report) -> Iterator[Block]:
    people, enrolment = report.crew, report.status.enrolment
    if not report.status.has_trials:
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
    return [share.column, share.group, share.people, of_all, quota]


def decision_rules(profile: Profile, level: Level) -> Iterator[Stated]:
    """Yields each rule that applies to this profile, with its clause if it has one."""
    tests = profile.test
    if tests:
        yield from _of_trials(profile)
    if profile.technology_test:
        yield "A corpus has to reflect the people who will use the TOE.", "6.2"
    if not all(test.kind.is_attack for test in tests):
        yield "A Phase 2 TEST that reaches a limit is FAIL.", "4.2.2"
    criteria = [each for test in (*tests, *profile.technology_test) for each in test.criteria]
    if criteria:
        yield from _of_criteria({each.method for each in criteria if each.confidence})
    if any(test.extended for test in tests):
        yield "An extended TEST may be FAIL if the TOE's documentation excludes that use.", "5.2"
    if profile.attacks:
        yield "A Phase 3 TEST that reaches a limit is Vulnerable.", "4.2.3"
        yield "Attack rates are judged for each SETTING, and never pooled.", None
    if any(test.controls for test in tests):
        yield "A resisted attack counts only between two bona fide controls that matched.", None
    yield from _of_doubts(profile)
    yield (
        "The product is FAIL if it fails a Phase 2 TEST, extended ones apart, if it is vulnerable "
        "within the attack potential, or if an evaluator upholds a point against it.",
        None,
    )
    if level is Level.HIGH:
        yield "At level high, one successful attack within the potential is a FAIL.", "5.2"
    untested = "" if level is Level.BASIC else ", or if a risk was not tested"
    yield (
        "Otherwise it is INCONCLUSIVE while a TEST is unfinished or INCONCLUSIVE or a point is "
        f"open{untested}. Otherwise it is PASS.",
        None,
    )


def _of_trials(profile: Profile) -> Iterator[Stated]:
    yield "ATTEMPTs repeat on ERROR. At MAX_ATTEMPTS, the TRIAL ends as an ERROR.", "4.2.1"
    yield (
        "An ATTEMPT in which the bench failed is VOID. It is made again and enters no rate, but "
        "its TRIAL is doubtful if it had been asked for.",
        None,
    )
    if profile.operator:
        yield "The OPERATOR's ruling is the result of a TRIAL.", "3.2.8"
    yield "A limit is reached when the count equals it.", "4.2"
    yield "A TEST needs MIN_TRIALS × MIN_SETTINGS × MIN_SUBJECTS conclusive TRIALs.", "5.5"
    yield (
        "Each SETTING must give its share of those, from MIN_SUBJECTS different SUBJECTs. "
        "Otherwise the TEST is short, and INCONCLUSIVE unless it is decided against the TOE.",
        None,
    )


def _of_criteria(methods: set[str]) -> Iterator[Stated]:
    yield (
        "A rate above its criterion counts as reaching a limit. In a short TEST it does so only if "
        "it would stay above with every missing TRIAL in the TOE's favour. The two-sided intervals "
        "decide nothing.",
        None,
    )
    if methods:
        yield (
            "A criterion with a confidence also judges the one-sided upper bound. If a TOE without "
            "any error would break that bound with these people, the TEST is INCONCLUSIVE.",
            None,
        )
    yield from ((rule, None) for rule in uncertainty.bound_rules(methods))


def _of_doubts(profile: Profile) -> Iterator[Stated]:
    doubtful = [
        *["TRIALs that were VOID, withdrawn, left out or overruled"] * bool(profile.test),
        *["empty or missing scores of a vendor"] * bool(profile.technology_test),
    ]
    yield (
        "Each TEST is judged again at worst, as if all that is doubtful had gone against the TOE, "
        f"such as {', and '.join(doubtful)}. If that would worsen its verdict, a point is open. "
        "If an evaluator upholds it, the TEST gets its worst-case verdict, and keeps its counts.",
        None,
    )
    occasions = [
        "work goes on after the store was restored",
        *["an attack that worked is then rated beyond the potential"] * bool(profile.attacks),
        *["a threshold rejects so many mated scores that the FAR says nothing"]
        * bool(profile.technology_test),
    ]
    yield f"A point is also open if {', or if '.join(occasions)}.", None
