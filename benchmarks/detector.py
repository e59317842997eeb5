"""How close `biorig run` comes to a bare detector on all cores, over a corpus of 10,000 files.

Usage: python benchmarks/detector.py [FILES] [CASE]...

A case is a number of milliseconds for each file, or `model` for MiniFASNet from ../shared.
The bare figure is that of a script with a pool of processes, from its start to its end.
"""

import shutil
import sys
import tempfile
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from timing import BIORIG, whole

ROOT = Path(__file__).parents[1]
MODEL = ROOT.parent / "shared/data/pad"
EVALUATION = """
id = "e"
profile = "profile.toml"
level = "basic"
toe = { name = "Detector" }
detector = { kind = "python", function = "vendor.py:%s", threshold = 0.5 }
corpus.c = { manifest = "manifest.csv" }
"""
PROFILE = """
name = "Detector"
modality = "face"
[[technology_test]]
id = "t"
corpus = "c"
min_subjects = 1
criteria = [{ metric = "apcer", at_most = 1 }, { metric = "bpcer", at_most = 1 }]
"""
BUSY = """
from time import thread_time
def live(path):
    end = thread_time() + %f
    with open(path, "rb") as file:
        score = file.read()[-1] %% 10 / 10
    while thread_time() < end:
        sum(range(500))
    return score
"""
BARE = """
from multiprocessing import Pool
from pathlib import Path
def score(path):
    import vendor
    return vendor.%s(path)
if __name__ == "__main__":
    with Pool() as pool:
        pool.map(score, list(Path("images").iterdir()), 32)
"""


def write_corpus(folder: Path, count: int) -> None:
    """Writes JPEG files of about 20 kB. They are one picture, with a number after its end."""
    noise = np.random.default_rng(0).integers(256, size=(60, 45, 3), dtype=np.uint8)
    Image.fromarray(noise).resize((240, 320)).save(picture := BytesIO(), "jpeg")
    (folder / "images").mkdir()
    rows = ["file,subject,species"]
    for number in range(count):
        (folder / f"images/{number}.jpg").write_bytes(picture.getvalue() + b"%d" % number)
        species = ("", "print", "screen", "mask")[number % 4]
        rows.append(f"images/{number}.jpg,p{number // 40},{species}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    (folder / "profile.toml").write_text(PROFILE)


def write_detector(folder: Path, case: str) -> None:
    function = "live_uncropped" if case == "model" else "live"
    if case == "model":
        shutil.copy(ROOT / "tests/adapters/vendor/minifasnet.py", folder / "vendor.py")
        shutil.copytree(MODEL, folder / "model")
    else:
        (folder / "vendor.py").write_text(BUSY % (float(case) / 1000))
    (folder / "e.toml").write_text(EVALUATION % function)
    (folder / "bare.py").write_text(BARE % function)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with tempfile.TemporaryDirectory() as name:
        write_corpus(folder := Path(name), count)
        for case in sys.argv[2:] or ["1", "2", "5", "20", *["model"] * MODEL.is_dir()]:
            write_detector(folder, case)
            bare = whole(sys.executable, "-B", "bare.py", folder=folder)
            run = whole(BIORIG, "run", "e.toml", "--store", f"store-{case}", folder=folder)
            print(
                f"{count:,} files, {case if case == 'model' else case + ' ms'}: "
                f"bare {bare.clock_s:.1f} s, biorig run {run.clock_s:.1f} s, "
                f"{bare.clock_s / run.clock_s:.0%}; CPU {bare.cpu_s:.1f} s and {run.cpu_s:.1f} s"
            )
