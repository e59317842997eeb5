"""How long each command takes, on a small and on a large evaluation.

Usage: python benchmarks/commands.py [SIZE ...]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workload import BIORIG, write_evaluation

ROUNDS = 3
COMMANDS = {
    "check": ["check", "evaluation.toml"],
    "status": ["status", "bench"],
    "run, reading the journal back": ["run", "evaluation.toml"],
    "verify": ["verify", "bench"],
    "report": ["report", "bench", "--out", "report"],
    "attempts as jsonl": ["attempts", "bench"],
    "attempts as csv": ["attempts", "bench", "--format", "csv"],
}


def seconds(folder: str, arguments: list[str]) -> float:
    began = time.perf_counter()
    quiet = subprocess.DEVNULL
    subprocess.run([BIORIG, *arguments], cwd=folder, stdout=quiet, stderr=quiet, check=True)
    return time.perf_counter() - began


def main() -> None:
    for size in map(int, sys.argv[1:] or [1000, 100_000]):
        with tempfile.TemporaryDirectory() as folder:
            seconds(folder, ["run", str(write_evaluation(Path(folder), size))])
            stored = sum(file.stat().st_size for file in Path(folder).glob("biorig-data/*.db*"))
            print(f"{size:,} ATTEMPTs, in a store of {stored / 1e6:.1f} MB")
            for name, arguments in COMMANDS.items():
                best = min(seconds(folder, arguments) for _ in range(ROUNDS))
                print(f"  {name:32}{best:6.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        for command in ("--help", "demo"):
            print(f"{command:34}{min(seconds(folder, [command]) for _ in range(ROUNDS)):6.2f} s")


if __name__ == "__main__":
    main()
