"""What the harness adds at an attended bench: between two prompts, and to a device's time.

Usage: python benchmarks/prompts.py [SIZE ...]

It resumes an evaluation of `laboratory.py` through the Python API, late in its non-mated TEST,
where a verdict costs most. The device takes 5 ms by its own clock.
"""

import asyncio
import sys
import tempfile
from pathlib import Path
from time import perf_counter, process_time

from laboratory import fill, write_files
from timing import spread

from biorig import Control, Lab, Listener
from biorig.lab.core.attempt_record import AttemptRecord
from biorig.lab.setup.load import load
from biorig.plugin import Decision, Request
from biorig.store.store import Store

PROMPTS = 200
DEVICE_S = 0.005


async def measure(folder: Path, size: int) -> None:
    with Store(folder / "store") as store:
        await fill(store, file := write_files(folder / "lab", size), share=0.8)
    setup, control = load(file), Control()
    prompts, devices, errors_ms = [], [], []

    async def ready(*_: object) -> None:
        prompts.append((perf_counter(), process_time()))
        if len(prompts) > PROMPTS:
            control.pause("that is enough")

    async def arm(_: Request) -> None:
        """The script is not played."""

    async def verify(_: Request) -> Decision:
        began = perf_counter()
        await asyncio.sleep(DEVICE_S)
        devices.append(perf_counter() - began)
        return Decision(accepted=False)

    def on_attempt(record: AttemptRecord) -> None:
        if record.role == "trial":
            errors_ms.append(record.duration_ms - 1000 * devices[-1])

    vars(setup.wiring.adapter).update(arm=arm, verify=verify)
    vars(setup.wiring.adapter.presenter).update(attended=True, ready=ready)
    with Lab(folder / "store") as lab:
        await lab.run(setup, control=control, listener=Listener(on_attempt))
    steps = list(zip(prompts, prompts[1:], devices, strict=False))
    clock_ms = [1000 * (after[0] - before[0] - device) for before, after, device in steps]
    cpu_ms = [1000 * (after[1] - before[1]) for before, after, _ in steps]
    print(f"{f'{size:,} ATTEMPTs, in ms':32}{'p50':>9}{'p99':>9}{'most':>9}")
    print(f"  {'from prompt to prompt':30}{spread(clock_ms)}")
    print(f"  {'the same, of CPU time':30}{spread(cpu_ms)}")
    print(f"  {'error in the time of a device':30}{spread(errors_ms, 3)}", flush=True)


if __name__ == "__main__":
    for each in map(int, sys.argv[1:] or [1000, 100_000, 1_000_000]):
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(measure(Path(scratch), each))
