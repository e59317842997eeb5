"""Known answers: on other people's real scores, and on inputs that have tripped other tools."""

import json
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())
BSSR1 = [f"bssr1/{name}.csv" for name in ("face-C", "face-G", "finger-left", "finger-right")]
SYSTEMS = {file.removesuffix(".csv"): [file] for file in BSSR1} | {
    "bssr1/sum-of-minmax": [*BSSR1, "--fuse", "sum", "--fit-on-all"],
    "pyeer/exp1": ["--mated", "pyeer/exp1_true.txt", "--non-mated", "pyeer/exp1_false.txt"],
    "pyeer/cmc1": ["pyeer/cmc1_scores.txt", "--true-pairs", "pyeer/cmc1_tp.txt"],
    "bob_bio/scores-cmc-4col.txt": ["bob_bio/scores-cmc-4col.txt"],
    "bob_measure/dev-1.txt": ["bob_measure/dev-1.txt"],
}
DECISIONS = "bssr1/decisions face-C, finger-right at FMR 0.1% each"


@pytest.fixture
def answers(scores, shared, monkeypatch):
    monkeypatch.chdir(shared / "data/scores")
    found = json.loads(Path("answers.json").read_text())
    assert found.keys() == {*SYSTEMS, DECISIONS}
    return found


@pytest.mark.parametrize("name", SYSTEMS)
def test_real_scores(scores, answers, name):
    answer = answers[name]
    cmc = answer.get("cmc") or answer.get("cmc_rows_as_probes")
    bracket = answer["eer_bracket_threshold_fm_fnm"]
    targets = ["0.01", "0.001", "0.0001"]
    found = scores.json(
        *SYSTEMS[name],
        *(f"--fmr={target}" for target in targets),
        *(f"--threshold={threshold}" for threshold, *_ in bracket),
        *(["--rank=1", "--rank=5"] if cmc else []),
    )
    assert (found["mated"], found["non_mated"]) == (answer["genuine"], answer["impostor"])
    assert found["failures"] == answer.get("nan_dropped", 0)
    assert found["eer"] == pytest.approx(answer["eer_interpolated"], rel=1e-12)
    points = found["operating_points"]
    for target, point in zip(targets, points, strict=False):
        assert {key: point[key] for key in answer[target]} == pytest.approx(answer[target], 1e-12)
    assert [
        [p["threshold"], p["false_matches"], p["false_non_matches"]] for p in points[3:]
    ] == bracket
    if cmc:
        fnirs = [rank["fnir"] for rank in found["ranks"]]
        assert [fnir["tries"] for fnir in fnirs] == [cmc["searches"]] * 2
        assert [fnir["tries"] - fnir["errors"] for fnir in fnirs] == cmc["ties_against"]


@pytest.mark.parametrize("rule", ["AND", "OR"])
def test_real_decisions(scores, answers, rule):
    found = scores.json(BSSR1[0], BSSR1[3], "--fuse", rule, "--fmr", 0.001, "--fit-on-all")
    assert found["operating_points"][0].items() >= answers[DECISIONS][rule].items()
    assert [each["operating_points"][0]["false_matches"] for each in found["subsystems"]] == [
        266,
        256,
    ]


@pytest.mark.usefixtures("answers")
def test_bobs_other_layouts(scores):
    four, five = (scores.json(f"bob_bio/scores-cmc-{n}col.txt", "--rank=1") for n in (4, 5))
    assert four == five
    found = scores.json("bob_bio/vuln-scores-dev.csv", "--threshold", 0.6)
    lines = Path("bob_bio/vuln-scores-dev.csv").read_text().splitlines()
    accepted = sum(float(line.split(",")[-1]) >= 0.6 for line in lines if ",pai," in line)
    assert (found["mated"], found["non_mated"]) == (5000, 5000)
    (attack,) = found["operating_points"][0]["attacks"]
    assert (attack["accepted"]["errors"], attack["accepted"]["tries"]) == (accepted, 5000)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"])
@pytest.mark.parametrize("bootstrap", [0, 100])
def test_cases(scores, case, bootstrap):
    rows = [
        f"{label},{'' if score is None else score}"
        for label, key in ((1, "mated"), (0, "non_mated"))
        for score in case[key]
    ]
    Path("s.csv").write_text("\n".join(["mated,score", *rows]))
    arguments = [
        "s.csv",
        "--fmr",
        case.get("target_fmr", 0.01),
        *["--distance"] * ("distance" in case),
    ]
    if case.get("refuse"):
        assert ("--distance" if case["non_mated"] else "non-mated") in scores.refusal(*arguments)
        return
    found = scores.json(*arguments, bootstrap=bootstrap)
    found |= found["operating_points"][0]
    expected = {key: case[key] for key in case.keys() - {"why", "mated", "non_mated"}}
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert not found["supported"]
