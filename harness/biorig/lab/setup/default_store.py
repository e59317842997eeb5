"""The default store is in the current folder, and a tester does not always start from the same."""

from pathlib import Path

from biorig.errors import BadInput, BiorigError
from biorig.lab import DEFAULT_STORE
from biorig.lab.core import status
from biorig.lab.setup.load import Setup
from biorig.store.store import Store


def is_new(setup: Setup) -> bool:
    """Whether the default store lacks it. It is refused if one around its file has it."""
    with Store(DEFAULT_STORE) as opened:
        if opened.journal(setup.file.id):
            return False
    for store in (folder / DEFAULT_STORE for folder in setup.path.resolve().parents):
        if _has_begun_in(store, setup):
            raise BadInput(
                f"{setup.file.id!r} has begun in {store}, and would begin again in this folder. "
                f"To go on, give --store {store}; to begin again, give --store {DEFAULT_STORE}"
            )
    return True


def _has_begun_in(store: Path, setup: Setup) -> bool:
    """TESTs can be added but never taken away, so one with others only shares the id."""
    try:
        begun = status.status(setup.file.id, store)
    except (BiorigError, OSError):  # no such store or id, or it is somebody else's
        return False
    profile = setup.profile
    ids = {test.id for test in profile.test} | {test.id for test in profile.technology_test}
    return all(test.id in ids for test in begun.tests)
