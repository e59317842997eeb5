"""Each TEST as a grid of SETTINGs by SUBJECTs."""

from collections.abc import Mapping
from dataclasses import dataclass

from biorig.lab.core.attempt_record import crew_ids
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.state.progress import SettingProgress
from biorig.method.status import LimitCount
from biorig.method.verdict.scenario_test import limit_counts


@dataclass(frozen=True)
class Cell:
    """One SUBJECT in one SETTING. The numbers are of TRIALs."""

    subject: str
    done: int
    to_come: int
    adverse: int  # they went against the TOE, and count towards its limits
    errors: int
    limit_reached: bool
    test_error: bool
    failed_control: bool
    skipped: bool


@dataclass(frozen=True)
class GridRow:
    setting: str
    cells: list[Cell]  # in the order of the grid's `subjects`


@dataclass(frozen=True)
class Grid:
    test: str
    subjects: list[str]
    rows: list[GridRow]


def grids(stored: StoredEvaluation, named: bool, test: str | None = None) -> list[Grid]:
    """Returns the grid of one scenario TEST, or of each. Unless `named`, it has pseudonyms."""
    with stored.folded() as fold:
        ids, found = crew_ids(fold.who) if named else {}, []
        for name, progress in fold.evaluation.tests.items():
            if test not in (None, name):
                continue
            settings = progress.settings
            seated = [member.subject for member in progress.panel.seats if member]
            # Someone who has left keeps their column, since their results still count.
            earlier = [s for each in settings.values() for s, b in each.blocks.items() if b.trials]
            subjects = list(dict.fromkeys([*seated, *earlier]))
            is_seated = set(seated).__contains__
            rows = [
                GridRow(key, [_cell(setting, s, ids, is_seated(s)) for s in subjects])
                for key, setting in settings.items()
            ]
            found.append(Grid(name, [ids.get(subject, subject) for subject in subjects], rows))
        return found


def _cell(setting: SettingProgress, subject: str, ids: Mapping[str, str], is_seated: bool) -> Cell:
    block = setting.block(subject)
    begun = len(block.trials)
    unended = block.to_come - max(block.planned - begun, 0) if block.due else 0
    return Cell(
        subject=ids.get(subject, subject),
        done=begun - unended,
        to_come=block.to_come if is_seated else 0,
        adverse=block.adverse,
        errors=block.errors,
        limit_reached=subject in setting.subjects_at_limit,
        test_error=subject in setting.test_errors,
        failed_control=subject in setting.failed_controls,
        skipped=block.skipped,
    )


def subject_limits(stored: StoredEvaluation) -> dict[str, list[LimitCount]]:
    """Returns each TEST's limits on a SUBJECT in a SETTING, with the highest count for each."""
    found: dict[str, list[LimitCount]] = {}
    with stored.folded() as fold:
        for name, progress in fold.evaluation.tests.items():
            test, settings = progress.test, progress.settings.values()
            blocks = [block for setting in settings for block in setting.blocks.values()]
            most = {
                test.limits.subject: max((block.adverse for block in blocks), default=0),
                "max_subject_errors": max((block.errors for block in blocks), default=0),
            }
            found[name] = limit_counts(test, most)
    return found
