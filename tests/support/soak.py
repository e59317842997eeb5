"""A run under seeded faults must count exactly what a fault-free one does."""

import copy
import os

from biorig.plugin import BenchFault
from tests.support.lab import LabFolder, mated, non_mated

# How many faults each transport must survive. `make soak` asks for 1,000.
FAULTS = int(os.environ.get("SOAK_FAULTS", "12"))


async def soak(folder, bench, *, voids_per_trial=0.5, crew=3, everyday=None):
    """`voids_per_trial` must not be above what the bench's faults give. Returns the faulty lab.

    Only faults that left a VOID are counted, so those that the adapter absorbed come on top.
    `everyday` is a lower number for a bench that is slow to reopen; SOAK_FAULTS overrides it.
    """
    clean = copy.deepcopy(bench)
    del clean["simulator"]["faults"]
    faults = FAULTS if "SOAK_FAULTS" in os.environ else everyday or FAULTS
    trials = int(1.2 * faults / voids_per_trial / (crew + 1)) + 2
    tests = mated(min_subjects=crew, min_trials=trials), non_mated(min_trials=trials)
    expected = LabFolder(folder / "clean").write(*tests, crew=crew, bench=clean)
    lab = LabFolder(folder / "faulty").write(*tests, crew=crew, bench=bench)
    assert (await expected.run()).state == "finished"
    for _ in range(5 * FAULTS):  # three faults in a row pause it
        try:
            status = await lab.run()
        except BenchFault:  # on a busy machine, the short time-outs can strike the first opening
            continue
        if status.state == "finished" and not status.enrolment.still_held:
            break
    assert status.state == "finished", status.state_reason
    assert lab.counted() == expected.counted()
    assert sum(attempt.outcome == "VOID" for attempt in lab.attempts()) >= faults
    return lab
