"""A lab's folder for the tests: real files, a real store, the real commands."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import tomli_w

from biorig.lab.change import amendments, revision
from biorig.lab.core import status as results
from biorig.lab.run import sitting

ROOT = Path(__file__).parents[2]
BIORIG = Path(sys.executable).with_name("biorig")

TESTER = amendments.Why("it was needed", "the tester")
EVALUATOR = amendments.Why("it was needed", "the evaluator", "evaluator")


def _test(defaults, keys):
    test = {"settings": [{"id": "k"}], "max_attempts": 3, "min_subjects": 1, "min_trials": 1}
    return {key: value for key, value in (test | defaults | keys).items() if value is not None}


def mated(**keys):
    return _test({"id": "mated", "phase": 2, "max_test_non_matches": 100_000}, keys)


def non_mated(**keys):
    criteria = [{"metric": "far", "at_most": 0.0}]
    return _test(
        {"id": "others", "phase": 2, "presentation": "non_mated", "criteria": criteria}, keys
    )


def attack(**keys):
    return _test({"id": "attack", "phase": 3, "max_test_matches": 1}, keys)


def ef01(*, faults=None, simulator=None, **options):
    """A bench on which a fault costs a tenth of a second and not two."""
    faults = {"delay_s": 0.3} | (faults or {})
    simulator = {"fta": 0, "fnmr": 0, "fmr": 0, "faults": faults} | (simulator or {})
    timing = {"reply_timeout_s": 0.15} if len(faults) > 1 else {}
    return {"adapter": "ef01", "simulator": simulator} | timing | options


class LabFolder:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.file = self.folder / "evaluation.toml"
        self.store = self.folder / "biorig-data"

    def write(self, *tests, words="", crew=3, level="basic", bench=None, profile=None, **keys):
        """`crew` is a number of SUBJECTs, or the table's text."""
        if isinstance(crew, int):
            crew = "\n".join(["id", *(f"S{n + 1}" for n in range(crew))])
        profile = {"name": "Test", "modality": "fingerprint", "test": list(tests)} | (profile or {})
        evaluation = {
            "id": "e",
            "profile": "profile.toml",
            "level": level,
            "crew": "crew.csv",
            "toe": {"name": "Lock"},
            "bench": bench or {"adapter": "scripted", "outcomes": "outcomes.txt"},
        }
        (self.folder / "crew.csv").write_text(crew, "utf-8")
        (self.folder / "outcomes.txt").write_text(words)
        (self.folder / "profile.toml").write_text(tomli_w.dumps(profile), "utf-8")
        self.file.write_text(tomli_w.dumps(evaluation | keys), "utf-8")
        return self

    async def run(self, **options):
        return await sitting.run(self.file, self.store, **options)

    async def do(self, action, why=EVALUATOR, **options):
        """An amendment, by its name in `biorig.lab.change.amendments`."""
        return await getattr(amendments, action)("e", self.store, why=why, **options)

    async def amend(self, why=EVALUATOR, **options):
        return await revision.amend(self.file, self.store, why=why, **options)

    def say(self, words):
        """Gives the scripted adapter further outcomes."""
        with (self.folder / "outcomes.txt").open("a") as outcomes:
            outcomes.write(f" {words}")
        return self

    async def run_until(self, count, stop=sitting.Control.pause, **options):
        """Stops once `count` ATTEMPTs of this sitting were shown."""
        control, seen = sitting.Control(), []

        def on_attempt(record):
            seen.append(record)
            if len(seen) == count:
                stop(control)

        return await self.run(control=control, listener=sitting.Listener(on_attempt), **options)

    def status(self):
        return results.status("e", self.store)

    def attempts(self, *roles):
        found = results.attempts("e", self.store)
        return [record for record in found if not roles or record.role in roles]

    def counted(self):
        """What a run must give however it was broken up."""
        return [
            (a.test, a.setting, a.subject, a.claim, a.role, a.trial, a.attempt, a.outcome)
            for a in self.attempts()
            if a.outcome != "VOID"
        ]

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.store / "biorig.db")) as db, db:
            return db.execute(statement, values).fetchall()

    def events(self):
        return [json.loads(body) for (body,) in self.sql("SELECT body FROM events ORDER BY seq")]

    def cli(self, *arguments, keys="", **options):
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 120} | options
        return subprocess.run([BIORIG, *arguments], cwd=self.folder, input=keys, **options)

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([BIORIG, *arguments], cwd=self.folder, **pipes | options)
