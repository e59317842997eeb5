"""What each command costs, in seconds of CPU time, in the store of `laboratory.py`.

Usage: python benchmarks/commands.py FOLDER [ID ...]

Each is run once, on a copy of the store.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import BIORIG, copy_of, whole
from workload import EVALUATIONS

VERDICTS = 0, 1, 3  # as exit codes
WHY = "--reason", "to be timed", "--role", "evaluator"

Line = tuple[str, tuple[object, ...]]


def asked(folder: Path, *arguments: str) -> dict:
    run = subprocess.run([BIORIG, *arguments, "--json"], cwd=folder, capture_output=True)
    return json.loads(run.stdout)


def of_an_evaluation(folder: Path, id_: str) -> Iterator[Line]:
    file, status = f"{id_}/evaluation.toml", asked(folder, "status", id_)
    yield "check", ("check", file)
    for command in ("status", "outstanding", "log", "attempts", "verify", "rates"):
        yield command, (command, id_)
    if id_ != "million":  # where it takes a minute and a half
        yield "attempts as xlsx", ("attempts", id_, "--format", "xlsx")
    yield "report", ("report", id_, "--out", f"{id_}/report")
    yield "verify evidence.zip", ("verify", f"{id_}/report/evidence.zip")
    ending = status["seq"] - 1  # the last event is the pause
    yield "withdraw", ("withdraw", id_, str(ending - bool(status["operators"])), *WHY)
    yield "skip", ("skip", id_, "--test", "attacks", *WHY)
    yield "top-up", ("top-up", id_, "attacks", *WHY)
    for point in asked(folder, "status", id_)["open_points"][:1]:
        yield "rule", ("rule", id_, point["id"], "--accept", *WHY)
    if status["operators"]:
        yield "queue", ("queue", id_)
        yield "review", ("review", id_, asked(folder, "queue", id_)[0]["ticket"], "accept")
    yield "run, to its first prompt", ("run", file)
    yield "erase", ("erase", file, "S7", *WHY)


def of_the_store() -> Iterator[Line]:
    yield "--help", ("--help",)
    yield "demo", ("demo", "--store", "demo")
    yield "backup", ("backup", "--out", "backup.db", "--keys", "keys")


def show(folder: Path, title: str, lines: Iterator[Line]) -> None:
    print(f"{title:28}{'CPU s':>8}{'clock s':>9}{'MiB':>6}")
    for name, arguments in lines:
        cost = whole(BIORIG, *arguments, folder=folder, exits=VERDICTS)
        print(f"  {name:26}{cost.cpu_s:8.2f}{cost.clock_s:9.2f}{cost.peak_mib:6.0f}", flush=True)


def main(source: str, *ids: str) -> None:
    with copy_of(Path(source)) as folder:
        for id_ in ids or (*EVALUATIONS, "store"):
            show(folder, id_, of_the_store() if id_ == "store" else of_an_evaluation(folder, id_))


if __name__ == "__main__":
    main(*sys.argv[1:])
