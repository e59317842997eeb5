"""Makes the fixtures of the current format: python -m tests.stored_formats.make

Run it for a format that is not released yet. The folder of a released one never changes.
"""

import asyncio
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile

from biorig import Review, Why
from biorig.lab.reports import issue
from biorig.store.db.tables import REVISION
from tests.support.lab import EVALUATOR, TESTER, LabFolder, attack, ef01, mated, non_mated, open_lab

CAMERA = {
    "adapter": "camera",
    "settle_s": 0,
    "matcher": {"kind": "simulated"},
    "simulator": {"fta": 0, "fnmr": 0, "fmr": 0},
}
CREW = "id,person,consent,age\nS1,A,yes,20\nS2,A,yes,\nS3,B,yes,40\nS4,C,yes,60\nS5,D,yes,30"


async def weeks(lab):
    """Every kind of amendment. It is left paused, for a later version to resume."""
    settings = [{"id": "k", "conditions": [{"name": "lux", "at_most": 9}]}]
    criteria = [{"metric": "fnmr", "at_most": 0.9, "confidence": 0.8, "method": "fido"}]
    tests = [mated(settings=settings, min_subjects=3, max_attempts=1, criteria=criteria), attack()]
    order = {"overlap_phases": True, "justification": "one visit each"}
    keys = {"profile": {"operator": True}, "order": order, "artefacts": "artefacts.csv"}
    (lab.folder / "artefacts.csv").write_text("id,species,source,made\ncast,k,S1,2027-01-01")
    words = "match error match fault non_match match"
    await lab.write(*tests, crew=CREW, words=words, **keys).run(
        by="the tester", present=["A"], conditions={"lux": "5"}
    )
    await lab.do("skip", subjects=["S3"])
    await lab.withdraw(seq=lab.attempts("trial")[0].seq)
    await lab.with_file.erase("B", TESTER)
    crew = CREW.replace("S3,B,yes,40\n", "").replace("60", "61") + "\nS6,E,yes,50"
    tests.append(non_mated())
    await lab.write(*tests, crew=crew, words=words, **keys).amend(add=["S6"])
    await lab.do("top_up", test="mated", subject="S6")
    case = lab.evaluation.queue()[0]
    await lab.evaluation.submit(
        Review(case=case.ticket, ruling="accept"), Why(by="the operator", role="operator")
    )
    await lab.do("rule", point=lab.status().open_points[0].id, upheld=False)


async def others(lab):
    """Samples, scores and an issued report; and traces, in one that is aborted."""
    cross = {"id": "x", "samples_of": "mated", "min_subjects": 2}
    cross["criteria"] = [{"metric": "fmr", "at_most": 0}]
    profile = {"keep_samples": True, "technology_test": [cross]}
    await lab.write(mated(min_subjects=2), bench=CAMERA, profile=profile, id="issued").run(by="a")
    (lab.folder / "lab.toml").write_text('name = "Example lab"')
    open_lab(lab.store)["issued"].authorise(EVALUATOR, lab_file=lab.folder / "lab.toml")
    await lab.write(mated(min_trials=3), bench=ef01(), id="aborted").run_until(2, by="a")
    await lab.with_file.abort(Why("it is a fixture", by="the evaluator"))


def main():
    out = Path(__file__).with_name(REVISION)
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        lab = LabFolder(folder)
        asyncio.run(others(lab))
        asyncio.run(weeks(lab))
        (out / "evidence.zip").write_bytes(
            open_lab(lab.store)["issued"].call(issue.issued, number=1)["evidence.zip"]
        )
        open_lab(lab.store).backup(lab.folder / "backup.db", keys=lab.folder / "keys")
        for file in (lab.store / "biorig.db", lab.folder / "backup.db"):
            with closing(sqlite3.connect(file, isolation_level=None)) as db:
                db.execute("DELETE FROM key_files")  # a path, which means nothing elsewhere
                db.execute("VACUUM")
        shown = {
            id_: {
                "status": json.loads(lab.cli("status", id_, "--json").stdout),
                "attempts": [
                    *map(
                        json.loads,
                        lab.cli("attempts", id_, "--format", "jsonl").stdout.splitlines(),
                    )
                ],
            }
            for id_ in ("e", "issued", "aborted")
        }
        with ZipFile(out / "lab.zip", "w", ZIP_LZMA) as archive:
            archive.writestr("shown.json", json.dumps(shown))
            for name in ("biorig.db", "biorig.db-marks", "biorig-store.key"):
                archive.write(lab.store / name, f"biorig-data/{name}")
            for file in lab.folder.iterdir():
                if file.is_file() and file.suffix != ".lock":
                    archive.write(file, file.name)


if __name__ == "__main__":
    main()
