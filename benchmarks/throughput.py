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
from collections import defaultdict
from contextlib import closing
from datetime import datetime
from pathlib import Path
from statistics import median

from workload import BIORIG, write_evaluation

BLUESKY_STEPS = 2000
FLOOR_COMMITS = 3000


def biorig(size: int) -> tuple[float, float]:
    """The rate between the first ATTEMPT and the last, and the rate of the whole command."""
    with tempfile.TemporaryDirectory() as folder:
        file = write_evaluation(Path(folder), size)
        began = time.perf_counter()
        subprocess.run([BIORIG, "run", file, "--json"], cwd=folder, capture_output=True, check=True)
        whole_s = time.perf_counter() - began
        lines = subprocess.check_output([BIORIG, "attempts", "bench"], cwd=folder).splitlines()
    made = [record for record in map(json.loads, lines) if record["role"] == "trial"]
    if len(made) != size:
        raise SystemExit(f"{len(made)} ATTEMPTs were recorded, not {size}")
    first, last = (datetime.fromisoformat(made[end]["started_at"]) for end in (0, -1))
    # The enrolments in between take time, and are not counted.
    return (size - 1) / (last - first).total_seconds(), size / whole_s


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
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 2000, 100_000])
    arguments = parser.parse_args()

    rates: dict[str, list[float]] = defaultdict(list)
    for _ in range(arguments.rounds):
        rates["Bluesky with fsync"].append(bluesky(arguments.peers))
        for size in arguments.sizes:
            running, whole = biorig(size)
            rates[f"biorig, {size:,} ATTEMPTs"].append(running)
            rates[f"biorig, {size:,}, with start-up"].append(whole)
        rates["bare SQLite commits"].append(floor())

    peer = median(rates["Bluesky with fsync"])
    print(f"{'':34}{'median/s':>10}{'least':>8}{'most':>8}{'x Bluesky':>11}")
    for name, found in rates.items():
        middle = median(found)
        print(f"{name:34}{middle:10,.0f}{min(found):8,.0f}{max(found):8,.0f}{middle / peer:11.2f}")


if __name__ == "__main__":
    main()
