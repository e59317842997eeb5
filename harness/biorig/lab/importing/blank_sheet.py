"""A table to fill in at a bench with no computer, and to import afterwards."""

import csv
from io import StringIO

from biorig.lab.read.exports import csv_cells
from biorig.lab.setup.load import Setup
from biorig.method.quote.design import Design, flawless_attempts
from biorig.method.quote.walk import Walk
from biorig.method.vocabulary import Role

MAX_ROWS = 100_000

_NUMBERS = ("trial", "attempt")  # only a TRIAL's can be told beforehand
_PLANNED = ("test", "setting", "subject", "claim", "role", *_NUMBERS)
_OF_COMPARISONS = (*_PLANNED, "outcome", "attack_detected", "date", "tester", "comment")
_OF_DETECTIONS = (
    *(c for c in _PLANNED if c != "claim"),
    "outcome",
    "score",
    "date",
    "tester",
    "comment",
)


def blank_sheet(setup: Setup) -> str:
    """Returns CSV with a row for each ATTEMPT that a TOE without errors would get (7.1)."""
    if not setup.crew:
        raise setup.refusal("crew", "the sheet needs a crew table, to name who presents")
    setup.refuse_too_few()
    if flawless_attempts(setup.profile) > MAX_ROWS:
        raise setup.refusal("profile", f"its sheet would be over the limit of {MAX_ROWS:,} rows")
    design = Design(setup.profile, setup.file.level, tuple(setup.members))
    compares = any(test.kind.needs_reference for test in setup.profile.test)
    writer = csv.DictWriter(
        text := StringIO(), _OF_COMPARISONS if compares else _OF_DETECTIONS, extrasaction="ignore"
    )
    writer.writeheader()
    for place in Walk(design, tuple(design.in_line)).places:
        blank = {Role.TRIAL: (), Role.ENROLMENT: ("setting", *_NUMBERS)}.get(place.role, _NUMBERS)
        cells = tuple(None if name in blank else getattr(place, name) for name in _PLANNED)
        writer.writerow(dict(zip(_PLANNED, csv_cells(cells), strict=True)))
    return text.getvalue()
