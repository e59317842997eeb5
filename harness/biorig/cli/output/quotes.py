"""A quote for people to read."""

from collections.abc import Iterable, Sequence

from biorig.lab.core.output import plain
from biorig.method.quote import words
from biorig.method.quote.quote import Quote


def quote(found: Quote) -> None:
    print(plain(f"{found.profile}, {words.level(found)}"), words.in_brief(found), sep="\n")
    print(
        plain(f"Chance of a PASS: {words.chance(found.pass_chance)}, for {words.product(found)}.")
    )
    for obstacle in words.obstacles(found):
        print(plain(obstacle))
    counts = {"People": "people", "TRIALs": "trials", "ATTEMPTs": "attempts"}
    counts |= {"Enrolments": "enrolments"} if found.enrolments else {}
    tests = (
        (
            plain(test.id),
            *(f"{getattr(test, field):,}" for field in counts.values()),
            f"{test.visits:,}",
            words.hours(test.hours),
            words.test_chance(test),
        )
        for test in found.tests
    )
    _table(("TEST", *counts, "Visits", "Hours", "Chance"), tests)
    steps = (
        (
            plain(f"{each.step} ({words.source(each, found)})"),
            f"{each.count:,}",
            f"{each.time.seconds:g}",
            words.hours(each.hours),
        )
        for each in found.steps
    )
    if found.steps:
        _table(("Step", "Count", "Seconds each", "Hours"), steps)
    if found.clocks:
        clocks = (tuple(map(plain, words.clock(each))) for each in found.clocks)
        _table(("Species", "Hours", "Limit"), clocks)
    if notes := [*words.notes(found), *found.cautions]:
        print("", *map(plain, notes), sep="\n")


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints names and their numbers. No column is ever cut, as it would be to fit a terminal."""
    lines = [titles, *rows]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    print()
    for name, *numbers in lines:
        print(name.ljust(first), *map(str.rjust, numbers, widths), sep="  ")
