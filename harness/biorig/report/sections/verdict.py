"""The product's verdict and all that qualifies it, as page one and the letter both give them."""

from collections import defaultdict
from collections.abc import Iterator

from biorig.method.log import PROGRAM
from biorig.method.status import plain_name
from biorig.method.verdict import grounds
from biorig.method.vocabulary import State
from biorig.report import formatting
from biorig.report.blocks import Cell, Notice, cut
from biorig.report.data.model import Report
from biorig.report.data.rate_summary import decides
from biorig.report.formatting import TONES, counted, listed
from biorig.report.sections import limits, mobile, others, pad_results, rate_tables

MAX_CAUSES = 3  # TESTs
MAX_NAMED = 3  # restorings or evaluations, in one sentence

_PASSED = "The TOE meets the requirements of the profile."
_AUTHORISED = "authorised the report"


def marks(report: Report) -> Iterator[str]:
    """Yields the words that stand on every page, such as DRAFT."""
    if report.status.simulated:
        yield "SIMULATED"
    if report.status.imported:
        yield "IMPORTED"
    if report.status.state is not State.FINISHED:
        yield "NOT FINISHED"
    if not report.authorisation:
        yield "DRAFT"


def notice(report: Report, *further: Cell) -> Notice:
    status = report.status
    lines = [*_reasons(report), *_coverage(report), *further, *_circumstances(report)]
    return Notice(status.verdict, lines, TONES[status.is_good_for_toe])


def _reasons(report: Report) -> Iterator[Cell]:
    status = report.status
    yield Cell(_PASSED if status.is_good_for_toe else formatting.because(status.rule))
    deciding = [t for t in status.tests if decides(t) and t.finished and not t.is_good_for_toe]
    for test in sorted(deciding, key=lambda t: t.is_good_for_toe is None)[:MAX_CAUSES]:
        yield Cell(f"In {cut(test.id, 40)}, {cut(limits.rule_of(report, test).reason, 240)}.")
    if (waiting := len(status.open_points)) and status.rule.name != "open_points":
        points = counted(waiting, "open point waits", "open points wait")
        yield Cell(f"{points} for an evaluator.", strong=True)
    if residual := status.residual_vulnerabilities:
        yield Cell(f"Residual vulnerabilities, beyond the attack potential: {', '.join(residual)}.")
    if claims := rate_tables.contradicted(report):
        yield Cell(f"The results contradict the supplier's declared {listed(claims)}.", strong=True)
    if withdrawn := report.withdrawn_against_toe:
        were = counted(
            withdrawn,
            "decision that went against the TOE was",
            "decisions that went against the TOE were",
        )
        yield Cell(f"{were} withdrawn.", strong=True)
    if wrong := sum(test.false_matches for test in status.tests):
        yield Cell(f"Presentations accepted as somebody else: {wrong:,}.", strong=True)


def _coverage(report: Report) -> Iterator[Cell]:
    status, scheme = report.status, report.scheme
    if not_tested := status.not_tested:
        yield Cell(f"Not tested: {', '.join(not_tested).replace('_', ' ')}.", strong=True)
    yield from pad_results.unanswered(report)
    if not (report.traits.enrols or report.detects_only):  # for which it is the level tested
        yield Cell("The bench tested attack detection alone: it recognised nobody.", strong=True)
    controlled = {each.test for each in report.controls if each.attempts}
    if bare := [t.id for t in status.tests if t.meaning == "resisted" and t.id not in controlled]:
        yield Cell(
            f"No bona fide control shows that the TOE worked during TEST {cut(listed(bare), 120)}.",
            strong=True,
        )
    if metrics := [metric.upper() for metric in scheme.asks_less_of]:
        yield Cell(
            f"This does not show {scheme.level}: the profile asks less of {listed(metrics)} than "
            "the usual one for that level.",
            strong=True,
        )
    if supplied := [test.id for test in status.tests if rate_tables.is_vendors(test)]:
        yield Cell(f"The vendor supplied the scores of TEST {listed(supplied)}.", strong=True)
    if named := [t.id for t in status.tests if t.technology and t.technology.reads_names]:
        yield Cell(
            f"The rates of TEST {listed(named)} may rest on the files' names: the TOE gave "
            "other results for copies of samples under meaningless names.",
            strong=True,
        )
    if status.has_trials and (missed := sum(not share.is_met for share in report.crew.make_up)):
        yield Cell(f"The crew is outside its quota in {counted(missed, 'group')}.")
    yield from mobile.differences(report)


def _circumstances(report: Report) -> Iterator[Cell]:
    status = report.status
    yield from (Cell(line, strong=True) for line in grounds.circumstances(status, MAX_NAMED))
    yield from others.on_page_one(report)
    yield from _earlier_issues(report)
    yield from (Cell(line) for line in several_parts(report) if _AUTHORISED in line)
    if status.state is not State.FINISHED:
        why = f": {formatting.short(status.state_reason)}" if status.state_reason else ""
        yield Cell(f"Not finished. This evaluation is {status.state}{why}.", strong=True)
    if status.simulated:
        yield Cell(what_was_simulated(report), strong=True)


def _earlier_issues(report: Report) -> Iterator[Cell]:
    """Yields the issue that it replaces, and any earlier one that said something else."""
    if not (issues := report.earlier_issues):
        return
    *before, last = issues
    other = [each for each in before if each.verdict is not report.status.verdict][-MAX_NAMED:]
    named = [f"{each.id} ({each.verdict or 'cannot be read'})" for each in (last, *other)]
    earlier = f" Earlier issues include {listed(named[1:])}." if other else ""
    differs = bool(other) or last.verdict is not report.status.verdict
    yield Cell(f"This replaces report {named[0]}.{earlier}", strong=differs)
    if dropped := max(each.dropped for each in issues):
        yield Cell(
            f"An earlier issue listed {counted(dropped, 'evaluation')} of this TOE that did not "
            "pass, and that the laboratory no longer holds to be this customer's.",
            strong=True,
        )


def what_was_simulated(report: Report) -> str:
    parts = ["bench"] * report.simulated_bench + ["corpus"] * bool(report.simulated_corpora)
    subject = f"The {' and the '.join(parts)} {'were' if parts[1:] else 'was'}"
    return f"{subject} simulated: this says nothing about a real product."


def testers(report: Report) -> list[str]:
    """Returns those who ran a sitting, or whom an imported table names."""
    if report.status.imported:
        return report.table_testers
    sittings = (entry for entry in report.log if entry.kind == "started")
    return sorted({entry.by for entry in sittings if entry.role != PROGRAM})


def several_parts(report: Report) -> Iterator[str]:
    """Yields a sentence for each person who did two or more of testing, attacking and signing."""
    authoriser = report.status.authorised_by
    staff = {
        "tested": testers(report),
        "attacked": report.attackers,
        _AUTHORISED: [authoriser.name] if authoriser else [],
    }
    names: dict[str, str] = {}
    parts: dict[str, dict[str, None]] = defaultdict(dict)
    for part, people in staff.items():
        for name in people:
            names[plain_name(name)] = name
            parts[plain_name(name)][part] = None
    for person, own in parts.items():
        if len(own) > 1:
            yield f"One person, {names[person]}, {listed(own)}."
