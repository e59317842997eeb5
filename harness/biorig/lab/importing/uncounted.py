"""Finds the practice, controls and enrolments that no run would have made where they stand.

They count for nothing, so any of them may be a TRIAL that went badly.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from math import ceil
from typing import cast

from biorig.files.attempts.rows import AttemptRow
from biorig.lab.importing.order import counts
from biorig.method.events import Place
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.imported_block import ImportedBlock
from biorig.method.status import Questioned
from biorig.method.vocabulary import Outcome, Role

BREAK = timedelta(hours=4)  # after which a SUBJECT's rows are of a new sitting

_TRIAL = Role.TRIAL  # slow to look up

_Block = tuple[str, str, str]  # a TEST, a SETTING and a SUBJECT


class Uncounted:
    """Watches a lab's rows as they are placed, and then names those that are out of turn."""

    def __init__(self, evaluation: EvaluationState) -> None:
        self._evaluation = evaluation
        self._last_trial: dict[str, AttemptRow] = {}  # of each SUBJECT
        self._enrolled_for: dict[str, set[str]] = defaultdict(set)  # each SUBJECT's TESTs
        self._controls: dict[_Block, list[AttemptRow]] = defaultdict(list)
        self._renewals: Counter[_Block] = Counter()  # what gives a block new controls
        self._found: list[tuple[Questioned, AttemptRow]] = []

    def add(self, row: AttemptRow, place: Place) -> None:
        if place.role is Role.EXPLORATION:  # it may come at any time, and a success counts
            return
        if row.result.withdrawn and place.role is not Role.ENROLMENT:
            self._renewals[*(place.among or (place.test, place.setting)), place.subject] += 1
        if place.role is _TRIAL:
            self._last_trial[place.subject] = row
            return
        last = self._last_trial.get(place.subject)
        is_back = bool(last and _is_new_sitting(last.began, row.began))
        if place.role is Role.PRACTICE:
            if last and not is_back:
                self._found.append(("practice", row))
        elif place.role is Role.CONTROL:
            self._controls[block := (place.test, place.setting, place.subject)].append(row)
            self._renewals[block] += is_back and place.attempt == 1
        elif counts(row):
            self._enrol(row, self._enrolled_for[place.subject], is_back)

    def _enrol(self, row: AttemptRow, tests: set[str], is_back: bool) -> None:
        has_held = row.result.outcome is Outcome.MATCH
        is_due = is_back or row.spot.test not in tests or self._evaluation.created.traits.holds_one
        if tests and not (has_held and is_due):
            self._found.append(("enrolments", row))
        if has_held:
            tests.add(row.spot.test)

    def found(self) -> Iterator[tuple[Questioned, AttemptRow]]:
        yield from self._found
        for (test, setting, subject), rows in self._controls.items():
            progress = self._evaluation.tests[test]
            block = cast(ImportedBlock, progress.settings[setting].block(subject))
            added = max(len(block.trials) - progress.test.min_trials, 0)
            plan = progress.test.interleave
            runs = ceil(progress.test.min_trials / plan.attacks) if plan else 1
            if block.frames > runs + added + self._renewals[test, setting, subject]:
                yield from (("controls", row) for row in rows)


def _is_new_sitting(last: datetime | date | None, now: datetime | date | None) -> bool:
    if isinstance(last, datetime) and isinstance(now, datetime):
        return now - last >= BREAK
    return bool(last and now and now.toordinal() > last.toordinal())
