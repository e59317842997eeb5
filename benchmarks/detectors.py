"""A detector over 10,000 files, beside its bare function in a pool of processes on all cores.

    python benchmarks/detectors.py [MILLISECONDS]...

The function reads its file, and then computes for that long. The bare time is that of the pool's
`map` alone. biorig's is the whole command, with its start, the corpus's digests and the verdict.
"""

import json
import os
import sys
import tempfile
from importlib import import_module
from multiprocessing import Pool
from pathlib import Path
from statistics import median
from time import perf_counter

import cv2
import numpy as np
from timing import BIORIG, biorig, whole

FILES, ROUNDS = 10_000, 3
SPECIES = "", "print", "screen", "mask"
VENDOR = """
from time import thread_time

def live(path):
    until = thread_time() + {ms} / 1000
    with open(path, "rb") as file:
        score = file.read()[-20] / 255
    while thread_time() < until:
        pass
    return score
"""
PROFILE = """
name = "Liveness"
modality = "face"
[[technology_test]]
id = "t"
corpus = "spoofs"
MIN_SUBJECTS = 2
criteria = [{ metric = "apcer", at_most = 1 }, { metric = "bpcer", at_most = 1 }]
"""
EVALUATION = """
id = "benchmark"
profile = "profile.toml"
level = "basic"
toe = {{ name = "Liveness" }}
corpus.spoofs = {{ manifest = "spoofs.csv" }}
detector = {{ kind = "python", function = "{module}.py:live", threshold = 0.5 }}
"""


def make(folder: Path) -> list[str]:
    random, rows = np.random.default_rng(1), ["file,subject,species"]
    (folder / "files").mkdir()
    for number in range(FILES):
        cv2.imwrite(f"{folder}/files/{number}.png", random.integers(256, size=(64, 64), dtype="u1"))
        rows.append(f"files/{number}.png,p{number % 101},{SPECIES[number % len(SPECIES)]}")
    (folder / "spoofs.csv").write_text("\n".join(rows))
    (folder / "profile.toml").write_text(PROFILE)
    return [f"{folder}/files/{number}.png" for number in range(FILES)]


def compare(folder: Path, files: list[str], ms: int) -> None:
    module = f"vendor_{ms}"
    (folder / f"{module}.py").write_text(VENDOR.format(ms=ms))
    (folder / "evaluation.toml").write_text(EVALUATION.format(module=module))
    live, bare, ours = import_module(module).live, [], []
    for _ in range(ROUNDS):
        with Pool() as pool:
            began = perf_counter()
            scores = pool.map(live, files, chunksize=50)
            bare.append(perf_counter() - began)
        with tempfile.TemporaryDirectory() as store:
            command = BIORIG, "run", "evaluation.toml", "--store", store
            ours.append(whole(*command, folder=folder).clock_s)
            status = json.loads(biorig(folder, "status", "benchmark", "--store", store, "--json"))
    bpcer = next(r["value"] for r in status["tests"][0]["rates"] if r["metric"] == "bpcer")
    assert bpcer == np.mean(np.array(scores[:: len(SPECIES)]) < 0.5)
    print(
        f"{ms} ms a file on {os.cpu_count()} cores: bare {median(bare):.2f} s, "
        f"biorig {median(ours):.2f} s, {median(bare) / median(ours):.0%} of the bare rate"
    )


def main(*times: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        sys.path.insert(0, name)
        files = make(Path(name))
        for ms in map(int, times or (1, 5)):
            compare(Path(name), files, ms)


if __name__ == "__main__":
    main(*sys.argv[1:])
