"""The one-page letter that goes with a report. It says nothing that the report does not."""

import re
from collections import ChainMap, Counter
from collections.abc import Iterator
from itertools import chain

from biorig.files.lab_file import LabFile
from biorig.files.mobile import OF_THE_DEVICE, TITLES
from biorig.method.profile.kinds import KINDS
from biorig.method.profile.profile import Profile
from biorig.method.status import Rate, Status, TestStatus
from biorig.method.verdict import grounds
from biorig.method.verdict.intervals import stated
from biorig.method.vocabulary import NON_RESPONSE_RATES, Metric, State, Verdict
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Content, Paragraph, cut, facts, table
from biorig.report.data.model import Report
from biorig.report.data.rate_summary import decides, worst_groups, worst_species
from biorig.report.formatting import NOT_STATED, TONES, counted
from biorig.report.sections import conduct, pad_results, rate_tables, scope, verdict
from biorig.report.standards import PAD

MAX_TESTS = 8
MAX_FACTS = 10  # of the product
MAX_TEXT = 160  # characters of one of the lab's texts
MAX_DESCRIPTION = 1_000  # of the profile, which says how far its figures can be trusted
MAX_LINES = 5

_BESIDE = Metric.APCER, Metric.BPCER, *NON_RESPONSE_RATES  # those that are judged
_BUILD = re.compile("version|firmware|build|release|patch")
_DEVICE = re.compile("model|serial|device")
_VERSION = re.compile(f"{_BUILD.pattern}|model|serial|product")


def letter(report: Report, profile: Profile, lab: LabFile | None) -> Iterator[Block]:
    status, scheme, pad = report.status, report.scheme, report.pad
    unstated = NOT_STATED if pad else None
    yield facts(
        [
            ("Product", Cell(status.toe, strong=True)),
            *_versions(report),
            ("Standard", Cell(scheme.standards[0], "; ".join(scheme.standards[1:]), strong=True)),
            ("Level", scope.level(report)),
            ("Level tested", pad.level.in_words if pad else None),
            ("Method", conduct.method(report, profile) if pad else None),
            ("Limits", conduct.limits(profile)),
            ("Attack potential", report.profile.get("max_attack_potential")),
            ("Profile", Cell(status.profile, brief(profile.description, MAX_DESCRIPTION))),
            ("Tested", scope.when(report)),
            ("Place", brief(report.job.place)),
            ("Accreditation", brief(lab.accreditation if lab else "") or unstated),
        ]
    )
    yield (notice := verdict.notice(report, *_accepted(status)))
    if pad:
        yield Paragraph(_conformance(report, any(line.strong for line in notice.lines)))
    yield from _results(report)
    yield Paragraph(
        f"This letter sums up report {report.id}, which gives the method, every result and any "
        "deviation, and is to be read with it. The results concern only the item tested. This "
        "letter is not a certificate."
    )


def _conformance(report: Report, is_qualified: bool) -> str:
    """Returns what a letter on attack detection claims. Only a real, finished PASS conforms."""
    status, scheme = report.status, report.scheme
    asked = f"{scheme.level} as the profile defines it" if scheme.level else "the profile"
    if status.simulated:
        return f"These results are simulated, so they show no conformance to {asked}."
    if status.verdict is not Verdict.PASS or status.state is not State.FINISHED:
        return f"The laboratory has not found the TOE to conform to {asked}."
    if scheme.asks_less_of:
        asked = f"the profile, which asks less than {scheme.level}"
    method = f"Testing under {scheme.standards[0]}, the" if scheme.lead is PAD else "The"
    caveat = ", subject to what is said in bold above" * is_qualified
    return f"{method} laboratory has found the TOE to conform to {asked}{caveat}."


def brief(text: str, most: int = MAX_TEXT) -> str:
    """Returns a text of the lab's in a few lines, so that the letter keeps to its page."""
    lines = text.splitlines()
    return cut(("\n" if len(lines) <= MAX_LINES else ", ").join(lines), most)


def _versions(report: Report) -> Iterator[tuple[str, Content | None]]:
    """Yields what was declared of the TOE, and then its model and versions as they were found."""
    declared = {key: fact for key, fact in report.toe.items() if key != "name"}
    stored = (test.technology for test in report.status.tests if test.technology)
    reported = ChainMap(report.identity, *(each.matcher for each in stored if each.judges_pad))
    found = {key: fact for key, fact in reported.items() if _VERSION.search(key)}
    if mobile := report.mobile:
        items = {key: mobile.items[key] for key in OF_THE_DEVICE if key in mobile.items}
        if any(item.phone for item in items.values()):  # then they have what it reported
            found = {key: fact for key, fact in found.items() if "serial" in key}
        found |= {TITLES[key]: item.value for key, item in items.items()}
    found = {key: fact for key, fact in found.items() if fact and fact not in declared.values()}
    rows = [*scope.labelled(declared), *scope.labelled(found)]
    yield from ((cut(label, 40), brief(fact)) for label, fact in rows[:MAX_FACTS])
    if more := len(rows[MAX_FACTS:]):
        yield "Further details", f"{more:,} more, in the report"
    if report.pad:
        told = " ".join(label for label, _ in rows).lower()
        yield "Version", None if _BUILD.search(told) else NOT_STATED
        yield "Device", None if _DEVICE.search(told) or not report.status.has_trials else NOT_STATED


def _accepted(status: Status) -> Iterator[Cell]:
    if points := grounds.accepted_points(status):
        summed = grounds.accepted(points, status, most=2)
        said = (grounds.overlaps(each, status.authorised_by) for each in points)
        overlaps = "".join(f" {each}." for each in dict.fromkeys(chain.from_iterable(said)))
        accepted = f"An evaluator accepted {counted(len(points), 'open point')} ({summed.what})."
        yield Cell(accepted + overlaps, strong=True)


def _results(report: Report) -> list[Block]:
    tests = report.status.tests
    gravest = sorted(tests, key=lambda test: (bool(test.is_good_for_toe), not decides(test)))
    left_out = Counter(test.verdict_in_words for test in gravest[MAX_TESTS:])
    shown = (rate for test in gravest[:MAX_TESTS] for rate in _rates(report, test))
    durations = pad_results.mean_durations(report.pad) if report.pad else ""
    remarks = {
        "An attack rate is that of the worst species.": any(map(worst_species, tests)),
        "A rate for a group is that of the worst group.": any(rate.group for rate in shown),
        f"Bona fide controls: {conduct.controls_in_words(report.controls).text.lower()}.": (
            # The bona fide rates tell of interleaved ones.
            not all(each.interleaved for each in report.controls)
        ),
        f"Mean duration: {durations}.": durations,
        f"The report has {counted(left_out.total(), 'further TEST')}: "
        f"{', '.join(f'{count:,} {words}' for words, count in left_out.items())}.": left_out,
    }
    return table(
        Column("TEST", 25),
        Column("Extent", 21),
        Column("Measured", 30 if report.pad else 19),
        Column("Criterion", 20 if report.pad else 27),
        Column("Verdict", 20),
        rows=(row for test in tests if test in gravest[:MAX_TESTS] for row in _rows(report, test)),
        caption=" ".join(words for words, applies in remarks.items() if applies),
    )


def _rows(report: Report, test: TestStatus) -> Iterator[list[Content]]:
    kind = scope.kind_of(report, test)
    name = Cell(cut(test.id, 40), f"{kind.text}\n{kind.note}".strip(), strong=True)
    result = Cell(test.verdict_in_words, tone=TONES[test.is_good_for_toe], strong=True)
    rates = _rates(report, test)
    measured = [_measured(test, rate) for rate in rates]
    if worst := pad_results.worst_caprr(report.pad, test.id):
        caprr, species = worst
        named = Cell(f"CAPRR {caprr.text}", f"{caprr.note}, {species}", strong=True)
        measured.insert(0, [named, _limits(test)])
    elif all(rate.at_most is None and rate.metric in _BESIDE for rate in rates):
        measured.insert(0, _counted(test))
    first, *further = measured
    yield [name, _extent(report, test), *first, result]
    yield from (["", "", *cells, ""] for cells in further)


def _extent(report: Report, test: TestStatus) -> Cell:
    people = counted(test.people, "person", "people")
    if (scores := test.technology) and (files := scores.detection):
        others = f"{len(files.species):,} species\n{files.bona_fide.files:,} bona fide\n{people}"
        return Cell(counted(files.attacks.files, "attack"), others)
    if scores and scores.judges_pad:
        return Cell("not yet counted", tone="quiet")
    if scores:
        return Cell(counted(scores.mated + scores.non_mated, "comparison"), people)
    if test.settings and test.successes is not None:
        species = report.pad.count_species(test.id) if report.pad else len(test.settings)
        people += f", {species:,} species"
        if report.pad and (test.trials.total or test.successes):
            people += f"\n{counted(test.successes, 'success', 'successes')}"
    return Cell(counted(test.trials.total, "TRIAL"), people)


def _rates(report: Report, test: TestStatus) -> list[Rate]:
    """Returns the rates that a TEST is judged on, or else the one that it leads with.

    A letter on attack detection also has each of that subject's rates that was measured.
    """
    overall = [*worst_species(test), *(r for r in test.rates if not (r.group or r.setting))]
    rates = [*overall, *(each.rate for each in worst_groups([test]))]
    judged = sorted((r for r in rates if r.at_most is not None), key=lambda r: not r.broken)
    key = KINDS[test.presentation].key_metrics[:1] if test.settings else ()
    shown = judged[:2] or [rate for rate in rates if rate.metric in key]
    if report.pad:
        of_pad = (r for r in overall if r.metric in _BESIDE and r not in shown)
        shown += (rate for rate in of_pad if rate.value is not None or rate.at_most is not None)
        shown.sort(key=formatting.order)
    return shown


def _measured(test: TestStatus, rate: Rate) -> list[Content]:
    value = formatting.value(rate, test.rates)
    value.text = f"{formatting.metric(rate).text} {value.text}"
    species = rate_tables.worst_in_words(rate, test.rates) if len(test.settings) != 1 else ""
    value.note = ", ".join(filter(None, [formatting.counts(rate), species]))
    criterion = formatting.criterion(rate)
    if rate.at_most is None and rate.metric not in _BESIDE:
        criterion = _limits(test)
    if rate.bound is None:
        criterion.note = ""
    elif (bound := stated(rate)) and not rate.is_above_overall:
        criterion.note = f"{bound.confidence} bound: {bound.brief} ({bound.method})"
    return [value, criterion]


def _counted(test: TestStatus) -> list[Content]:
    successes = "" if test.successes is None else counted(test.successes, "success", "successes")
    return [successes, _limits(test)]


def _limits(test: TestStatus) -> Cell:
    if not (limits := test.limits_in_force):
        return Cell("")
    is_reached = any(limit.reached for limit in limits)
    return Cell(
        f"limits on counts: {'reached' if is_reached else 'kept'}", tone=TONES[not is_reached]
    )
