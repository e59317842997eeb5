"""Output for people. Users' text is never read as markup."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from biorig.cli.output import json, multimodal
from biorig.lab.core.output import plain
from biorig.method.profile.kinds import KINDS, ruling_headings
from biorig.method.status import OpenPoint, OperatorStatus, Rate, Rule, Status, TestStatus
from biorig.method.verdict.effects import consequences, effect
from biorig.method.verdict.grounds import actors, beyond_the_plan, doubts_in_words, grounds
from biorig.method.verdict.provenance import MARK
from biorig.method.vocabulary import Outcome, Presentation, State
from biorig.stats.words import percent

if TYPE_CHECKING:
    from biorig.lab.reports.verify import Audit
    from biorig.lab.setup.check import Plan

MAX_POINTS_SHOWN = 20
MAX_CLOCKS_SHOWN = 30  # for one TEST
MAX_DOUBTS_SHOWN = 50  # lines, for one point

_TONES = {True: "bold green", False: "bold red", None: "bold yellow"}
_SIMULATED = Text("SIMULATED: this says nothing about a real product.", "yellow")


def _marks(found: "Status | Audit") -> Iterator[Text]:
    if found.simulated:
        yield _SIMULATED
    if found.imported:
        yield Text(f"IMPORTED: {MARK}", "yellow")


def _console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def _why(rule: Rule) -> str:
    return f"{rule.reason} (clause {rule.clause})" if rule.clause else rule.reason


def _not_tested(risks: list[str] | None) -> str:
    return f" Not tested: {', '.join(risks)}." if risks else ""


def _if_any(count: int, what: str) -> str:
    return f"; {count} {what}" if count else ""


def _trials(test: TestStatus) -> str:
    trials, kind = test.trials, KINDS[test.presentation]
    counts = {
        Outcome.MATCH: trials.match,
        Outcome.NON_MATCH: trials.non_match,
        Outcome.ERROR: trials.error,
    }
    results = ", ".join(f"{count} {kind.answer(each) or each}" for each, count in counts.items())
    return (
        f"{results}; "
        f"{test.conclusive} of {test.required} conclusive; "
        f"{test.attempts} ATTEMPTs, {test.void} VOID"
        + _if_any(test.withdrawn, "of them withdrawn")
        + _if_any(test.topped_up, "TRIALs added")
        + _if_any(test.pending, "waiting for an OPERATOR")
    )


def scores_in_words(test: TestStatus) -> str:
    if test.extracting:
        return "templates of {:,} of {:,} samples".format(*test.extracting)
    if not (done := test.technology):
        return "not begun"
    if not test.finished:
        return f"{done.blocks_done:,} of {done.blocks:,} blocks of scores"
    if done.detection:
        return f"{done.detection.in_words}; {test.subjects:,} SUBJECTs of {test.people:,} people"
    return (
        f"{done.mated:,} mated and {done.non_mated:,} non-mated scores, "
        f"{done.failures:,} failures; {test.subjects:,} SUBJECTs of {test.people:,} people"
    )


def _by_group(rates: list[Rate]) -> Iterator[str]:
    """Yields a line for each rate and column in which any group had an error."""
    for (rate, column), found in groupby(rates, lambda r: (replace(r, group=None).name, r.column)):
        groups = list(found)
        if any(each.count for each in groups):
            shares = (f"{r.group} {'-' if r.value is None else percent(r.value)}" for r in groups)
            yield f"{rate} by {column}: {', '.join(shares)}"


def _times_and_exploration(test: TestStatus) -> Iterator[str]:
    """Yields the lines on an attack TEST's time and exploration."""
    clocks = [clock for clock in test.clocks if clock.hours != 0]
    for clock in clocks[:MAX_CLOCKS_SHOWN]:
        late = ", ".join(map(str, dict.fromkeys(clock.late_successes)))
        yield (
            f"Time on {clock.name}: {clock.in_words}"
            + f"; successes after it, by event: {late}" * bool(late)
        )
    if (more := len(clocks) - MAX_CLOCKS_SHOWN) > 0:
        yield f"... and {more:,} more times; --json and the report list them all."
    for setting in test.settings:
        if (explored := setting.explored) and (explored.presentations or explored.successes):
            yield f"Exploration of {setting.id}: {explored.in_words}"


def _test(test: TestStatus, console: Console, is_imported: bool) -> None:
    say = console.print
    heading = f"\n{test.id} (Phase {test.phase}, {test.presentation}): "
    has_begun = test.attempts or test.void or any(clock.hours for clock in test.clocks)
    if not (has_begun or test.finished or test.technology):
        say(f"{heading}{scores_in_words(test)}")
        return
    verdict = Text(test.verdict_in_words, _TONES[test.is_good_for_toe])
    say(Text(heading) + verdict)
    say(f"  {_trials(test) if test.settings else scores_in_words(test)}")
    for rate in (rate for rate in test.rates if rate.at_most is not None):
        say(f"  {rate.name}: {rate.in_words}; at most {rate.allowed} allowed")
    for line in _by_group(test.technology.groups if test.technology else []):
        say(f"  {plain(line)}")
    if test.technology and test.technology.fusion:
        for line in multimodal.of_status(test.rates, test.technology.fusion):
            say(plain(line))
    for line in _times_and_exploration(test):
        say(f"  {plain(line)}")
    say(f"  {_why(test.rule)}")
    may_grow = test.settings and not is_imported
    if test.finished and test.is_good_for_toe is None and not test.pending and may_grow:
        say("  An evaluator can add TRIALs with `biorig top-up`.")
    for caution in test.cautions:
        say(f"  Caution: {caution}", style="yellow")


def operators(found: list[OperatorStatus], presentations: set[Presentation]) -> Iterator[str]:
    headings = ruling_headings(presentations)
    for each in found:
        counts = ("{}: {} of {}.".format(words, *each.wrong(of)) for of, words in headings.items())
        yield f"OPERATOR {each.name}. {' '.join(counts)} Overruled the TOE: {each.overruled}."


def status(found: Status, as_json: bool, stderr: bool = False) -> None:
    if as_json:
        return json.print_json(found)
    say = (console := _console(stderr)).print
    say(f"{found.id}: {found.toe}, level {found.level}", style="bold")
    for mark in _marks(found):
        say(mark)
    state = f"{found.state} ({plain(found.state_reason)})" if found.state_reason else found.state
    say(f"{found.progress_in_words}, {state}" if found.has_trials else state)
    for test in found.tests:
        _test(test, console, found.imported)
    say()
    for line in operators(found.operators, {test.presentation for test in found.tests}):
        say(line)
    if ruled := found.ruled_points:
        upheld = sum(point.upheld for point in ruled)
        say(f"Points that an evaluator accepted: {len(ruled) - upheld}. Upheld: {upheld}.")
    for line in grounds(found):
        say(plain(line))
    if signed := found.authorised_by:
        say(plain(f"The latest report was authorised by {actors([signed])}."))
    return _conclusion(found, console)


def after_a_change(found: Status, as_json: bool, set_off: Iterable[str] = ()) -> None:
    if as_json:
        return json.print_json(found)
    (console := _console()).print(f"Recorded. Done so far: {found.progress_in_words}.")
    for line in set_off:
        console.print(plain(line))
    for mark in _marks(found):
        console.print(mark)
    return _conclusion(found, console)


def after_work(found: Status, as_json: bool) -> None:
    lines = (line for test in found.tests for line in _times_and_exploration(test))
    after_a_change(found, as_json, [*lines, *beyond_the_plan(found)])


def after_a_ruling(before: Status, after: Status, point: str, as_json: bool) -> None:
    after_a_change(after, as_json, consequences(before, after, point, is_done=True))


def _conclusion(found: Status, console: Console) -> None:
    say = console.print
    for point in found.open_points[:MAX_POINTS_SHOWN]:
        place = f" at {point.place}" if point.test else ""
        say(f"Open point {point.id}{place}: {point.question}", style="yellow")
        say(f"  {effect(point, upheld=True)}")
        _doubts(point, console)
    if (more := len(found.open_points) - MAX_POINTS_SHOWN) > 0:
        say(f"... and {more} more; --json and the report list them all.", style="yellow")
    if found.open_points:
        say("An evaluator settles each with `biorig rule ID POINT --accept`, or `--uphold`.")
    if residual := found.residual_vulnerabilities:
        say(f"Residual vulnerabilities, beyond the attack potential: {', '.join(residual)}")
    verdict = Text(found.verdict, _TONES[found.is_good_for_toe])
    why = f", because {_why(found.rule)}.{_not_tested(found.not_tested)}"
    say(Text("Product: ") + verdict + Text(why))


def _doubts(point: OpenPoint, console: Console) -> None:
    lines = doubts_in_words(point)
    for line in lines[:MAX_DOUBTS_SHOWN]:
        console.print(plain(f"  {line.place}: {line.why}"))
    if (more := len(lines) - MAX_DOUBTS_SHOWN) > 0:
        console.print(f"  ... and {more:,} more lines; --json and the report list them all.")
    if point.acts:
        console.print(plain(f"  Acted: {actors(point.acts)}"))


def what_next(found: Status) -> None:
    say = _console(stderr=True).print
    if found.state is State.PAUSED:
        say(
            f"Paused: {plain(found.state_reason or '')}. Nothing is lost: the same command resumes."
        )
    elif left := found.enrolment.still_held:
        say(
            f"References of this evaluation that were not removed from the TOE: {left}. "
            "Connect the unit that was used, then give the same command again. "
            "If they are really gone, add --forget-lost."
        )


def after_exploring(found: Status) -> None:
    if found.state is State.PAUSED or found.enrolment.still_held:
        paused = f"Paused: {plain(found.state_reason)}. " if found.state_reason else ""
        _console(stderr=True).print(f"{paused}`biorig run` goes on with what is left to do.")


def plan(found: "Plan", as_json: bool) -> None:
    if as_json:
        return json.print_json(found)
    console = _console()
    heading = f"{found.id}: {found.profile}, level {found.level}"
    console.print(heading if found.id else found.profile, style="bold")
    if found.subjects:
        console.print(f"SUBJECTs in the crew: {found.subjects}. People: {found.people}.")
    if found.simulated:
        console.print(_SIMULATED)
    table = Table(box=None, pad_edge=False)
    for column in ("TEST", "Phase"):
        table.add_column(column, overflow="fold")
    for column in ("SETTINGs", "SUBJECTs", "TRIALs each", "Required"):
        table.add_column(column, justify="right")
    for test in found.tests:
        table.add_row(
            Text(test.id),
            f"{test.phase} {test.presentation}",
            f"{len(test.settings):,}" if test.settings else "",
            f"{test.subjects:,}",
            f"{test.trials_each:,}",
            f"{test.required:,}",
        )
    console.print(table, soft_wrap=False)
    for test in (test for test in found.tests if test.settings):
        console.print(f"SETTINGs of {test.id}: {', '.join(test.settings)}")
    for sentence in found.procedure:
        console.print(sentence)
    _corpora(found, console)
    for caution in found.cautions:
        console.print(caution, style="yellow")
    return console.print("The files are valid.")


def _corpora(found: "Plan", console: Console) -> None:
    for corpus in found.corpora:
        console.print(f"Corpus {corpus.name}", style="bold")
        for heading, fact in corpus.in_words:
            console.print(f"  {heading}: {fact}")
    for test in (test for test in found.tests if test.mated is not None):
        console.print(f"TEST {test.id}: {test.pairs_in_words}.")


def audit(found: "Audit", as_json: bool) -> None:
    if as_json:
        return json.print_json(found)
    say = _console().print
    if found.problem:
        return say(f"{found.id}: NOT SOUND: {found.problem}", style="bold red")
    chain = f"{found.events:,} events, ending in {found.head}"
    if found.sound:
        say(f"{found.id}: sound. {chain}")
    else:
        heading = "THE RULES HAVE CHANGED. The record is intact, but today's findings differ"
        say(f"{found.id}: {heading}. {chain}", style="bold yellow")
    for line in found.rule_changes_in_words:
        say(plain(line), style="yellow")
    for mark in _marks(found):
        say(mark)
    for line in found.rests_on or ():
        say(plain(line))
    return say(f"Derived again, the verdict is {found.verdict}.{_not_tested(found.not_tested)}")
