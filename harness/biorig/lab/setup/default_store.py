"""Guarding the default store, which is in the current folder, against a start from another."""

from pathlib import Path

from biorig.errors import Argument, BadInput, BiorigError
from biorig.lab import DEFAULT_STORE
from biorig.lab.core.status import current
from biorig.lab.core.stored import Evaluations
from biorig.lab.setup.load import Setup
from biorig.store.store import Store


def refuse_second_start(setup: Setup) -> None:
    """Raises BadInput if the evaluation has begun in a default store around its file."""
    for store in (folder / DEFAULT_STORE for folder in setup.path.resolve().parents):
        if _has_begun_in(store, setup):
            raise BadInput(
                f"{setup.file.id!r} has begun in {store}, and would begin again in this folder. "
                "To go on, give ",
                Argument("store"),
                f" {store}; to begin again, give ",
                Argument("store"),
                f" {DEFAULT_STORE}",
            )


def _has_begun_in(store: Path, setup: Setup) -> bool:
    """Whether that store has it. TESTs are never taken away, so one with others is another."""
    try:
        with Store(store) as opened:
            begun = current(Evaluations(opened)[setup.file.id])
    except (BiorigError, OSError):  # no such store or id, or it is somebody else's
        return False
    profile = setup.profile
    ids = {test.id for test in profile.test} | {test.id for test in profile.technology_test}
    return all(test.id in ids for test in begun.tests)
