"""A technology TEST against the bare matcher: NBIS over a folder of prints, every pair.

    python benchmarks/cross_comparison.py FOLDER [COPIES]

The bare rate is one process that calls nbis-py directly. biorig's time is the whole command.
"""

import os
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import nbis
from timing import BIORIG, whole

PROFILE = """
name = "Cross-comparison"
modality = "fingerprint"
[[technology_test]]
id = "all-pairs"
corpus = "prints"
pairs = "all"
MIN_SUBJECTS = 2
criteria = [{ metric = "fmr", at_most = 1 }]
"""
EVALUATION = """
id = "benchmark"
profile = "profile.toml"
level = "basic"
toe = { name = "NBIS" }
matcher = { kind = "nbis", quality = false }
corpus.prints = { images = "prints" }
"""


def bare(files: list[Path]) -> float:
    began = perf_counter()
    settings = nbis.NbisExtractorSettings(
        min_quality=0.0, get_center=False, check_fingerprint=False, compute_nfiq2=False, ppi=500.0
    )
    extractor = nbis.new_nbis_extractor(settings)
    made = [extractor.extract_minutiae(file.read_bytes()) for file in files]
    made = [extractor.load_iso_19794_2_2005(each.to_iso_19794_2_2005()) for each in made]
    for number, probe in enumerate(made):
        for reference in made[:number]:
            probe.compare(reference)
    return perf_counter() - began


def main(folder: str, copies: str = "4") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        (prints := Path(scratch, "prints")).mkdir()
        for copy in range(int(copies)):
            for file in Path(folder).glob("*.png"):
                (prints / f"{copy}-{file.name}").write_bytes(file.read_bytes())
        Path(scratch, "profile.toml").write_text(PROFILE)
        Path(scratch, "evaluation.toml").write_text(EVALUATION)
        files, cores = sorted(prints.iterdir()), os.cpu_count() or 1
        alone = bare(files)
        ours = whole(BIORIG, "run", "evaluation.toml", folder=scratch).clock_s
    pairs = len(files) * (len(files) - 1) // 2
    print(f"{len(files)} prints, {pairs:,} pairs: bare {alone:.1f} s, biorig {ours:.1f} s")
    print(f"{alone / cores / ours:.0%} of {cores} cores x the bare rate")


if __name__ == "__main__":
    main(*sys.argv[1:])
