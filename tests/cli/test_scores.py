import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support.lab import ROOT


def crossed(name, seed=0):
    random = np.random.default_rng(seed)
    rows = [
        f"P{a},P{b},{'fm'[b % 2]},{random.normal(2 * (a == b))},{random.integers(1, 100)}"
        for a in range(20)
        for b in range(20)
    ]
    Path(name).write_text("\n".join(["reference,probe,sex,score,quality", *rows]))
    return name


def test_attacks_on_a_matcher_are_kept_apart_by_species(scores):
    Path("s.csv").write_text(
        "bio_ref_subject_id,probe_subject_id,probe_attack_type,score\n"
        "a,a,,9\nb,b,,2\nb,b,None,\nb,b,,8\na,b,,1\n"
        "a,a,glue,7\nb,b,glue,1\na,a,wax,7\nb,b,wax,\na,a,paper,\n"
    )
    found = scores.json("s.csv", "--threshold", 5)
    assert (found["mated"], found["non_mated"], found["failures"]) == (3, 1, 3)
    assert [
        (a["species"], a["accepted"]["value"], a["riapar"], a["no_response"]["value"])
        for a in found["operating_points"][0]["attacks"]
    ] == [("wax", 1, 1.5, 0.5), ("glue", 0.5, 1, 0), ("paper", None, None, 1)]
    assert re.search("IAPAR, paper +not measured", scores.run("s.csv").stdout)


def test_bob_marks_an_attack_by_its_id(scores):
    Path("s.txt").write_text("a a p1 9\na b p2 1\na attack p3 9\n")
    (point,) = scores.json("s.txt", "--threshold", 5)["operating_points"]
    assert (point["false_matches"], point["attacks"][0]["accepted"]["errors"]) == (0, 1)


def test_the_headline_of_pad_scores_is_the_worst_species(scores):
    rows = [f"True,,{score}" for score in (4, 6, 8, 9, "")]
    rows += ["False,print,0"] * 96 + [f"False,mask,{score}" for score in (1, 2, 5, 7)]
    Path("s.csv").write_text("\n".join(["is_bonafide,attack_type,score", *rows]))
    found = scores.json("s.csv", "--fmr", 0.25, bootstrap=50)
    (point,) = found["operating_points"]
    assert (found["eer"], found["mated_failures"]["value"]) == (0.25, 0.2)
    assert (point["threshold"], point["fmr"], point["fnmr"]) == (6, 0.25, 0.25)
    assert re.search("APCER, mask +25% +1 of 4 ", scores.run("s.csv", "--fmr", 0.25).stdout)


SPOOFS = "bonafide target 4\nbonafide target 6\nbonafide target 8\nbonafide target 9\n"
SPOOFS += "A01 spoof 0\n" * 12 + "".join(f"A02 spoof {score}\n" for score in (1, 2, 5, 7))


def test_without_non_mated_rows_the_eer_is_against_the_attacks(scores):
    Path("s.txt").write_text(SPOOFS)
    found = scores.json("s.txt", "--fmr", 0.125, bootstrap=20)
    (point,) = found["operating_points"]
    assert (found["mated"], found["non_mated"], found["eer"]) == (4, 0, 0.125)
    assert found["attack_eers"] == {
        "attacks": 16,
        "pooled": 0.125,
        "species": {"A01": 0, "A02": 0.25},
    }
    assert (point["fmr"], point["pooled_iapar"]["errors"], point["fnmr"]) == (None, 2, 0)
    assert [attack["accepted"]["value"] for attack in point["attacks"]] == [0.5, 0]
    assert "IAPAR, A02" in scores.run("s.txt", "--plots", "out").stdout

    Path("s.txt").write_text(SPOOFS + "bonafide nontarget 3\n")
    found = scores.json("s.txt")
    assert (found["eer"], found["attack_eers"]["pooled"]) == (0, 0.125)
    Path("s.txt").write_text(SPOOFS.replace("bonafide target", "- bonafide"))
    found = scores.json("s.txt")
    assert (found["pad"], found["eer"], found["attack_eers"]["pooled"]) == (True, 0.25, 0.125)


def test_it_says_how_it_read_each_column(scores):
    Path("s.csv").write_text("Run 2\nmodel,test,sex,age,ms,score\na,x,f,old,3,9\nb,x,m,old,4,1\n")
    Path("k.txt").write_text("a x target\nb x nontarget\nb y target\n")
    asked = "s.csv", "--key", "k.txt", "--column", "group=sex", "--column", "group=age"
    found = scores.json(*asked)
    assert (found["failures"], list(found["operating_points"][0]["by_group"])) == (
        1,
        ["sex", "age"],
    )
    ours, key = scores.read
    assert [c["role"] for c in ours["columns"]] == [
        "reference",
        "probe",
        "group",
        "group",
        None,
        "score",
    ]
    assert (ours["rows"], ours["passed_over"], key["rows"]) == (2, 1, 3)
    assert "trials without a score, counted as failures: 1" in key["notes"][0]
    assert re.search(r"ms +not used\n.*column 3 +mated", scores.run(*asked).stdout, re.S)
    assert "choose one" in scores.refusal(
        "s.csv", "--column", "score=ms", "--column", "score=score"
    )


def test_groups(scores):
    rows = [
        f"{group},1,{score}"
        for group, low in (("f", 1), ("m", 4))
        for score in [0] * low + [9] * (10 - low)
    ]
    Path("s.csv").write_text("\n".join(["sex,mated,score", *rows, "f,0,1"]))
    found = scores.json("s.csv", "--column", "group=sex", "--threshold", 5, bootstrap=1)
    fnmr, fmr = (found["operating_points"][0]["groups"][key] for key in ("fnmr", "fmr"))
    assert [rate["value"] for rate in fnmr["rates"].values()] == [0.1, 0.4]
    assert fnmr["rates"]["m"]["interval"][0] < 0.4 < fnmr["rates"]["m"]["interval"][1]
    assert (fnmr["worst_over_geometric_mean"], fnmr["gini"]) == pytest.approx((2, 0.6))
    assert fmr["rates"]["m"]["value"] is None
    assert "Gini 0.600" in scores.run("s.csv", "--column", "group=sex", "--threshold", 5).stdout


def test_the_direction(scores):
    Path("s.csv").write_text("mated,score\n1,0.1\n0,0.9")
    assert re.search("s.csv: .*--distance", scores.refusal("s.csv"))
    assert scores.json("s.csv", "--similarity")["eer"] == 1
    assert scores.json("s.csv", "--distance")["operating_points"][0]["threshold"] == 0.1
    Path("d.csv").write_text("mated,distance\n1,0.1\n0,0.9")
    assert scores.json("d.csv") == scores.json("s.csv", "--distance")


def test_several_systems_and_their_fusion_on_one_plot(scores):
    files = crossed("_a$x^$.csv"), crossed("b.csv", 1)
    each = scores.json(*files)["systems"]
    assert each[1] == {"name": "b.csv"} | scores.json("b.csv")
    assert scores.json(*files, "--fuse", "quality")["subsystems"] == each
    printed = scores.run(*files, "--fuse", "sum", "--rank", 1, "--plots", "out").stdout
    assert "Fitted on other people" in printed
    for plot in ("det", "distributions", "cmc", "fnir-fpir"):
        drawn = Path(f"out/{plot}.svg").read_text()
        assert all(name in drawn for name in (*files, "fused by sum, fitted on other people"))
        assert Path(f"out/{plot}.png").read_bytes().startswith(b"\x89PNG")


def test_votes_are_ordered_from_or_to_and(scores):
    files = [crossed(f"{n}.csv", n) for n in range(3)]
    found = [scores.json(*files, "--fuse", rule, "--fmr", 0.2) for rule in ("or", "2-of-3", "and")]
    loose, middle, strict = (each["operating_points"][0] for each in found)
    assert loose["fmr"] > middle["fmr"] > strict["fmr"]
    assert loose["fnmr"] <= middle["fnmr"] < strict["fnmr"]
    assert "which flatters it" in scores.run(*files, "--fuse", "or", "--fit-on-all").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give a score FILE"),
        ("--mated s.csv", "--non-mated"),
        ("none.csv", "none.csv: No such file"),
        ("s.csv s.csv", "given twice"),
        ("s.csv --fmr 5", "0.1% is 0.001"),
        ("s.csv --fmr nan", "0.1% is 0.001"),
        ("s.csv --bootstrap -1", "replicates"),
        ("s.csv --rank 0", "the best is 1"),
        ("s.csv --distance --similarity", "choose one"),
        ("s.csv --weight 1", "need --fuse"),
        ("s.csv --fuse sum", "two subsystems"),
        ("s.csv --column sex", "ROLE=NAME"),
        ("s.csv --column sex=sex", "the roles are"),
        ("s.csv --column score=cosine", "no column is named 'cosine'"),
        ("s.csv --column group=age", "no column is named 'age'"),
    ],
)
def test_bad_arguments(scores, arguments, message):
    crossed("s.csv")
    assert message in scores.refusal(*arguments.split())


def test_crew_size(scores):
    found = json.loads(scores.run(0.0001, "--non-mated", "--json", command="crew-size").stdout)
    assert [size["people"] for size in found["sizes"]] == [180] * 3
    assert re.search(r"33 +10 +330 ", scores.run(0.05, command="crew-size").stdout)
    assert re.search(
        r"4 +10 +40 ", scores.run(0.05, "--method", "exact", command="crew-size").stdout
    )


def test_the_manuals_example_runs_and_no_store_or_scipy_is_loaded(scores):
    crossed("face.csv")
    crossed("finger.csv", 1)
    (code,) = re.findall("```python\n(.*?)```", (ROOT / "docs/metrics.md").read_text(), re.DOTALL)
    code += """
import sys, biorig.cli.main
biorig.cli.main.app(["scores", "face.csv"], standalone_mode=False)
assert not {"scipy", "sqlalchemy", "matplotlib", "biorig.store"} & sys.modules.keys()
"""
    assert "face.csv: 20 mated" in subprocess.check_output([sys.executable, "-c", code], text=True)
