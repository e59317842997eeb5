"""Makes rules_1.zip: python -m tests.report.rules_1 CHECKOUT

CHECKOUT is a folder with commit a76d5b6, whose commands write a store and its bundles.
"""

import os
import sys
import tempfile
from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile

from tests.support.lab import LabFolder, attack, mated, non_mated

ARCHIVE = Path(__file__).with_suffix(".zip")
TESTER = "--by", "the tester"
EVALUATOR = "--by", "the evaluator", "--role", "evaluator"


def make(lab, checkout):
    def do(*arguments):
        done = lab.cli(*arguments, env=os.environ | {"PYTHONPATH": checkout})
        assert done.returncode in (0, 1, 3), done.stderr

    def run(id_, test, words, **keys):
        lab.write(test, words=words, id=id_, toe={"name": id_}, **keys)
        do("run", lab.file, *TESTER)

    def issue(id_):
        do("authorise", id_, "--out", id_, "--lab", "lab.toml", "--reason", "first", *EVALUATOR)

    (lab.folder / "lab.toml").write_text('name = "Example lab"')
    run("clean", mated(min_trials=2), "match match")
    issue("clean")

    # A false accept is withdrawn, and then the product is PASS.
    run("withdrawn", non_mated(min_subjects=2), "non_match match")
    do("withdraw", "withdrawn", "last", "--reason", "the wrong finger", *EVALUATOR)
    do("run", lab.say("non_match").file, *TESTER)
    issue("withdrawn")

    # Three attacks of four have worked. It is paused, so only the cache has a verdict.
    iapar = [{"metric": "iapar", "at_most": 0.07}]
    run(
        "certain",
        attack(min_trials=4, controls=0, max_test_matches=None, criteria=iapar),
        "match " * 3,
    )

    # No error, and FAIL because the crew is two fingers each.
    crew = "id,person\n" + "".join(f"P{n}-{side},P{n}\n" for n in range(2) for side in "LR")
    frr = [{"metric": "frr", "at_most": 0.5, "confidence": 0.8}]
    run("flawless", mated(min_subjects=4, criteria=frr), "match " * 4, crew=crew)


def main(checkout):
    with tempfile.TemporaryDirectory() as folder, ZipFile(ARCHIVE, "w", ZIP_LZMA) as archive:
        make(lab := LabFolder(folder), str(Path(checkout).absolute()))
        for file in (lab.store / "biorig.db", *lab.folder.glob("*/evidence.zip")):
            archive.write(file, file.relative_to(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
