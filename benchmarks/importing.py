"""Seconds for `biorig import` of 100,000 rows, start-up included.

Usage: python benchmarks/importing.py [FOLDER]    The tables stay in FOLDER, if it is given.
"""

import csv
import random
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from timing import BIORIG, biorig, whole
from xlsxwriter import Workbook

SUBJECTS, TRIALS = 1_000, 100
BEGAN = datetime(2024, 3, 4, 9, tzinfo=UTC)

PROFILE = f"""name = "Import"
modality = "fingerprint"
[[test]]
id = "normal-use"
phase = 2
settings = [{{ id = "office" }}]
MAX_ATTEMPTS = 3
MIN_SUBJECTS = {SUBJECTS}
MIN_TRIALS = {TRIALS}
criteria = [{{ metric = "frr", at_most = 0.05, confidence = 0.95 }}]
"""
EVALUATION = """id = "e"
profile = "profile.toml"
level = "basic"
toe = { name = "Lock" }
table = { zone = "Europe/Berlin" }
"""


def write_tables(folder: Path) -> None:
    """A lab's sheet in no order, as CSV and xlsx, and the two exports of it."""
    dice = random.Random(1)
    rows = [
        [
            f"S{n // TRIALS:04}",
            n % TRIALS + 1,
            "reject" if dice.random() < 0.02 else "accept",
            round(dice.random(), 6),
            f"{BEGAN + timedelta(seconds=7 * n):%d.%m.%Y %H:%M:%S}",
            dice.randrange(300, 900),
            "Ida",
        ]
        for n in range(SUBJECTS * TRIALS)
    ]
    dice.shuffle(rows)
    rows.insert(0, ["Subject", "Trial", "Result", "Score", "Time", "duration_ms", "Tester"])
    with (folder / "sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    with Workbook(folder / "sheet.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    (folder / "profile.toml").write_text(PROFILE)
    (folder / "evaluation.toml").write_text(EVALUATION)
    whole(BIORIG, "import", "evaluation.toml", "sheet.csv", folder=folder)
    for form in ("csv", "xlsx"):
        biorig(folder, "attempts", "e", "--format", form, "--out", f"export.{form}")


def main(folder: Path) -> None:
    if not (folder / "export.xlsx").exists():
        write_tables(folder)
    print(f"{'Table':12}{'MB':>6}{'Clock':>8}{'CPU':>8}{'Peak MiB':>10}")
    for name in ("sheet.csv", "sheet.xlsx", "export.csv", "export.xlsx"):
        with tempfile.TemporaryDirectory(dir=folder) as store:
            cost = whole(BIORIG, "import", "evaluation.toml", name, "--store", store, folder=folder)
        size = (folder / name).stat().st_size / 1e6
        print(f"{name:12}{size:6.1f}{cost.clock_s:8.1f}{cost.cpu_s:8.1f}{cost.peak_mib:10.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path([*sys.argv, scratch][1]))
