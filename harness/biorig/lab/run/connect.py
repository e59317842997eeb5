"""Taking a bench into use: its simulator or the claims on its devices, and its first opening."""

from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from biorig.errors import BiorigError, CannotWork
from biorig.files.evaluation import read_evaluation
from biorig.lab.core.loaded import Loaded
from biorig.lab.setup.additions import refuse_changes
from biorig.lab.setup.bench import Wiring, wire
from biorig.method.profile.revision import differences
from biorig.method.readiness import references_needed
from biorig.method.state.evaluation import EvaluationState
from biorig.plugin import Pause, Simulator
from biorig.plugin.faults import blamed
from biorig.runner.bench import Bench
from biorig.runner.control import Control
from biorig.store import claims


def connect(stack: AsyncExitStack, bench: Bench, wiring: Wiring, memory: Path | None) -> None:
    """Starts the bench's simulator or claims its devices, until the stack closes.

    `memory` is where a simulator keeps its references.
    """
    devices = {bench.witness.device if bench.witness else None}
    if wiring.simulator:
        with blamed("the simulator"):
            wiring.simulator.start(memory)
        stack.callback(_stop, wiring.simulator)
    else:
        devices |= wiring.adapter.devices
    for device in filter(None, devices):
        stack.enter_context(claims.claim_device(device))
    stack.push_async_callback(bench.close)


def _stop(simulator: Simulator[Any]) -> None:
    """Stops a simulator. It never fails, since by now every result is on disk."""
    with suppress(BiorigError), blamed():
        simulator.stop()


def refuse_another_bench(path: Path, wiring: Wiring, loaded: Loaded) -> None:
    """Raises BadInput unless the bench is wired as it was when the evaluation began."""
    changes = differences(loaded.evaluation.created.bench, wiring.frozen, "bench")
    refuse_changes(path, loaded.journal.id, list(changes))


def bench_for_removals(
    stack: AsyncExitStack, path: Path, loaded: Loaded, control: Control | None
) -> Bench:
    """Connects the file's bench alone, since its profile and crew may be gone by now."""
    wiring = wire(read_evaluation(path).bench, path)
    journal, bench = loaded.journal, Bench(wiring.adapter, control or Control())
    refuse_another_bench(path, wiring, loaded)
    connect(stack, bench, wiring, journal.store.simulator_memory(journal.id))
    return bench


async def open_for(evaluation: EvaluationState, bench: Bench) -> None:
    """Opens the bench of an evaluation that has not begun, and checks that the TOE has room."""
    try:
        room = (await bench.open()).room
    except Pause as pause:
        raise CannotWork(f"{pause}; the evaluation has not begun") from pause
    crew = list(evaluation.roster.members.values())
    needed = references_needed(evaluation.profile, crew, evaluation.created.traits)
    if room is not None and room < needed:
        raise CannotWork(
            f"the TOE has room for {room} more references, and the plan needs {needed}; "
            "free some with the vendor's tool, or lower MIN_SUBJECTS"
        )
