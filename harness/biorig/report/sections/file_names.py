"""Page one's warning that a matcher's results may rest on the names of the samples' files."""

from collections.abc import Iterator

from biorig.method.status import Status
from biorig.report.blocks import Cell, Content


def warning(status: Status) -> Iterator[tuple[str, Content]]:
    tests = [test.id for test in status.tests if test.technology and test.technology.reads_names]
    if tests:
        found = (
            "The matcher gave other results for copies of samples under meaningless names. "
            f"The rates of TEST {', '.join(tests)} may rest on the files' names, "
            "which can tell whose a sample is."
        )
        yield "Caution", Cell(found, tone="open")
