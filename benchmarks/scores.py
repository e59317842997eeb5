"""Metrics from scores, side by side with score-analysis, bob.measure and pyeer, and at scale.

The peers live in an environment of their own, since bob.measure asks for an older numpy.

Usage: python benchmarks/scores.py PEERS_PYTHON [curves] [bootstrap] [command] [parts] [scale]
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from score_peers import FMRS
from timing import BIORIG, Cost, timed, whole

from biorig.stats.bootstrap import replicates
from biorig.stats.comparisons import Comparisons
from biorig.stats.curve import Curve
from biorig.stats.measure import curve_of, measure

PEERS = ("score-analysis", "bob.measure", "pyeer")
ROUNDS = 5


def table(rows: int, people: int, seed: int = 0) -> pl.DataFrame:
    """1% of the rows are mated, and the EER is 2.3%."""
    random = np.random.default_rng(seed)
    mated = random.random(rows) < 0.01
    reference = random.integers(people, size=rows)
    probe = np.where(mated, reference, (reference + random.integers(1, people, rows)) % people)
    names = pl.Series([f"S{person:06}" for person in range(people)])
    score = random.normal(4.0 * mated)
    return pl.DataFrame({"reference": names[reference], "probe": names[probe], "score": score})


def classes(folder: Path, rows: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    mated, score = (rows["reference"] == rows["probe"]).to_numpy(), rows["score"].to_numpy()
    np.savez(folder / "scores.npz", score[mated], score[~mated])
    return score[mated], score[~mated]


def peer(*arguments: object) -> list[object]:
    return [sys.argv[1], Path(__file__).with_name("score_peers.py"), *arguments]


def inside(*arguments: object) -> Cost:
    return Cost(*map(float, subprocess.check_output(peer(*arguments)).split()))


def compare(title: str, contenders: dict[str, tuple[Callable[[], Cost], int]]) -> None:
    """The best of so many rounds for each, taken in turn. The first is ours."""
    found: dict[str, list[Cost]] = {name: [] for name in contenders}
    for done in range(ROUNDS):
        for name, (run, rounds) in contenders.items():
            if done < rounds:
                found[name].append(run())
    best = {name: np.min(runs, axis=0) for name, runs in found.items()}
    print(title)
    for name, (clock, cpu, *_) in best.items():
        ours = best["biorig"]
        print(f"  {name:16}{clock:7.3f} s {clock / ours[0]:7.2f}x", end="")
        print(f"    CPU {cpu:7.3f} s {cpu / ours[1]:7.2f}x", flush=True)


def curves(folder: Path) -> None:
    mated, non_mated = classes(folder, table(10**7, 1000))
    scores = np.append(mated, non_mated)

    def ours() -> object:
        curve = Curve.of(mated, non_mated)
        return curve.eer(), curve.det(), [curve.rates(curve.threshold_at(fmr)) for fmr in FMRS]

    contenders = {
        "biorig": (lambda: timed(ours), ROUNDS),
        "np.sort": (lambda: timed(lambda: np.sort(scores)), ROUNDS),
    }
    for name, rounds in zip(PEERS, (ROUNDS, 1, 1), strict=True):
        contenders[name] = lambda name=name: inside("curves", name, folder / "scores.npz"), rounds
    compare("EER, FNMR at 3 FMRs and DET, on 1e7 scores", contenders)


def bootstrap(folder: Path) -> None:
    classes(folder, rows := table(10**6, 1000))
    given = Comparisons.of_people(rows["score"], rows["reference"], rows["probe"])
    compare(
        "1,000 replicates of EER and FNMR at 3 FMRs, on 1e6 scores",
        {
            "biorig": (lambda: timed(lambda: replicates(given, curve_of(given), FMRS, 1000, 0)), 3),
            "all of measure": (lambda: timed(lambda: measure(given)), 3),
            PEERS[0]: (lambda: inside("bootstrap", PEERS[0], folder / "scores.npz"), 1),
        },
    )


def command(folder: Path) -> None:
    table(10**6, 1000).write_csv(file := folder / "scores.csv")
    contenders = {"biorig": (lambda: whole(BIORIG, "scores", file, "--bootstrap", "0"), ROUNDS)}
    contenders["with intervals"] = lambda: whole(BIORIG, "scores", file), ROUNDS
    for name, rounds in zip(PEERS, (ROUNDS, 2, 2), strict=True):
        contenders[name] = lambda name=name: whole(*peer("command", name, file)), rounds
    compare("The whole command or script, on a CSV file of 1e6 rows with ids", contenders)


def parts(folder: Path) -> None:
    """Where the command's time goes. Each step does all of the one before it, and more."""
    table(10**6, 1000).write_csv(large := folder / "large.csv")
    table(1000, 10).write_csv(small := folder / "small.csv")
    start = "import gc, os; gc.disable(); os.environ['OPENBLAS_THREAD_TIMEOUT'] = '16'; "
    imports = "import typer, numpy, polars; gc.freeze()"
    steps = {
        "Python": [sys.executable, "-c", "pass"],
        "typer": [sys.executable, "-c", start + imports.replace(", numpy, polars", "")],
        "numpy, polars": [sys.executable, "-c", start + imports],
        "1,000 rows": [BIORIG, "scores", small, "--bootstrap", "0"],
        "biorig": [BIORIG, "scores", large, "--bootstrap", "0"],
    }
    contenders = {name: (partial(whole, *step), ROUNDS) for name, step in steps.items()}
    compare("The steps up to the whole command on 1e6 rows", contenders)


def scale(folder: Path) -> None:
    file = folder / "scores.parquet"
    for rows, people, counts in ((10**7, 100_000, ["1000"]), (10**8, 10_000, ["0", "1000"])):
        parts = [folder / f"{seed}.part" for seed in range(rows // (5 * 10**6))]
        for seed, part in enumerate(parts):
            table(5 * 10**6, people, seed).write_parquet(part, compression="lz4")
        pl.scan_parquet(parts).sink_parquet(file)
        for count in counts:
            clock, cpu, peak = whole(BIORIG, "scores", file, "--bootstrap", count)
            print(f"{rows:,} scores of {people:,} people from Parquet, --bootstrap {count}")
            print(f"  {clock:.1f} s, CPU {cpu:.1f} s, {peak / 1024:.2f} GiB", flush=True)


def main() -> None:
    jobs = {job.__name__: job for job in (scale, curves, bootstrap, command, parts)}
    for name in sys.argv[2:] or jobs:
        with tempfile.TemporaryDirectory() as folder:
            jobs[name](Path(folder))


if __name__ == "__main__":
    main()
