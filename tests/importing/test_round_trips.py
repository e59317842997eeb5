"""An evaluation that is exported and imported again is judged as it was, or more harshly."""

import json
import os
from collections import Counter

import pytest
from msgspec import to_builtins

from biorig import Review, Why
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
from tests.support.lab import ROOT, attack, mated, open_lab

CASES = json.loads((ROOT / "tests/data/verdicts.json").read_text())
WEEKS = int(os.environ.get("RANDOM_WEEKS", "150"))
COUNTS = ("id", "verdict", "trials", "attempts", "void", "withdrawn", "conclusive", "successes")


def counts(status, keys=COUNTS):
    return [{key: test[key] for key in keys} for test in to_builtins(status.tests)]


def to_the_second(found):
    """Lets each `hours` be out by a second, since a workbook's times end at milliseconds."""
    if isinstance(found, dict):
        hours = {"hours": pytest.approx(found["hours"], abs=1 / 3600)} if "hours" in found else {}
        return {key: to_the_second(value) for key, value in found.items()} | hours
    return type(found)(map(to_the_second, found)) if isinstance(found, list | tuple) else found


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
    assert counts(imported, keys) == to_the_second(counts(run, keys))
    assert [p.kind for p in imported.open_points] == [p.kind for p in run.open_points]


def listed(evaluation):
    """All that an export says, but for what belongs to one journal."""
    own = {"seq", "ticket", "imported", "row", "reason", "upheld"}
    return [
        {k: v for k, v in to_builtins(a).items() if k not in own} for a in evaluation.attempts()
    ]


async def test_an_eventful_run_comes_back_row_for_row(lab):
    tests = (
        mated(min_subjects=2, max_attempts=1, criteria=[{"metric": "fte", "at_most": 0.5}]),
        attack(max_test_matches=2, min_trials=2),
    )
    (lab.folder / "artefacts.csv").write_text("id,species,source\n=cast,k,")
    words = "match error match non_match match  match  match fault attack_detected non_match match"
    keys = {"profile": {"operator": True}, "artefacts": "artefacts.csv"}
    await lab.write(*tests, words=words, crew="id\n-S1\n007\nS3", **keys).run_until(6, practice=1)
    await lab.withdraw(seq=lab.attempts("trial")[-1].seq)
    await lab.say("match " * 9).run()
    await lab.do("top_up", test="mated")
    await lab.run()
    for case in lab.evaluation.queue():
        ruling = Review(case=case.ticket, ruling="reject")
        await lab.evaluation.submit(ruling, Why(by="Ola", role="operator"))
    for point in lab.status().open_points:
        await lab.do("rule", point=point.id, upheld=True)

    was, again = lab.status(), await round_trip(lab)
    assert {"practice", "control"} < {a.role for a in lab.attempts()}
    assert (again.verdict, counts(again)) == (was.verdict, counts(was))
    assert again.operators == was.operators != []
    assert listed(open_lab(lab.folder / "again-csv")["e"]) == listed(lab.evaluation)


async def test_a_point_that_no_row_shows_is_open_again(lab):
    await lab.write(mated(min_trials=2), words="match match").run_until(2)
    with lab.loaded(claimed=True) as loaded:
        loaded.recorder.note(events.Restored(NOW, EVALUATOR, "why"))
        await loaded.recorder.commit()
    (point,) = (await lab.run()).open_points
    assert (await lab.do("rule", point=point.id, upheld=False)).verdict == "PASS"
    assert [each.kind for each in (await round_trip(lab)).open_points] == ["carried"]


async def test_modalities_and_their_scores_come_back(lab):
    for file in (ROOT / "examples/face-and-finger").iterdir():
        (lab.folder / file.name).write_text(
            file.read_text().replace('\nid = "face-and-finger"', '\nid = "e"')
        )
    was, again = await lab.run(), await round_trip(lab, "xlsx")
    assert again.verdict == was.verdict
    assert to_builtins(again.tests) == to_the_second(to_builtins(was.tests))
    stores = open_lab(lab.store), open_lab(lab.folder / "again-xlsx")
    assert stores[0].multimodal("e").rows == stores[1].multimodal("e").rows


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
