"""How long `biorig check` takes to list, hash and vet a corpus.

Usage: python benchmarks/corpora.py
"""

import tempfile
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from timing import BIORIG, whole

EVALUATION = """
id = "e"
profile = "profile.toml"
level = "basic"
toe = { name = "Matcher" }
matcher = { kind = "python", function = "vendor.py:embed", metric = "cosine", threshold = 0.5 }
corpus.c = { %s }
"""
PROFILE = """
name = "Corpus"
modality = "face"
[[technology_test]]
id = "t"
corpus = "c"
min_subjects = 2
criteria = [{ metric = "fnmr", at_most = 0.1 }]
"""
FOLDER, MANIFEST = 'images = "images"', 'manifest = "manifest.csv"'
CASES = [
    (8, "png", (16, 32), [FOLDER]),  # for the start-up
    (32_000, "png", (16, 32), [FOLDER]),
    (32_000, "jpeg", (16, 32), [FOLDER]),
    (200_000, "png", (16, 32), [FOLDER, MANIFEST]),
    (1_000, "jpeg", (1_000, 1_000), [FOLDER]),
]


def write(folder: Path, count: int, form: str, shape: tuple[int, int]) -> None:
    """Writes four files to a SUBJECT. They are one picture, with a number after its end."""
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    Image.fromarray(noise).save(picture := BytesIO(), form)
    (folder / "images").mkdir()
    rows = [(f"images/p{n // 4}_{n % 4}.{form}", f"p{n // 4}") for n in range(count)]
    for number, (name, _) in enumerate(rows):
        (folder / name).write_bytes(picture.getvalue() + b"%d" % number)
    (folder / "manifest.csv").write_text("\n".join(map(",".join, [("file", "subject"), *rows])))
    (folder / "profile.toml").write_text(PROFILE)
    (folder / "vendor.py").write_text("def embed(path): return [1.0]")


for count, form, shape, sources in CASES:
    with tempfile.TemporaryDirectory() as name:
        write(folder := Path(name), count, form, shape)
        for source in sources:
            (folder / "e.toml").write_text(EVALUATION % source)
            cost = whole(BIORIG, "check", "e.toml", folder=folder)
            case = f"{count:,} {form} files of {shape}, by {source.split()[0]}"
            print(
                f"{case}: {cost.clock_s:.1f} s, {cost.cpu_s:.1f} s of CPU, {cost.peak_mib:.0f} MiB"
            )
