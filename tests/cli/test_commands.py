"""The commands, files and JSON that labs script against."""

import csv
import io
import json
import os
import runpy
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.lab import ROOT, LabFolder, as_told, attack, mated

MARKUP = "<script>alert(1)</script> [red]x[/] {{ 7*7 }} é"


def test_demo(lab):
    for _ in range(2):
        done = lab.cli("demo")
        assert done.returncode == 0
    for words in ("SIMULATED", "Phase 2", "Resisted", "Vulnerable", "Product: PASS"):
        assert words in done.stdout
    page = Path(done.stdout.splitlines()[-1].removeprefix("Report: ")).read_text("utf-8")
    assert "SIMULATED" in page
    assert "Residual vulnerabilities" in page


def test_init_writes_files_that_run_and_overwrites_none(lab):
    assert lab.cli("init", "new").returncode == 0
    assert "normal-use" in lab.cli("check", "new/evaluation.toml").stdout
    assert lab.cli("check", "new/profile.toml").returncode == 0
    assert not lab.store.exists()
    assert lab.cli("run", "new/evaluation.toml").returncode == 0
    (lab.folder / "new/crew.csv").write_text("mine")
    assert lab.cli("init", "new").returncode == 2
    assert (lab.folder / "new/crew.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "code", "state", "verdict"),
    [
        ("match match", 0, "finished", "PASS"),
        ("match non_match", 1, "finished", "FAIL"),
        ("match error", 3, "finished", "INCONCLUSIVE"),
        ("non_match", 3, "paused", "FAIL"),
    ],
)
def test_run_exits_by_its_verdict(lab, words, code, state, verdict):
    lab.write(mated(min_trials=2, max_attempts=1, max_test_non_matches=1), words=words)
    done = lab.cli("run", lab.file, "--json", "--by", "night shift")
    status = json.loads(done.stdout)
    assert (done.returncode, status["state"], status["verdict"]) == (code, state, verdict)
    assert json.loads(lab.cli("status", "e", "--json").stdout) == status
    assert "Not tested: false_accepts, attacks" in lab.cli("status", "e").stdout
    assert lab.events()[1]["by"] == {"name": "night shift", "role": "tester"}


def test_attempts_are_the_same_however_they_are_asked_for(lab):
    lab.write(attack(), words="match fault attack_detected match")
    followed = lab.cli("run", lab.file, "--follow").stdout
    records = [json.loads(line) for line in followed.splitlines()]
    listed = lab.cli("attempts", "e", "--format", "jsonl").stdout.splitlines()
    assert [as_told(json.loads(line)) for line in listed] == records
    rows = list(csv.DictReader(io.StringIO(lab.cli("attempts", "e", "--format", "csv").stdout)))
    assert [(row["seq"], row["outcome"], row["started_at"]) for row in rows] == [
        (str(record["seq"]), record["outcome"], record["started_at"]) for record in records
    ]

    detected = records[3]
    assert datetime.fromisoformat(detected.pop("started_at")).tzinfo == UTC
    assert detected.pop("duration_ms") >= 0
    assert lab.events()[detected.pop("seq") - 1]["attack_detected"] is True
    assert detected.pop("attacker")
    assert detected == {
        "artefact": None,
        "transaction": None,
        "ticket": None,
        "parts": [],
        "withdrawn": None,
        "test": "attack",
        "setting": "k",
        "subject": "S1",
        "role": "trial",
        "trial": 1,
        "attempt": 1,
        "outcome": "NON_MATCH",
        "attack_detected": True,
        "reason": None,
        "score": None,
        "claim": None,
        "false_match": False,
        "simulated": True,
    }


def test_users_text_stays_text(lab):
    test = mated(id=MARKUP, description=MARKUP, settings=[{"id": "=1+1"}])
    id_ = f"../{MARKUP}"
    lab.write(
        test, words="match", crew="id\n@SUM(A1)", toe={"name": MARKUP, MARKUP: MARKUP}, id=id_
    )
    assert MARKUP in lab.cli("run", lab.file, "--by", MARKUP).stdout
    assert "out/report.html" in lab.cli("report", id_, "--out", "out").stdout
    page = (lab.folder / "out/report.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt; [red]x[/] {{ 7*7 }} é" in page
    row = next(csv.DictReader(io.StringIO(lab.cli("attempts", id_, "--format", "csv").stdout)))
    assert (row["setting"], row["subject"]) == ("'=1+1", "'@SUM(A1)")


def test_the_report_says_what_a_verdict_does_not_cover(lab):
    lab.write(attack(controls=0, min_trials=2, max_test_matches=3), words="fault non_match").cli(
        "run", lab.file
    )
    lab.cli("report", "e", "--out", "out")
    page = (lab.folder / "out/report.html").read_text("utf-8")
    for words in (
        "NOT FINISHED",
        "Not tested: false rejects, false accepts",
        "Controls are turned off",
        "MAX_TEST_MATCHES = 3 cannot be reached",
        "Is it certain that it failed?",
        "scripted fault",
    ):
        assert words in page


@pytest.mark.parametrize(
    "command", [["status"], ["attempts", "--format", "csv"], ["verify"], ["report", "--out", "out"]]
)
def test_an_unknown_id_is_bad_input_and_makes_no_store(lab, command):
    done = lab.cli(*command, "lock")
    assert (done.returncode, done.stdout, list(lab.folder.iterdir())) == (2, "", [])
    lab.write(mated(), words="match", id="door-lock").cli("run", lab.file)
    assert "such as 'door-lock'" in lab.cli(*command, "lock").stderr


@pytest.mark.parametrize("options", [[], ["--json"], ["--follow"]])
def test_a_closed_pipe_never_reads_as_a_verdict(lab, options):
    reader, writer = os.pipe()
    os.close(reader)
    lab.write(mated(min_trials=2), words="match match")
    with lab.start("run", lab.file, *options, stdout=writer) as run:
        assert run.wait() in (3, 4)
        assert b"Traceback" not in run.stderr.read()
    os.close(writer)
    assert lab.cli("run", lab.file).returncode == 0


@pytest.mark.parametrize(("example", "code"), [("ef01-bad-cable", 0), ("scripted", 1)])
def test_example(lab, example, code):
    assert lab.cli("run", ROOT / "examples" / example / "evaluation.toml").returncode == code


def test_vendor_example(lab):
    folder = shutil.copytree(ROOT / "examples/vendor-matcher", lab.folder / "example")
    runpy.run_path(str(folder / "draw_faces.py"), run_name="__main__")
    done = lab.cli("run", folder / "evaluation.toml", "--json")
    rates = json.loads(done.stdout)["tests"][0]["rates"]
    by_group = {rate["group"]: rate["value"] for rate in rates if rate["column"] == "glasses"}
    assert (done.returncode, by_group["yes"] > by_group["no"]) == (0, True)
    assert lab.cli("check", folder / "last-version.toml").returncode == 0


def test_manual_example(lab):
    assert lab.cli("check", ROOT / "examples/manual/evaluation.toml").returncode == 0


@pytest.mark.parametrize(
    "store",
    ["", "crew.csv", "sqlite:/lab.db", "sqlite:///:memory:", "mysql://a:secret@/lab"],
)
def test_a_store_that_is_none_is_bad_input(lab, store):
    before = set(lab.write(mated(), words="match").folder.iterdir())
    done = lab.cli("run", lab.file, "--store", store)
    assert (done.returncode, set(lab.folder.iterdir())) == (2, before)
    assert "secret" not in done.stderr


def test_simulate_refuses_a_subject_that_its_scores_lack(lab):
    (lab.folder / "scores.csv").write_text(",A\nA,80")
    done = lab.cli("simulate", "ef01", "--set", 'scores="scores.csv"', "--subject", "B", timeout=20)
    assert (done.returncode, done.stdout) == (2, "")
    assert "'B' is missing" in done.stderr


def test_help_has_a_place_for_every_command_and_cuts_no_summary_short(lab):
    shown = lab.cli("--help").stdout
    assert shown.index("Getting ready:") < shown.index("  init ") < shown.index("Running:")
    assert "Other:" not in shown
    assert "...\n" not in shown.partition("Options:")[2]


def test_an_evaluation_is_not_begun_again_from_another_folder(lab):
    inner = LabFolder(lab.folder / "lock").write(mated(min_trials=2), words="match")
    assert "A new evaluation" in lab.cli("run", inner.file).stderr
    refused = inner.cli("run", "evaluation.toml")
    assert (refused.returncode, inner.store.exists()) == (2, False)
    assert f"--store {lab.store.resolve()}" in refused.stderr

    named = os.environ | {"BIORIG_STORE": str(lab.store)}
    assert inner.say("match").cli("run", "evaluation.toml", env=named).returncode == 0
    assert (lab.status().verdict, inner.store.exists()) == ("PASS", False)
    assert inner.cli("run", "evaluation.toml", "--store", "biorig-data").returncode == 0


def test_a_ticket_leads_to_its_attempt(lab):
    lab.write(attack(), words="match error non_match match", profile={"operator": True})
    lab.cli("run", lab.file)
    (case,) = json.loads(lab.cli("queue", "e", "--json").stdout)
    lines = lab.cli("attempts", "e", "--format", "text").stdout.splitlines()
    (line,) = (line for line in lines if "ticket" in line)
    assert f"S1  attack > k  trial 1.2  NON_MATCH; ticket {case['ticket']}" in line
