"""An evaluation that is exported and imported again is judged as it was, or more harshly."""

import json
import os
from collections import Counter

import pytest
from msgspec import to_builtins

from biorig.files.attempts.layout import Layout
from biorig.files.evaluation import NO_BENCH, EvaluationFile
from biorig.files.tables import CrewRow
from biorig.lab.core.counted_attempt import CountedAttempts
from biorig.lab.importing.table import TableImport
from biorig.lab.read.exports import write_csv
from biorig.lab.setup.bench import wire
from biorig.lab.setup.load import Setup
from biorig.method import events
from biorig.method.verdict.product import judge
from biorig.runner.technology.setup import TechnologySetup
from biorig.store.store import Store
from tests.method.test_random_histories import EVALUATOR, NOW, TESTER, Week
from tests.support.lab import ROOT, open_lab

CASES = json.loads((ROOT / "tests/data/verdicts.json").read_text())
WEEKS = int(os.environ.get("RANDOM_WEEKS", "150"))
COUNTS = ("id", "verdict", "trials", "attempts", "void", "withdrawn", "conclusive", "successes")


def counts(status, keys=COUNTS):
    return [{key: test[key] for key in keys} for test in to_builtins(status.tests)]


async def round_trip(lab, form="csv"):
    """Returns the status of the export, imported into another store by the same file."""
    lab.evaluation.export_attempts(table := lab.folder / f"attempts.{form}", form)
    return await open_lab(lab.folder / f"again-{form}").import_table(lab.file, table)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["profile"]["name"])
async def test_a_case_keeps_its_verdict_and_counts(lab, case):
    crew = "\n".join(["id", *case["crew"]])
    lab.write(words=case["outcomes"], crew=crew, level=case["level"], profile=case["profile"])
    run = await lab.run()
    imported = await round_trip(lab, "csv" if CASES.index(case) % 6 else "xlsx")

    assert imported.verdict == case["expected"]["verdict"]
    assert (imported.imported, imported.simulated, imported.state) == (True, True, "finished")
    keys = (*COUNTS, "rule", "limits", "rates", "settings", "failed_controls", "people")
    assert counts(imported, keys) == counts(run, keys)
    assert [p.kind for p in imported.open_points] == [p.kind for p in run.open_points]


def imported_again(week, folder):
    """Exports a week and imports it, all in memory but for the table."""
    live, records = week.live, CountedAttempts(week.live, {}, {})
    made = ((seq, e) for seq, e in enumerate(week.journal, 1) if isinstance(e, events.Attempt))
    with (table := folder / "week.csv").open("wb") as out:
        write_csv((records.build(*each) for each in made), out)
    file = EvaluationFile(id="e", profile="", level="basic", toe={"name": "x"})
    crew = [CrewRow(s, person, False, None, {}) for s, person in live.roster.person.items()]
    setup = Setup(table, file, live.profile, crew, None, wire(NO_BENCH, table), TechnologySetup())
    with Store(folder / "none") as store:
        return judge(TableImport(store, setup, table, Layout(), TESTER).checked().evaluation)


def test_no_round_trip_of_a_random_week_is_kinder(tmp_path, monkeypatch):
    monkeypatch.setattr("biorig.files.formats.times.today", NOW.date)
    verdicts = Counter()
    for seed in range(WEEKS):
        week = Week(seed)
        for _ in range(week.random.randint(5, 50)):
            week.act(week.random.choice([TESTER, EVALUATOR]))
        if seed % 4:
            week.visit(None, 5_000)
        for point in judge(week.live).open_points[: seed % 3]:
            week.amend(events.Ruled, EVALUATOR, point.id, seed % 2 == 0, tuple(point.doubts))
        if not any(isinstance(event, events.Attempt) for event in week.journal):
            continue
        was, again = judge(week.live), imported_again(week, tmp_path)
        assert again.verdict != "PASS" or was.verdict == "PASS", seed
        if week.live.is_complete and not was.ruled_points:
            assert counts(again) == counts(was), seed
            assert (again.verdict == "FAIL") == (was.verdict == "FAIL"), seed
        verdicts[again.verdict] += 1
    assert len(verdicts) == 3
