"""The default store is in the current folder, and a tester does not always start from the same."""

from contextlib import suppress
from pathlib import Path

from harness.errors import BadInput, BiorigError
from harness.lab import DEFAULT_STORE
from harness.lab.setup import Setup
from harness.store.store import Store


def is_new(setup: Setup) -> bool:
    """Whether the default store lacks it. It is refused if one around its file has it."""
    id_ = setup.file.id
    if _has(DEFAULT_STORE, id_):
        return False
    for folder in setup.path.resolve().parents:
        with suppress(BiorigError, OSError):  # somebody else's store is no reason to stop
            if _has(found := folder / DEFAULT_STORE, id_):
                break
    else:
        return True
    raise BadInput(
        f"{id_!r} has begun in {found}, and would begin again in this folder. "
        f"To go on, give --store {found}; to begin again, give --store {DEFAULT_STORE}"
    )


def _has(store: str | Path, id_: str) -> bool:
    with Store(store) as opened:
        return opened.journal(id_) is not None
