"""Whole evaluations whose right answers were worked out elsewhere."""

import json
from collections import Counter

import msgspec
import pytest

from tests.support.lab import ROOT

CASES = json.loads((ROOT / "tests/data/verdicts.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["profile"]["name"])
async def test_case_gives_its_answer(lab, case):
    crew = "\n".join(["id", *case["crew"]])
    lab.write(words=case["outcomes"], crew=crew, level=case["level"], profile=case["profile"])
    status, expected = msgspec.to_builtins(await lab.run()), case["expected"]

    assert status["state"] == "finished"
    assert (status["verdict"], status["not_tested"]) == (
        expected["verdict"],
        expected["not_tested"],
    )
    assert [{key: t[key] for key in expected["tests"][0]} for t in status["tests"]] == expected[
        "tests"
    ]
    assert len(lab.attempts("trial", "control")) == len(case["outcomes"].split())
    assert msgspec.to_builtins(lab.status()) == status
    assert lab.evaluation.verify().sound


def test_scripted_example(lab, shared):
    done = lab.cli("run", shared / "examples/scripted/evaluation.toml", "--json")
    status = json.loads(done.stdout)
    assert (done.returncode, status["verdict"], status["simulated"]) == (0, "PASS", True)
    assert [(test["id"], test["verdict"]) for test in status["tests"]] == [
        ("normal-use", "PASS"),
        ("strangers", "PASS"),
        ("casts", "FAIL"),
    ]


def test_scripted_example_fails_at_level_high(lab, shared):
    for file in (shared / "examples/scripted").iterdir():
        (lab.folder / file.name).write_text(file.read_text().replace('"substantial"', '"high"'))
    done = lab.cli("run", lab.file, "--json")
    assert (done.returncode, json.loads(done.stdout)["rule"]["name"]) == (1, "success_at_high")


def test_nist_scores_through_the_serial_driver(lab, shared):
    done = lab.cli("run", shared / "examples/bssr1/evaluation.toml", "--follow")
    trials = [a for a in map(json.loads, done.stdout.splitlines()) if a["role"] == "trial"]
    rows = (shared / "data/scores/bssr1/finger-right.csv").read_text().splitlines()[1:]
    diagonal = {row.split(",")[0]: float(row.split(",")[n]) for n, row in enumerate(rows, 1)}

    assert done.returncode == 0
    assert Counter(a["outcome"] for a in trials) == {"MATCH": 465, "NON_MATCH": 52}
    assert {a["subject"]: a["score"] for a in trials} == diagonal
