"""Rates, issued reports and bundles, for people to read."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from biorig.cli.output import json, status
from biorig.lab.core.output import plain
from biorig.method.status import Rate
from biorig.method.verdict import intervals
from biorig.method.verdict.grounds import ON_TRUST
from biorig.method.vocabulary import counted
from biorig.stats.words import duration, percent

if TYPE_CHECKING:
    from biorig.lab.core.notes import KeptNote
    from biorig.lab.reports.issue import Issue
    from biorig.lab.reports.verify import Audit
    from biorig.report.data.rate_summary import PadRates, Presented, Rates, TestRates, Times


def rates(found: "Rates", as_json: bool) -> None:
    if as_json:
        return json.print_json(found)
    return print(*_lines(found), sep="\n")


def _lines(found: "Rates") -> Iterator[str]:
    marks = ["SIMULATED"] * found.simulated + ["IMPORTED"] * found.imported
    marks += ["NOT FINISHED"] * (not found.finished)
    yield ", ".join([found.id, *marks])
    if found.enrolment_times:
        yield f"Enrolment: {_times(found.enrolment_times)}"
    if found.pad:
        yield f"Level tested: {found.pad.level.in_words}"
    for test in found.tests:
        yield f"\n{test.id} (Phase {test.phase}, {test.presentation})"
        yield from (f"  {plain(line)}" for line in _of_test(test, found.pad))
    yield from status.operators(found.operators, {test.presentation for test in found.tests})
    if found.fusion:
        yield f"`biorig multimodal` shows the subsystems of this {found.fusion.level}-level fusion."
    if found.scores and found.scores.eer is not None:
        yield f"\nEER of the ATTEMPTs' scores: {percent(found.scores.eer)}"


def _of_test(test: "TestRates", pad: "PadRates | None") -> Iterator[str]:
    presented = pad.of_test(test.id) if pad else []
    unanswered = {each.setting for each in presented if each.is_unanswered}
    for rate in test.rates:
        words = _rate(rate)
        if rate.value is None and rate.setting in unanswered:
            words = words.replace(rate.in_words, "none, as no presentation got a response")
        yield f"{rate.name}{' (the worst species)' * _is_worst(rate, test)}: {words}"
    yield from (f"{rate.name}, for information: {_rate(rate)}" for rate in test.operating_points)
    yield from filter(None, map(_presented, presented))
    for each in (each for each in pad.durations if each.test == test.id) if pad else ():
        kind = "an attack" if each.of_attacks else "a bona fide"
        yield f"Mean duration of {kind} presentation: {duration(each.mean_ms)}"
    yield from _of_groups(test)
    yield from _of_searches(test)
    if test.times:
        yield f"{'TRIALs' if pad and pad.detects_only else 'Transactions'}: {_times(test.times)}"


def _is_worst(rate: Rate, test: "TestRates") -> bool:
    """Tells whether a species has the highest of that rate, and another has less."""
    alike = (r for r in test.rates if r.metric is rate.metric and r.setting and not r.group)
    values = {each.value for each in alike if each.value is not None}
    return not rate.group and len(values) > 1 and rate.value == max(values)


def _presented(row: "Presented") -> str:
    """Returns the derived rates, and what else stands behind the counts. It may be empty."""
    said = [
        f"{name.upper()} {percent(share.value)} ({share.count:,} of {share.total:,})"
        for name, share in row.derived.items()
        if share.value is not None
    ]
    if row.time_outs or row.refusals:
        refused = counted(row.refusals, "sample")
        said.append(f"{counted(row.time_outs, 'time-out')}, {refused} refused")
    if row.explored_successes:
        said.append(f"{counted(row.explored_successes, 'attack')} worked in exploration")
    what = f"Species {row.setting}" if row.setting else "Bona fide"
    return f"{what}: {'; '.join(said)}" if said else ""


def _of_groups(test: "TestRates") -> Iterator[str]:
    for each in test.groups:
        threshold = each.groups[0].rate.threshold if each.groups else None
        at = "" if threshold is None else f", at the threshold {threshold:g}"
        species = each.groups[0].rate.setting if each.groups else None
        name = each.metric.upper() + (f" of species {species}" if species else "")
        yield f"{name} by {each.column}{at}:" + " too few people" * (not each.groups)
        yield from (f"  {g.group}, {g.people:,} people: {_rate(g.rate)}" for g in each.groups)
        for cell in (cell for cell in each.across if cell.probe != cell.reference):
            yield f"  probes of {cell.probe}, references of {cell.reference}: {cell.rate.in_words}"
        if each.groups:
            yield f"  Inequality: {each.in_words}"


def _of_searches(test: "TestRates") -> Iterator[str]:
    if not (found := test.identification):
        return
    yield (
        f"1:N in a gallery of {found.gallery:,}: {found.mated_searches:,} searches with their "
        f"mate, and {found.non_mated_searches:,} without"
    )
    if found.fewest_met:
        yield f"  Some searches met as few as {found.fewest_met:,} of the gallery."
    yield "  CMC: " + ", ".join(
        f"{percent(1 - (r.value or 0))} at rank {r.rank}" for r in found.cmc
    )
    for point in found.at_fpir:
        yield f"  {point.fnir.name} at FPIR {percent(point.target_fpir)}: {_rate(point.fnir)}"


def _rate(rate: Rate) -> str:
    # A bound is given with its method, as the interval. That of a sum is no interval.
    words = [(replace(rate, bound=None) if rate.interval else rate).in_words]
    if interval := intervals.in_words(rate):
        words.append(interval)
    if rate.ceiling:
        words.append(f"{'ABOVE the' if rate.broken else 'at most'} {rate.allowed} allowed")
    return "; ".join(words)


def _times(times: "Times") -> str:
    return (
        f"median {times.median_ms:,g} ms, 95th percentile {times.p95_ms:,g} ms, of {times.count:,}"
    )


def issues(found: list["Issue"], as_json: bool) -> None:
    if as_json:
        return json.print_json(found)
    lines = [
        f"{i.number}  {i.report}  {i.at:%Y-%m-%d %H:%M}  {i.by}: {plain(i.reason)}" for i in found
    ]
    return print(*lines or ["No report has been issued."], sep="\n")


def notes(found: list["KeptNote"], as_json: bool) -> None:
    if as_json:
        return json.print_json(found)
    return print(*[*map(_note, found)] or ["There are no notes."], sep="\n")


def authorised(issue: "Issue", notes: list["KeptNote"]) -> None:
    """Shows which notes went into the report, and says how many did not."""
    printed = [note for note in notes if note.seq in issue.notes]
    lines = [f"Issued {issue.report}. `biorig report --issue {issue.number}` copies it."]
    if printed:
        lines += ["It prints these notes:", *map(_note, printed)]
    if issue.seq not in issue.notes:
        lines.append("It does not print your reason, but only its cause; see --print-reason.")
    if left := sum(note.seq not in (issue.seq, *issue.notes) for note in notes):
        lines.append(f"Notes that it does not print: {left:,}; see `biorig notes`, and --note.")
    print(*lines, sep="\n", file=sys.stderr)


def _note(note: "KeptNote") -> str:
    text = plain(" ".join(note.text.split()))
    return f"{note.seq:>6}  {note.at:%Y-%m-%d %H:%M}  {note.kind}: {text}"


def bundle(found: "Audit", is_known: bool) -> None:
    state = f"authorised by {found.authorised_by}" if found.authorised_by else "a DRAFT"
    print(f"Report {found.report} is {state}{f' ({ON_TRUST})' * bool(found.authorised_on_trust)}.")
    if found.other_evaluations is None:
        print("A bundle of rules 1 does not say whether the lab has other evaluations of this TOE.")
    beside = [name for name in found.checked or () if name not in (found.enclosed or ())]
    for where, names in ("In the zip", found.enclosed), ("Beside the bundle", beside):
        if names:
            print(f"{where}, and as signed: {plain(', '.join(names))}.")
    if not found.checked:
        print("No file of the report lies beside the bundle, so none was checked.")
    print(f"Signer: {found.signer}")
    print(
        "That is the key that was given."
        if is_known
        else "Anyone can sign: check that it is the lab's."
    )
