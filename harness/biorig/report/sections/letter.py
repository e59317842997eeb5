"""The one-page letter that goes with a report. It says nothing that the report does not."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from biorig.files.lab_file import LabFile
from biorig.files.mobile import OF_THE_DEVICE, TITLES
from biorig.method.profile.kinds import KINDS
from biorig.method.status import Rate, Status, TestStatus
from biorig.method.verdict import grounds
from biorig.method.verdict.intervals import stated
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Content, Paragraph, cut, facts, table
from biorig.report.data.model import Report
from biorig.report.data.rate_summary import decides, worst_groups, worst_species
from biorig.report.formatting import TONES, counted
from biorig.report.sections import attacks, scope, verdict

MAX_TESTS = 8
MAX_FACTS = 10  # of the product
MAX_TEXT = 160  # characters of one of the lab's texts
MAX_LINES = 5

_VERSION = re.compile("model|version|firmware|build|release|serial|product|patch")


def letter(report: Report, lab: LabFile | None) -> Iterator[Block]:
    status, scheme = report.status, report.scheme
    yield facts(
        [
            ("Product", Cell(status.toe, strong=True)),
            *_versions(report),
            ("Standard", Cell(scheme.standards[0], "; ".join(scheme.standards[1:]), strong=True)),
            ("Level", scope.level(report)),
            ("Attack potential", report.profile.get("max_attack_potential")),
            ("Profile", Cell(status.profile, brief(report.profile.get("description", "")))),
            ("Tested", scope.when(report)),
            ("Place", brief(report.job.place)),
            ("Accreditation", brief(lab.accreditation) if lab else None),
        ]
    )
    yield verdict.notice(report, *_accepted(status))
    yield from _results(report)
    yield Paragraph(
        f"This letter sums up report {report.id}, which gives the method, every result and any "
        "deviation, and is to be read with it. The results concern only the item tested. This "
        "letter is not a certificate."
    )


def brief(text: str) -> str:
    """Returns a text of the lab's in a few lines, so that the letter keeps to its page."""
    lines = text.splitlines()
    return cut(("\n" if len(lines) <= MAX_LINES else ", ").join(lines), MAX_TEXT)


def _versions(report: Report) -> Iterator[tuple[str, str]]:
    """Yields what was declared of the TOE, and then its model and versions as they were found."""
    declared = {key: fact for key, fact in report.toe.items() if key != "name"}
    found = {key: fact for key, fact in report.identity.items() if _VERSION.search(key)}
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
    shown = (rate for test in gravest[:MAX_TESTS] for rate in _rates(test))
    remarks = {
        "An attack rate is that of the worst species.": any(map(worst_species, tests)),
        "A rate for a group is that of the worst group.": any(rate.group for rate in shown),
        f"Bona fide controls: {attacks.controls_in_words(report.controls).text.lower()}.": (
            report.controls
        ),
        f"The report has {counted(left_out.total(), 'further TEST')}: "
        f"{', '.join(f'{count:,} {words}' for words, count in left_out.items())}.": left_out,
    }
    return table(
        Column("TEST", 25),
        Column("Extent", 19),
        Column("Measured", 17),
        Column("Criterion", 27),
        Column("Verdict", 20),
        rows=(row for test in tests if test in gravest[:MAX_TESTS] for row in _rows(report, test)),
        caption=" ".join(words for words, applies in remarks.items() if applies),
    )


def _rows(report: Report, test: TestStatus) -> Iterator[list[Content]]:
    kind = scope.kind_of(report, test)
    name = Cell(cut(test.id, 40), f"{kind.text}\n{kind.note}".strip(), strong=True)
    result = Cell(test.verdict_in_words, tone=TONES[test.is_good_for_toe], strong=True)
    first, *further = [_measured(test, rate) for rate in _rates(test)] or [_counted(test)]
    yield [name, _extent(test), *first, result]
    yield from (["", "", *cells, ""] for cells in further)


def _extent(test: TestStatus) -> Cell:
    people = counted(test.people, "person", "people")
    if scores := test.technology:
        return Cell(counted(scores.mated + scores.non_mated, "comparison"), people)
    species = f", {len(test.settings):,} species" * (test.successes is not None)
    return Cell(counted(test.trials.total, "TRIAL"), people + species)


def _rates(test: TestStatus) -> list[Rate]:
    """Returns the rates that a TEST is judged on, or else the one that it leads with."""
    overall = worst_species(test) or [rate for rate in test.rates if not rate.group]
    rates = [*overall, *(each.rate for each in worst_groups([test]))]
    if judged := [rate for rate in rates if rate.at_most is not None]:
        return sorted(judged, key=lambda rate: not rate.broken)[:2]
    key = KINDS[test.presentation].key_metrics[:1] if test.settings else ()
    return [rate for rate in rates if rate.metric in key]


def _measured(test: TestStatus, rate: Rate) -> list[Content]:
    value = formatting.value(rate)
    value.text, value.note = f"{formatting.metric(rate).text} {value.text}", formatting.counts(rate)
    criterion = _limits(test) if rate.at_most is None else formatting.criterion(rate)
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
