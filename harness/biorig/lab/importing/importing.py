"""The use cases: importing a table, and seeing beforehand how it would be read."""

from asyncio import to_thread
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from hashlib import sha256
from pathlib import Path
from typing import Any

from biorig.errors import CannotWork
from biorig.files.attempts.layout import Layout
from biorig.files.attempts.sheet import MAX_BYTES
from biorig.files.evaluation import NO_BENCH, validate_fields
from biorig.files.formats.text import read_bytes
from biorig.lab.core.status import current, with_context
from biorig.lab.core.stored import Evaluations, StoredEvaluation
from biorig.lab.importing.table import Reading, TableImport
from biorig.lab.run.sitting import Listener, sit
from biorig.lab.setup.additions import refuse_changes, technology_changes
from biorig.lab.setup.bench import wire
from biorig.lab.setup.load import Setup
from biorig.method.events import Actor
from biorig.method.status import Status
from biorig.method.vocabulary import State
from biorig.runner.bench import Bench
from biorig.runner.control import Control, SittingOptions


def read_table(
    evaluations: Evaluations, setup: Setup, table: Path, layout: Mapping[str, Any], by: Actor
) -> Reading:
    """Returns how the table would be read and why it would be refused, and stores nothing."""
    given = validate_fields(Layout, dict(layout))
    return TableImport(evaluations.store, setup, table, given, by).reading


async def import_table(
    evaluations: Evaluations,
    setup: Setup,
    table: Path,
    layout: Mapping[str, Any],
    by: Actor,
    control: Control | None = None,
    listener: Listener | None = None,
    on_reading: Callable[[Reading], None] | None = None,
) -> Status:
    """Stores the evaluation with all the table's rows, and then computes its technology TESTs.

    If those were paused, the same table resumes them.
    """
    given, stored = validate_fields(Layout, dict(layout)), evaluations.get(setup.file.id)
    control = control or Control()
    async with AsyncExitStack() as stack:
        is_resumed = await to_thread(_is_resumed, stored, table) if stored else False
        if stored and is_resumed:
            loaded = stack.enter_context(stored.claimed())
            changes = technology_changes(loaded.evaluation, setup.technology_setup)
            refuse_changes(setup.path, setup.file.id, list(changes))
        else:
            placed = await to_thread(TableImport, evaluations.store, setup, table, given, by)
            new = await to_thread(placed.checked)
            await to_thread(setup.refuse_bad_corpora)
            if control.stopping.is_set():
                raise CannotWork(f"{control.reason}; nothing was imported")
            stack.enter_context(new.claimed())
            loaded = await to_thread(new.write)
            if on_reading:
                on_reading(placed.reading)
        if not loaded.evaluation.has_ended:
            bench = Bench(wire(NO_BENCH, setup.path).adapter, control)
            stack.push_async_callback(bench.close)
            await sit(loaded, bench, by, SittingOptions(), setup.technology_setup, listener)
    return await to_thread(with_context, loaded.status(), evaluations[setup.file.id])


def _is_resumed(stored: StoredEvaluation, table: Path) -> bool:
    status = current(stored)
    if not (status.source and status.state is State.PAUSED):
        return False
    return status.source.digest == sha256(read_bytes(table, MAX_BYTES)).hexdigest()
