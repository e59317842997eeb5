"""Exploring and logging work as a lab does: with files, a store and the commands."""

import json

import pytest

from biorig import BadInput, Explore, Lab, LogWork, NotAllowed
from biorig.lab.read.attempt_filter import Filter
from biorig.lab.read.attempts import page
from biorig.method.vocabulary import Metric
from tests.support.lab import EVALUATOR, TESTER, attack, open_lab

SPECIES = [{"id": "print"}, {"id": "dim", "species": "mask"}, {"id": "bright", "species": "mask"}]


def written(lab, words, **keys):
    test = attack(**{"controls": 0, "settings": SPECIES, "max_hours": 8} | keys)
    return lab.write(test, words=words)


async def test_a_finished_evaluation_is_explored_and_finishes_again(lab):
    assert (await written(lab, "non_match " * 4 + "match").run()).verdict == "PASS"
    status = await lab.run(explore=Explore("PRINT", "s1", "held Anna's at 45 degrees", 2))

    assert (status.state, status.verdict, status.enrolment.still_held) == ("finished", "FAIL", 0)
    assert [each.role for each in lab.attempts()][-3:] == ["enrolment", *["exploration"] * 2]
    (stint,) = lab.evaluation.exploration()
    assert (stint.subject, stint.note) == ("S1", "held Anna's at 45 degrees")
    assert "Anna" not in json.dumps(lab.events())
    errors = lab.evaluation.call(page, True, Filter(rate=Metric.IAPAR, errors=True)).attempts
    assert [each.seq for each in errors] == stint.successes == [lab.attempts()[-1].seq]
    assert lab.evaluation.verify().sound

    await lab.with_file.erase("S1", EVALUATOR)
    assert lab.evaluation.exploration()[0].note is None


async def test_exploring_first_leaves_the_plan_to_the_next_sitting(lab):
    status = await written(lab, "non_match " * 5).run(explore=Explore("dim", "S1", "low light", 2))
    assert (status.state, status.trials_done) == ("paused", 0)
    assert status.state_reason == "the exploration has made its 2 presentations"
    assert (await lab.run()).verdict == "PASS"


@pytest.mark.parametrize(
    ("aim", "words"),
    [
        (Explore("pront", "S1", "x", 1), "species: there is no species 'pront'"),
        (Explore("mask", "S1", "x", 1), "several SETTINGs; give one of dim, bright"),
        (Explore("print", "S9", "x", 1), "subject: nobody in the crew"),
        (Explore("print", "S2", "x", 1), "has no seat"),
        (Explore("print", "S1", " ", 1), "note: say what is tried"),
        (Explore("print", "S1", "x"), "presentations: nobody is at this bench"),
        (Explore("print", "S1", "x", 0), "presentations: give a number from 1"),
        (Explore("print", "S1", "x", 1, artefact="A1"), "artefact: there is no ARTEFACT"),
    ],
)
async def test_a_bad_aim_is_refused_before_anything_is_stored(lab, aim, words):
    with pytest.raises((BadInput, NotAllowed), match=words):
        await written(lab, "").run(explore=aim)
    assert not open_lab(lab.store).__contains__("e")


@pytest.mark.parametrize(
    ("work", "field"),
    [
        ({"minutes": float("nan")}, "minutes"),
        ({"minutes": 1, "presentations": 1, "successes": 2}, "successes"),
        ({"minutes": 1, "presentations": 1, "successes": 1}, "subject"),
    ],
)
def test_work_that_cannot_be_true_is_refused(work, field):
    with pytest.raises(BadInput, match=f"^{field}: "):
        LogWork("print", **work)


async def test_an_export_does_not_lose_a_logged_success(lab):
    await written(lab, "non_match " * 3).run()
    work = {"minutes": 5, "presentations": 3, "successes": 1, "subject": "S1"}
    assert (await lab.do("log_work", TESTER, species="print", **work)).verdict == "FAIL"
    lab.evaluation.export_attempts(table := lab.folder / "all.csv", "csv")
    status = await open_lab(lab.folder / "other").import_table(lab.file, table)
    assert [point.kind for point in status.open_points] == ["carried"]


async def test_the_report_tells_of_it_and_its_evidence_verifies(lab):
    await written(lab, "non_match " * 3 + "match", max_test_matches=3).run()
    await lab.run(explore=Explore("print", "S1", "tilted", 1))
    await lab.do("log_work", TESTER, species="dim", minutes=500)
    lab.evaluation.report(out := lab.folder / "out")

    text = (out / "report.html").read_text("utf-8")
    assert "The results count 1 attack that worked in exploration" in text
    assert "The time limit was exceeded for mask (8 h 20 min, of 8 h)." in text
    assert "8 h 20 min away from the bench, logged by the tester" in text
    assert "tilted" not in text
    assert Lab.verify_bundle(out / "evidence.zip").sound


def test_at_a_terminal_the_clock_shows_and_stopping_finishes_again(lab):
    test = attack(controls=0, max_hours=8, settings=[{"id": "print"}])
    bench = {"adapter": "scripted", "outcomes": "outcomes.txt", "presenter": {"kind": "terminal"}}
    lab.write(test, words="non_match non_match match", bench=bench)
    assert "Time: 0 s of 8 h on print" in lab.cli("run", lab.file, keys="\n\n").stderr
    mistyped = lab.cli("log-work", "e", "pront", "--minutes", "90", "--reason", "cut out the eyes")
    assert "biorig: SPECIES: there is no species 'pront'" in mistyped.stderr
    logged = lab.cli("log-work", "e", "print", "--minutes", "90", "--reason", "cut out the eyes")
    assert "Time on print: 1 h 30 min of 8 h" in logged.stdout

    aim = "print", "--subject", "S1", "--note", "tilted"
    done = lab.cli("explore", lab.file, *aim, keys="\n\n\nq\n")
    assert "Exploration 2, in which a success counts" in done.stderr
    assert "Time: 1 h 30 min of 8 h on print" in done.stderr
    assert "Exploration of print: 1 success in 2 presentations" in done.stdout
    assert (done.returncode, lab.status().state) == (1, "finished")
