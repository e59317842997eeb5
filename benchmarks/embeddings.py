"""A technology TEST on embeddings, beside a lab's own script and the bare matrix product.

    python benchmarks/embeddings.py PEERS_PYTHON SCRIPT

SCRIPT makes a corpus (`make FOLDER PEOPLE`), has the `embed` that biorig is given, and prints its
FNMR at an FMR of 0.0001 and its EER (`run FOLDER`). biorig's time is the whole command.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from runpy import run_path
from statistics import median
from time import perf_counter

import cv2
import numpy as np
from timing import BIORIG, biorig, whole

ROUNDS = 3
PEOPLE, FMR = 100_000, 1e-6
PROFILE = """
name = "Embeddings"
modality = "face"
[[technology_test]]
id = "t"
corpus = "faces"
MIN_SUBJECTS = 2
criteria = [{{ metric = "fnmr", at_fmr = {fmr}, at_most = 1 }}]
"""
EVALUATION = """
id = "benchmark"
profile = "profile.toml"
level = "basic"
toe = {{ name = "Embeddings" }}
corpus.faces = {{ images = "faces" }}
matcher = {{ kind = "python", function = "{script}:embed", metric = "cosine", threshold = 0.2 }}
"""


def run(folder: Path, script: Path, fmr: float) -> tuple[float, float, float, float]:
    """Returns the seconds, the peak MiB of the largest process, the FNMR and the EER."""
    (folder / "profile.toml").write_text(PROFILE.format(fmr=fmr))
    (folder / "evaluation.toml").write_text(EVALUATION.format(script=script.as_posix()))
    with tempfile.TemporaryDirectory() as store:
        cost = whole(BIORIG, "run", "evaluation.toml", "--store", store, folder=folder)
        status = json.loads(biorig(folder, "status", "benchmark", "--store", store, "--json"))
    rates = status["tests"][0]["rates"]
    eer = next(rate["value"] for rate in rates if rate["metric"] == "eer")
    return cost.clock_s, cost.peak_mib, rates[0]["value"], eer


def beside_the_script(folder: Path, python: str, script: Path, people: int) -> None:
    subprocess.run([python, script, "make", folder / "faces", str(people)], check=True)
    theirs, ours = [], []
    for _ in range(ROUNDS):
        began = perf_counter()
        said = subprocess.check_output([python, script, "run", folder / "faces"], text=True)
        theirs.append(perf_counter() - began)
        seconds, mib, fnmr, eer = run(folder, script, 0.0001)
        ours.append(seconds)
    print(
        f"{people:,} people: script {np.round(theirs, 1)} s, biorig {np.round(ours, 1)} s,", end=" "
    )
    print(f"{median(theirs) / median(ours):.1f} times as fast, {mib:.0f} MiB")
    print(f"  FNMR and EER: script {said.strip()}, biorig {fnmr} {eer}")


def beside_the_product(folder: Path, script: Path, noise: float) -> None:
    random, embed = np.random.default_rng(1), run_path(str(script))["embed"]
    (faces := folder / "faces").mkdir()
    for person in range(PEOPLE):
        pixels = 127.5 + 18 * (random.normal(size=512) + noise * random.normal(size=(2, 512)))
        for number, image in enumerate(pixels.clip(0, 255).astype("u1")):
            cv2.imwrite(str(faces / f"p{person}_{number}.png"), image.reshape(16, 32))
    seconds, mib, fnmr, eer = run(folder, script, FMR)

    sides = [
        np.array([embed(faces / f"p{p}_{n}.png") for p in range(PEOPLE)], float) for n in (0, 1)
    ]
    references, probes = (side / np.linalg.norm(side, axis=1, keepdims=True) for side in sides)
    bare = product(probes.astype("f4"), references.astype("f4"))
    print(
        f"{PEOPLE:,} x {PEOPLE:,}, EER {eer:.2%}: product {bare:.1f} s, biorig {seconds:.1f} s,",
        end=" ",
    )
    print(f"{seconds / bare:.2f} times as long, {mib:.0f} MiB")
    print(f"  FNMR at {FMR}: direct {direct_fnmr(probes, references)}, biorig {fnmr}")


def product(probes: np.ndarray, references: np.ndarray) -> float:
    began, out = perf_counter(), np.empty((2000, PEOPLE), "f4")
    for at in range(0, PEOPLE, len(out)):
        np.matmul(probes[at : at + len(out)], references.T, out=out)
    return perf_counter() - began


def direct_fnmr(probes: np.ndarray, references: np.ndarray) -> float:
    """Counts in double precision, with no code of biorig's."""
    allowed, top = int(FMR * PEOPLE * (PEOPLE - 1)), np.array([-1.0])
    for at in range(0, PEOPLE, 500):
        block = probes[at : at + 500] @ references.T
        np.fill_diagonal(block[:, at:], -2)
        top = np.sort(np.append(top, block[block > top[0]]))[-allowed - 1 :]
    return float(np.mean(np.vecdot(probes, references) <= top[0]))


def main(python: str, script: str) -> None:
    for people in (3_000, 8_000):
        with tempfile.TemporaryDirectory() as folder:
            beside_the_script(Path(folder), python, Path(script).resolve(), people)
    for noise in (1.6, 2.2):  # the script's own, and a weak matcher's
        with tempfile.TemporaryDirectory() as folder:
            beside_the_product(Path(folder), Path(script).resolve(), noise)


if __name__ == "__main__":
    main(*sys.argv[1:])
