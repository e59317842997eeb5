"""Durable ATTEMPTs per second through `biorig run`, beside Bluesky and the disk's floor.

Usage: python benchmarks/throughput.py [--peers DIR] [--rounds N] [--sizes N ...]

Every round runs each contender once, so that all meet the same state of the machine.
"""

import argparse
import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from array import array
from collections import defaultdict
from contextlib import closing
from datetime import datetime
from pathlib import Path
from statistics import median

from timing import BIORIG, whole
from workload import write_evaluation

BLUESKY_STEPS = 2000
FLOOR_COMMITS = 3000


def biorig(size: int) -> tuple[float, float, float]:
    """The rate between the first ATTEMPT and the last, that of the whole command, and its MiB."""
    with tempfile.TemporaryDirectory() as folder:
        cost = whole(BIORIG, "run", write_evaluation(Path(folder), size), "--json", folder=folder)
        # Line by line, or this process's size would count as the next run's.
        command, starts = [BIORIG, "attempts", "bench"], array("d")
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as listing:
            for record in map(json.loads, listing.stdout):
                if record["role"] == "trial":
                    starts.append(datetime.fromisoformat(record["started_at"]).timestamp())
    if len(starts) != size:
        raise SystemExit(f"{len(starts)} ATTEMPTs were recorded, not {size}")
    # The enrolments in between take time, and are not counted.
    return (size - 1) / (starts[-1] - starts[0]), size / cost.clock_s, cost.peak_mib


def bluesky(peers: Path) -> float:
    command = [sys.executable, str(peers / "bluesky_count.py"), str(BLUESKY_STEPS), "fsync"]
    return float(subprocess.check_output(command).split()[-1])


def floor() -> float:
    """One-row commits with full sync, and nothing else."""
    with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(f"{folder}/db")) as db:
        db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE t (x)")
        began = time.perf_counter()
        for _ in range(FLOOR_COMMITS):
            db.execute("INSERT INTO t VALUES (?)", ["x" * 200])
            db.commit()
        return FLOOR_COMMITS / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=Path(__file__).parents[2] / "shared/peers")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2000, 100_000])
    arguments = parser.parse_args()

    rates: dict[str, list[float]] = defaultdict(list)
    peaks: dict[int, float] = {}
    for _ in range(arguments.rounds):
        rates["Bluesky with fsync"].append(bluesky(arguments.peers))
        for size in arguments.sizes:
            running, in_all, peaks[size] = biorig(size)
            rates[f"biorig, {size:,} ATTEMPTs"].append(running)
            rates[f"biorig, {size:,}, with start-up"].append(in_all)
        rates["bare SQLite commits"].append(floor())

    peer = median(rates["Bluesky with fsync"])
    print(f"{'':34}{'median/s':>10}{'least':>8}{'most':>8}{'x Bluesky':>11}")
    for name, found in rates.items():
        middle = median(found)
        print(f"{name:34}{middle:10,.0f}{min(found):8,.0f}{max(found):8,.0f}{middle / peer:11.2f}")
    print("Peak MiB:", ", ".join(f"{peak:.0f} at {size:,}" for size, peak in peaks.items()))


if __name__ == "__main__":
    main()
