"""Each TEST: its verdict, its counts against its limits, its rates, and its grid or its corpus."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from biorig.method.profile.kinds import PAD_ANSWERS
from biorig.method.profile.profile import Profile
from biorig.method.profile.scenario_test import Test
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.status import SettingStatus, TechnologyStatus, TestStatus
from biorig.method.verdict.technology_test import ALGORITHMS, MUST_AGREE, SOURCE_CAUTIONS
from biorig.method.vocabulary import Metric
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Content, Heading, Paragraph, cut, facts, table
from biorig.report.data.demographics import Breakdown
from biorig.report.data.model import BlockResult, Controls, Report
from biorig.report.formatting import TONES, counted, percent
from biorig.report.sections import conduct, identification, limits, rate_tables, uncertainty
from biorig.report.sections.by_group import by_group
from biorig.report.sections.performance import figures
from biorig.report.sections.scope import kind_of, make_up

TITLE = "Results of each TEST"

_TIMES = " \N{MULTIPLICATION SIGN} "

MAX_SUBJECTS = 30
WORST_SHOWN = 15  # where there are more than that
SETTINGS_ACROSS = 6


def results(report: Report, profile: Profile, images: Collection[str]) -> Iterator[Block]:
    yield Heading(TITLE)
    yield from uncertainty.explanation(report.rates)
    defined: dict[str, Test | TechnologyTest] = {test.id: test for test in profile.test}
    defined |= {test.id: test for test in profile.technology_test}
    for status, rates in zip(report.status.tests, report.rates.tests, strict=True):
        test = defined[status.id]
        yield Heading(test.id, 2, Cell(status.verdict_in_words, tone=TONES[status.is_good_for_toe]))
        if test.description:
            yield Paragraph(test.description)
        if isinstance(test, TechnologyTest):
            yield from corpus(test, status)
            yield from rate_tables.of_test(rates)
            yield from rate_tables.operating_points(rates)
            yield from figures(images, test.id)
            yield from _groups_of_corpus(status, rates.groups)
            yield from identification.section(rates.identification, test.id, images)
            continue
        yield facts(_facts(report, test, status))
        yield from _counts(report, test, status)
        yield from limits.of_test(test, status)
        yield from rate_tables.of_test(rates)
        yield from by_group(rates.groups, status.people)
        yield from grid(test, report.grids[test.id])


def _facts(report: Report, test: Test, status: TestStatus) -> Iterator[tuple[str, Content | None]]:
    kind = kind_of(report, status)
    yield "Why", _why(report, status)
    yield "Kind", ", ".join(filter(None, [kind.text, kind.note]))
    settings = len(test.planned_settings)
    are_species = test.kind.is_attack and len({s.species_name for s in test.settings}) == settings
    each = f"{settings:,} species" if are_species else counted(settings, "SETTING")
    sizes = each, counted(test.min_subjects, "SUBJECT"), counted(test.min_trials, "TRIAL")
    tries = f"up to {test.max_attempts:,} ATTEMPTs" if test.max_attempts > 1 else "one ATTEMPT"
    plan = _TIMES.join(sizes)
    if report.repeats_attempts or not report.detects_only:
        plan += f", of {tries} each"
    hours = test.min_hours_after_enrolment
    rules = {
        "A NON_MATCH is retried.": test.most_decisions > 1,
        "An ERROR evades the TOE.": test.error_evades,
        "An ERROR TRIAL counts as a NON_MATCH.": test.error_is_non_match
        and not (test.error_evades or (test.kind.is_attack and test.kind.has_non_responses)),
        f"At least {test.min_people:,} people.": test.min_people > 1,
        f"At least {hours:g} hours after enrolment.": bool(hours),
    }
    yield "Plan", Cell(plan, " ".join(rule for rule, holds in rules.items() if holds))
    made = counted(status.attempts, "ATTEMPT") + " with the controls" * bool(test.controls)
    made += f", and {status.void:,} VOID" * bool(status.void)
    yield "Run", f"{_subjects(status)} with a conclusive TRIAL; {made}"
    upheld = sum(e.upheld and e.point.test == test.id for e in report.status.ruled_points)
    yield "Upheld points", f"{upheld:,}, which the verdict or the rates take in" if upheld else None
    yield "TRIALs added by top-up", status.topped_up or None
    yield "Waiting for an OPERATOR", status.pending or None
    if status.false_matches:
        yield "Accepted as somebody else", Cell(f"{status.false_matches:,}", tone="bad")
    cautions = list(status.cautions)
    if status.failed_controls:
        cautions.append(f"no control was accepted in {counted(status.failed_controls, 'block')}")
    yield from _caution_rows(cautions)


def _caution_rows(cautions: Iterable[str]) -> Iterator[tuple[str, Cell]]:
    return (("Caution", Cell(formatting.sentence(each), tone="open")) for each in cautions)


def _why(report: Report, status: TestStatus) -> str:
    if not status.is_good_for_toe:
        return formatting.because(limits.rule_of(report, status))
    met = {
        "it has the conclusive TRIALs that were planned": True,
        "no limit is reached": status.limits_in_force,
        "each criterion is met": any(rate.at_most is not None for rate in status.rates),
    }
    return formatting.sentence(formatting.listed(words for words, is_so in met.items() if is_so))


def _subjects(status: TestStatus) -> str:
    return f"{counted(status.subjects, 'SUBJECT')} ({counted(status.people, 'person', 'people')})"


def _counts(report: Report, test: Test, status: TestStatus) -> list[Block]:
    controls = [each for each in report.controls if each.test == test.id]
    tells_successes = test.kind.is_attack and not test.kind.wants_reject  # or they are the MATCHes

    def row(name: Cell, of: SettingStatus | TestStatus, own: list[Controls]) -> list[Content]:
        successes = (of.successes or 0) if tells_successes else ""
        conclusive = Cell(f"{of.conclusive:,} of {of.required:,}")
        conclusive.tone = "open" if of.conclusive < of.required else "plain"
        counts = of.trials.match, of.trials.non_match, of.trials.error
        matches, attempts = sum(c.matches for c in own), sum(c.attempts for c in own)
        matched = f"{matches:,} of {attempts:,}" if attempts else "none" * bool(test.controls)
        worked = of.explored.successes if of.explored else 0
        explored = Cell(f"{worked:,}", tone="bad") if worked else ""
        return [name, *counts, successes, conclusive, explored, matched]

    rows = [
        row(Cell(each.id, each.instructions), counts, [c for c in controls if c.setting == each.id])
        for each, counts in zip(test.planned_settings, status.settings, strict=True)
    ]
    if len(rows) > 1:
        rows.append(row(Cell("Whole TEST", strong=True), status, controls))
    widths = {"MATCH": 10, "NON_MATCH": 16, "ERROR": 13, "Successes": 12, "Conclusive": 17}
    if not test.kind.needs_reference:
        answers = (answer.capitalize() for answer in PAD_ANSWERS.values())
        widths = dict.fromkeys(answers, 14) | {"Successes": 12, "Conclusive": 17}
    first = 44 if any(each.instructions for each in test.planned_settings) else 34
    return table(
        Column(f"TRIALs by {'species' if test.kind.is_attack else 'SETTING'}", first),
        *(Column(title, width, numeric=True) for title, width in widths.items()),
        Column("Worked in exploration", 15, numeric=True),
        Column("Controls accepted", 15, numeric=True),
        rows=rows,
    )


def grid(test: Test, blocks: list[BlockResult]) -> Iterator[Block]:
    """Yields the grid of SUBJECTs and SETTINGs. Of a large crew it shows those who fared worst."""
    if len(blocks) > 1 and len({(block.trials, *block.flags) for block in blocks}) == 1:
        yield Paragraph("Every SUBJECT had the same counts in this TEST.", "quiet")
        return
    rows: dict[str, dict[str, BlockResult]] = defaultdict(dict)
    against: Counter[str] = Counter()
    for block in blocks:
        rows[block.subject][block.setting] = block
        against[block.subject] += _against(test, block)
    answers = " / ".join(test.kind.answer(each) or each for each in PAD_ANSWERS)
    subjects, caption = sorted(rows), f"Each SUBJECT's TRIALs, as {answers}."
    if len(subjects) > MAX_SUBJECTS:
        yield from _distribution(test, against)
        noted = {s: sum(len(block.flags) for block in rows[s].values()) for s in subjects}
        subjects = [s for s in subjects if against[s] or noted[s] or _errors(rows[s])]
        subjects.sort(key=lambda s: (-noted[s], -against[s], -_errors(rows[s])))
        subjects = subjects[:WORST_SHOWN]
        caption += (
            f" These are the {len(subjects)} of {len(rows):,} with whom the TOE did worst; "
            "report.json has them all."
        )
    names = [setting.id for setting in test.planned_settings]
    for start in range(0, len(names), SETTINGS_ACROSS):
        across = names[start : start + SETTINGS_ACROSS]
        lines: list[list[Content]] = [
            [
                Cell(formatting.short(s), mono=True),
                *(_grid_cell(test, rows[s].get(n)) for n in across),
            ]
            for s in subjects
        ]
        columns = [
            Column("SUBJECT", 17),
            *(Column(cut(name, 40), 17, numeric=True) for name in across),
        ]
        panels = (SETTINGS_ACROSS + 1) // len(columns) if len(lines) > 6 else 1
        is_last = start + SETTINGS_ACROSS >= len(names)
        yield from table(
            *(columns * panels), rows=_folded(lines, panels), caption=caption * is_last
        )


def _folded(lines: list[list[Content]], panels: int) -> Iterator[list[Content]]:
    """Sets a narrow grid in panels side by side, so that it fills the page."""
    height = -(-len(lines) // panels)
    for row in range(height):
        cells = [cell for line in lines[row::height] for cell in line]
        yield cells + [""] * (panels * len(lines[0]) - len(cells))


def _against(test: Test, block: BlockResult) -> int:
    if test.kind.has_limits:
        return block.adverse
    return block.trials.match if test.kind.wants_reject else block.trials.non_match


def _errors(row: dict[str, BlockResult]) -> int:
    return sum(block.trials.error for block in row.values())


def _grid_cell(test: Test, block: BlockResult | None) -> Content:
    if not block:
        return Cell("not run", tone="quiet")
    trials, flags = block.trials, ", ".join(block.flags)
    text = f"{trials.match:,} / {trials.non_match:,} / {trials.error:,}"
    return Cell(text, flags, "bad" if _against(test, block) else "open" if flags else "plain")


def _distribution(test: Test, against: Counter[str]) -> list[Block]:
    bands = {"0": 0, "1": 1, "2": 2, "3 to 4": 4, "5 to 9": 9, "10 or more": float("inf")}
    counts = Counter(next(b for b, most in bands.items() if n <= most) for n in against.values())
    return table(
        Column(test.kind.heading, 28),
        *(Column(b, 12, True) for b in bands),
        rows=[["SUBJECTs with that many", *(counts[band] for band in bands)]],
    )


def corpus(test: TechnologyTest, status: TestStatus) -> Iterator[Block]:
    """Yields a technology TEST's corpus, whether that is valid, and where its scores came from."""
    plan = f"{counted(test.min_subjects, 'SUBJECT')}, with {counted(test.min_trials, 'probe')} each"
    pairs = {
        "all": "Every pair of samples.",
        "references": "Each reference with every other sample.",
    }
    kind = "Attack detection" if test.judges_pad else "Phase 2"
    yield facts(
        [
            ("Why", formatting.because(status.rule)),
            ("Kind", f"{kind}, technology evaluation on stored samples (clause 6.2.1)"),
            (
                "Plan",
                _plan_of_detection(test) if test.judges_pad else Cell(plan, pairs[test.pairs]),
            ),
            *(_corpus_facts(test, status, status.technology) if status.technology else ()),
            *_caution_rows(c for c in status.cautions if c not in SOURCE_CAUTIONS.values()),
        ]
    )
    if status.technology:
        yield from make_up(status.technology.make_up, "The make-up of the corpus (clause 6.2).")


def _plan_of_detection(test: TechnologyTest) -> Cell:
    each = counted(test.min_trials, "bona fide presentation")
    attacks = f"; {counted(test.min_attacks, 'attack')} of each species" if test.min_attacks else ""
    species = f"These species are required: {', '.join(test.species)}." if test.species else ""
    return Cell(f"{counted(test.min_subjects, 'SUBJECT')}, with {each} each{attacks}", species)


def _groups_of_corpus(status: TestStatus, breakdowns: list[Breakdown]) -> Iterator[Block]:
    if not (blocks := list(by_group(breakdowns, status.people))):
        return
    yield Heading("Demographic groups", 3)
    yield from blocks
    rates = (group.rate for each in breakdowns for group in each.groups)
    is_thinned = status.technology and status.technology.floor is not None
    if is_thinned and any(rate.metric is Metric.FMR and rate.value is None for rate in rates):
        words = "Non-mated scores at this threshold were only counted, so they have no group."
        yield Paragraph(words, "quiet")


def _corpus_facts(
    test: TechnologyTest, status: TestStatus, done: TechnologyStatus
) -> Iterator[tuple[str, Content | None]]:
    if done.source == "vendor":
        supplied = "Supplied by the vendor, and not made by the laboratory"
        yield "Scores", Cell(supplied, tone="open", strong=True)
    if done.source == "simulated":
        simulated = "Simulated: the people of this corpus and their scores are made up"
        yield "Scores", Cell(simulated, tone="open", strong=True)
    name = test.corpus or f"the samples of TEST {test.samples_of}"
    enough = "bona fide presentations" if done.judges_pad else "mated scores"
    yield "Corpus", Cell(name, f"{_subjects(status)} with enough {enough}")
    yield "Samples", done.samples or None
    set_up = ", ".join(f"{key} = {fact}" for key, fact in done.matcher.items())
    yield "Detector" if done.judges_pad else "Matcher", set_up
    if done.is_by_vote:
        yield "Threshold", "Each subsystem votes at its own. A fused accept has a score of 1."
    else:
        yield "Threshold", conduct.threshold(done)
    if done.detection:
        yield "Scored", done.detection.in_words
    elif status.finished and not done.judges_pad:
        scores = f"{done.mated:,} mated and {done.non_mated:,} non-mated scores"
        yield "Compared", f"{scores}; {counted(done.failures, 'failure')}"
    if done.floor is not None:
        kept = f"Each mated score, and each non-mated one of {done.floor:.4g} or "
        counts = "The others were counted, exactly enough for each rate given."
        yield "Kept", Cell(kept + ("below" if done.distance else "above"), counts)
    if done.agreeing is not None and (band := test.synthetic):
        agreeing = sum(done.agreeing.values())
        each = "; ".join(f"{n}: {'agrees' if ok else 'differs'}" for n, ok in done.agreeing.items())
        yield (
            "Synthetic corpus (clause 6.2.2)",
            Cell(
                f"It behaves like a real one for {agreeing} of {ALGORITHMS} algorithms, and "
                f"{MUST_AGREE} must",
                f"FNMR at FMR {percent(band.at_fmr)} and FTA, within {band.at_least:g} to "
                f"{band.at_most:g} times the real ones. {each}.",
                TONES[agreeing >= MUST_AGREE],
            ),
        )
