"""A table to fill in at a bench with no computer, and to import afterwards."""

import csv
from collections.abc import Iterator
from io import StringIO

from biorig.lab.read.exports import csv_cells
from biorig.lab.setup.load import Setup
from biorig.method.profile.scenario_test import Test
from biorig.method.state.crew import Pairs, Panel
from biorig.method.vocabulary import Role

MAX_ROWS = 100_000

_PLANNED = ("test", "setting", "subject", "claim", "role", "trial", "attempt")
_TO_FILL_IN = ("outcome", "attack_detected", "date", "tester", "comment")

_Row = tuple[str | int | None, ...]


def blank_sheet(setup: Setup) -> str:
    """Returns CSV with a row for each ATTEMPT that a TOE without errors would get (7.1)."""
    if not setup.crew:
        raise setup.refusal("crew", "the sheet needs a crew table, to name who presents")
    setup.refuse_too_few()
    if sum(test.required * _tries(test) for test in setup.profile.test) > MAX_ROWS:
        raise setup.refusal("profile", f"its sheet would be over the limit of {MAX_ROWS:,} rows")
    writer, enrolled = csv.writer(text := StringIO()), set[str]()
    writer.writerow((*_PLANNED, *_TO_FILL_IN))
    for test in setup.profile.run_order:
        panel = Panel(test, setup.members)
        new = [each for each in panel.seat_of if test.kind.needs_reference and each not in enrolled]
        enrolled.update(new)
        enrolments = ((test.id, None, each, None, Role.ENROLMENT, None, None) for each in new)
        for row in (*enrolments, *_blocks(test, panel)):
            writer.writerow(csv_cells((*row, *[None] * len(_TO_FILL_IN))))
    return text.getvalue()


def _tries(test: Test) -> int:
    return test.most_decisions if test.kind.wants_reject else 1


def _blocks(test: Test, panel: Panel) -> Iterator[_Row]:
    pairs = Pairs(test, panel)
    for setting in test.planned_settings:
        for subject in panel.seat_of:
            block = test.id, setting.id, subject
            controls = [(*block, None, Role.CONTROL, None, None)] * bool(test.controls)
            yield from controls
            for trial in range(1, test.min_trials + 1):
                claim = test.kind.claims_another and pairs.planned(subject, setting.id, trial)
                for attempt in range(1, _tries(test) + 1):
                    yield *block, claim or None, Role.TRIAL, trial, attempt
            yield from controls
