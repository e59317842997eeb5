"""Taking a bench into use: its simulator or the claims on its devices, and its first opening."""

from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from biorig.errors import BiorigError, CannotWork
from biorig.lab.core.loader import Loaded
from biorig.lab.setup.bench import Wiring
from biorig.lab.setup.frozen import refuse_changes
from biorig.method.profile.differences import differences
from biorig.method.readiness import references_needed
from biorig.method.state.evaluation import EvaluationState
from biorig.plugin import Pause, Simulator
from biorig.plugin.faults import blamed
from biorig.runner.bench.bench import Bench
from biorig.runner.control import Control
from biorig.store import claims


def connect(stack: AsyncExitStack, bench: Bench, wiring: Wiring, memory: Path | None) -> None:
    """`memory` is where a simulator keeps its references."""
    devices = {bench.witness.device if bench.witness else None}
    if wiring.simulator:
        with blamed("the simulator"):
            wiring.simulator.start(memory)
        stack.callback(_stop, wiring.simulator)
    else:
        devices |= wiring.adapter.devices
    for device in filter(None, devices):
        stack.enter_context(claims.claim(claims.device_lock(device), f"the device {device}"))
    stack.push_async_callback(bench.close)


def _stop(simulator: Simulator[Any]) -> None:
    """Never fails: by now every result is on disk."""
    with suppress(BiorigError), blamed():
        simulator.stop()


def refuse_another_bench(path: Path, wiring: Wiring, record: Loaded) -> None:
    changes = differences(record.evaluation.created.bench, wiring.frozen, "bench")
    refuse_changes(path, record.journal.id, list(changes))


def bench_for_removals(
    stack: AsyncExitStack, path: Path, wiring: Wiring, record: Loaded, control: Control
) -> Bench:
    """It needs neither the profile nor the crew table, which may be gone or changed by now."""
    journal, bench = record.journal, Bench(wiring.adapter, control)
    refuse_another_bench(path, wiring, record)
    connect(stack, bench, wiring, journal.store.simulator_memory(journal.id))
    return bench


async def open_for(evaluation: EvaluationState, bench: Bench) -> None:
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
