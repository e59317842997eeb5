"""A job and the TOE's other evaluations, for people to read."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from biorig.lab.core.output import plain

if TYPE_CHECKING:
    from biorig.lab.read.others import Other
    from biorig.method.job import Job


def job(found: "Job") -> None:
    stated = vars(found) | {
        "declared": ", ".join(f"{metric}={rate:g}" for metric, rate in found.declared.items()),
        "section": "; ".join(section.title for section in found.section),
    }
    lines = [plain(f"{key}: {value}") for key, value in stated.items() if value]
    print(*lines or ["It has no job."], sep="\n")


def recorded(changes: list[str]) -> None:
    for change in changes:
        print(plain(f"Recorded: {change}"), file=sys.stderr)


def others(found: list["Other"]) -> Iterator[str]:
    """Yields a heading and a line for each, or nothing if there are none."""
    if found:
        yield "Every other evaluation of this TOE, for the lab's eyes only:"
    for each in found:
        listed = "The report lists it." if each.is_listed else "The report does NOT list it."
        yield "  " + plain(f"{each}{', SIMULATED' * each.simulated}. {listed}")


def tell_of_others(found: list["Other"]) -> None:
    """Prints those lines on standard error, apart from the names of a report's files."""
    for line in others(found):
        print(line, file=sys.stderr)
