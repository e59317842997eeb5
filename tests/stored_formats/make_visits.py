"""Makes the fixture `visits.zip`, whose store has format 0001 and was run under rules 1.

It takes the version that wrote format 0001: run it in a checkout of that, with the file to write.
"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from zipfile import ZIP_LZMA, ZipFile

from tests.stored_formats.make import CAMERA
from tests.support.lab import LabFolder, mated, non_mated

CREW = "id,name,consent\nS1,Ada Quux,yes\nS2,Ben Quux,yes\nS3,Cai Quux,yes\nS4,Dee Quux,yes"
CREW += "\nS5,Eve Quux,yes\nS6,Fay Quux,yes"
AS_EVALUATOR = "--by", "the evaluator", "--role", "evaluator"


def do(lab, *arguments, exits=(0, 3)):
    done = lab.cli(*arguments)
    assert done.returncode in exits, done.stderr
    return done.stdout


def steered(lab):
    """A false accept is withdrawn, and rules 1 give PASS."""
    test = non_mated(min_subjects=3, min_trials=2)
    lab.write(test, words="non_match " * 5 + "match non_match", id="steered")
    do(lab, "run", lab.file, "--by", "the tester", exits=[1])
    do(lab, "withdraw", "steered", "last", "--reason", "wrong finger", *AS_EVALUATOR)
    do(lab, "run", lab.file, "--by", "the tester", exits=[0])


def pictured(lab):
    """An issued report that shows someone, and so is sealed under their key."""
    lab.write(mated(), bench=CAMERA, profile={"keep_samples": True}, id="pictured")
    do(lab, "run", lab.file, "--by", "the tester")
    (lab.folder / "lab.toml").write_text('name = "Example lab"')
    seq = json.loads(do(lab, "attempts", "pictured").splitlines()[-1])["seq"]
    options = "--lab", "lab.toml", "--picture", str(seq), "--reason", "it is done"
    do(lab, "authorise", "pictured", "--out", "issued", *options, *AS_EVALUATOR)


def half_run(lab):
    """Two visits to a non-mated TEST, with reasons and an erasure after the backup."""
    tests, words = [non_mated(min_subjects=4, min_trials=3)], "non_match " * 40
    lab.write(*tests, crew=CREW, words=words)
    do(lab, "run", lab.file, "--present", "S1,S2", "--by", "the tester")
    do(lab, "withdraw", "e", "last", "--reason", "Ben used the wrong finger", *AS_EVALUATOR)
    do(lab, "run", lab.file, "--present", "S2,S3", "--by", "the tester")
    do(lab, "backup", "--out", "backup.db", "--keys", "keys")
    do(lab, "erase", lab.file, "S6", "--reason", "asked by letter", "--by", "the tester")
    lab.write(*tests, crew=CREW.removesuffix("\nS6,Fay Quux,yes"), words=words)


def main(out):
    with tempfile.TemporaryDirectory() as folder, ZipFile(out, "w", ZIP_LZMA) as archive:
        lab = LabFolder(folder)
        for make in (steered, pictured, half_run):
            make(lab)
        archive.write(lab.folder / "issued/evidence.zip", "evidence.zip")
        archive.writestr("lab.pem", do(lab, "signing-key"))
        archive.writestr("attempts.jsonl", do(lab, "attempts", "e"))
        for name in ("biorig-data/biorig.db", "backup.db"):
            with closing(sqlite3.connect(lab.folder / name, isolation_level=None)) as db:
                db.execute("DELETE FROM key_files")  # a path, which means nothing elsewhere
                db.execute("VACUUM")
        for file in (lab.store / "biorig.db", *lab.folder.iterdir()):
            if file.is_file() and file.suffix != ".lock":
                archive.write(file, file.relative_to(lab.folder))


if __name__ == "__main__":
    main(sys.argv[1])
