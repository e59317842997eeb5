"""A table to fill in at a bench with no computer, and to import afterwards."""

import csv
from io import StringIO

from biorig.lab.read.exports import csv_cells
from biorig.lab.setup.load import Setup
from biorig.method.events import Artefact
from biorig.method.plan.next_step import artefact_for
from biorig.method.quote.design import Design, flawless_attempts
from biorig.method.quote.walk import Walk
from biorig.method.vocabulary import Role

MAX_ROWS = 100_000

_NUMBERS = ("trial", "attempt")  # only a TRIAL's can be told beforehand
_PLANNED = ("test", "setting", "subject", "claim", "role", *_NUMBERS)
_FILLED_IN = ("outcome", "attack_detected", "score", "date", "time", "tester", "comment")


def blank_sheet(setup: Setup) -> str:
    """Returns CSV with a row for each ATTEMPT that a TOE without errors would get (7.1)."""
    if not setup.crew:
        raise setup.refusal("crew", "the sheet needs a crew table, to name who presents")
    setup.refuse_too_few()
    if flawless_attempts(setup.profile) > MAX_ROWS:
        raise setup.refusal("profile", f"its sheet would be over the limit of {MAX_ROWS:,} rows")
    design = Design(setup.profile, setup.file.level, tuple(setup.members))
    walk = Walk(design, tuple(design.in_line))
    listed = (Artefact(each.id, each.species, each.source) for each in setup.artefacts or ())
    walk.evaluation.register.enter(listed)
    writer = csv.DictWriter(text := StringIO(), _columns(setup), extrasaction="ignore")
    writer.writeheader()
    for place in walk.places:
        blank = {Role.TRIAL: (), Role.ENROLMENT: ("setting", *_NUMBERS)}.get(place.role, _NUMBERS)
        cells = {name: getattr(place, name) for name in _PLANNED if name not in blank}
        if place.role is Role.TRIAL:
            cells["artefact"] = artefact_for(walk.evaluation, place)
        writer.writerow(dict(zip(cells, csv_cells(tuple(cells.values())), strict=True)))
    return text.getvalue()


def _columns(setup: Setup) -> list[str]:
    compares = any(test.kind.needs_reference for test in setup.profile.test)
    only_if = {
        "claim": compares,
        "artefact": setup.artefacts is not None,
        "attack_detected": compares,
        "score": not compares,
        "time": any(test.max_hours for test in setup.profile.attacks),
    }
    return [name for name in (*_PLANNED, "artefact", *_FILLED_IN) if only_if.get(name, True)]
