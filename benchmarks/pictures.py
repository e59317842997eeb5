"""What 20 photographs of 12 megapixels add to an evaluation's first run and to its report.

Usage: python benchmarks/pictures.py
"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from timing import BIORIG, biorig, whole

COUNT = 20
SIZE = 4032, 3024


def photograph(random: np.random.Generator) -> Image.Image:
    """Patches of colour under fine grain."""
    patches, grain = (
        Image.fromarray(random.integers(256, size=(rows, rows, 3), dtype=np.uint8)).resize(SIZE)
        for rows in (8, 600)
    )
    return Image.blend(patches, grain, 0.12)


def measure(folder: Path, count: int) -> None:
    biorig(folder, "init")
    random = np.random.default_rng(1)
    with (folder / "evaluation.toml").open("a") as file:
        for number in range(count):
            photograph(random).save(folder / f"{number}.jpg", quality=92)
            of = "toe" if number % 2 else "bench"
            print(f'[[picture]]\nof = "{of}"\nfile = "{number}.jpg"', file=file)
    run = whole(BIORIG, "run", "evaluation.toml", folder=folder, exits=(0, 1, 3))
    report = whole(BIORIG, "report", "evaluation.toml", "--out", ".", folder=folder)
    pdf, page = ((folder / name).stat().st_size / 1e6 for name in ("report.pdf", "report.html"))
    print(f"{count:8}{run.cpu_s:12.1f}{report.cpu_s:15.1f}{pdf:9.1f}{page:10.1f}")


if __name__ == "__main__":
    print("pictures  run, CPU s  report, CPU s  PDF, MB  HTML, MB")
    for each in 0, COUNT:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), each)
