"""A lab's folder for the tests: real files, a real store, the real commands."""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import fields
from inspect import iscoroutine
from pathlib import Path

import tomli_w

import biorig
from biorig import Control, Listener, SittingOptions, Why
from biorig.lab.core.stored import Evaluations
from biorig.store.store import Store

ROOT = Path(__file__).parents[2]
BIORIG = Path(sys.executable).with_name("biorig")

TESTER = Why("it was needed", "the tester")
EVALUATOR = Why("it was needed", "the evaluator", "evaluator")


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


def as_told(listed):
    """A listed ATTEMPT's JSON, without what later events decide: as a sitting tells of it."""
    return {key: listed[key] for key in biorig.AttemptRecord.__struct_fields__}


class _OpenedForEachCall:
    """Stands for a `biorig.Lab` or a part of it. As a command does, each call opens the store."""

    def __init__(self, store, find=lambda lab: lab):
        self._store, self._find = store, find

    def __getitem__(self, key):
        return _OpenedForEachCall(self._store, lambda lab: lab[key])

    def __getattr__(self, name):
        return _OpenedForEachCall(self._store, lambda lab: getattr(self._find(lab), name))

    def __call__(self, *args, **kwargs):
        with ExitStack() as stack:
            result = self._find(stack.enter_context(biorig.Lab(self._store)))(*args, **kwargs)
            if iscoroutine(result):
                return _closing(result, stack.pop_all())
            return iter(list(result)) if isinstance(result, Iterator) else result

    def call(self, use_case, *args, **kwargs):
        """Calls a use case that only the server has."""
        with biorig.Lab(self._store) as lab:
            return use_case(self._find(lab)._stored, *args, **kwargs)


async def _closing(work, stack):
    with stack:
        return await work


open_lab = _OpenedForEachCall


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

    @property
    def evaluation(self):
        return open_lab(self.store)["e"]

    @property
    def with_file(self):
        return open_lab(self.store)[self.file]

    async def run(self, **given):
        """Takes the fields of `SittingOptions` beside the arguments of `Lab.run`."""
        options = {f.name: given.pop(f.name) for f in fields(SittingOptions) if f.name in given}
        return await open_lab(self.store).run(self.file, SittingOptions(**options), **given)

    async def do(self, change, why=EVALUATOR, **fields):
        """Submits a change, by a name such as "top_up", and returns the status after it."""
        await self.evaluation.submit(
            getattr(biorig, change.title().replace("_", ""))(**fields), why
        )
        return self.status()

    async def withdraw(self, why=EVALUATOR, seq="last"):
        """Returns the ATTEMPT as it was, and the status after its withdrawal."""
        was = self.evaluation.attempt(seq)
        return was, await self.do("withdraw", why, seq=was.seq)

    async def amend(self, why=EVALUATOR, **options):
        return await self.evaluation.submit(biorig.Amend(self.file, **options), why)

    def say(self, words):
        """Gives the scripted adapter further outcomes."""
        with (self.folder / "outcomes.txt").open("a") as outcomes:
            outcomes.write(f" {words}")
        return self

    async def run_until(self, count, stop=Control.pause, **options):
        """Stops once `count` ATTEMPTs of this sitting were shown."""
        control, seen = Control(), []

        def on_attempt(record):
            seen.append(record)
            if len(seen) == count:
                stop(control)

        return await self.run(control=control, listener=Listener(on_attempt), **options)

    @contextmanager
    def loaded(self, claimed=False):
        with Store(self.store) as store:
            stored = Evaluations(store)["e"]
            with stored.claimed() if claimed else stored.loaded() as loaded:
                yield loaded

    def status(self):
        return self.evaluation.status()

    def attempts(self, *roles):
        found = self.evaluation.attempts()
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
