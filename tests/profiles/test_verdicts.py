"""Each bundled profile tells a good TOE from a bad one. Those for PAD are in test_pad_levels.py.

Scenario TESTs run fewer TRIALs, and only some reports are written. `WHOLE_PROFILES=1` runs
every profile as it ships, each time to its report.
"""

import json
import os
import tomllib

import numpy as np
import polars as pl
import pytest

from biorig import ImportRulings, Why
from biorig.lab.reports.draft import draft
from biorig.lab.setup.templates import file_of, profiles

WHOLE = bool(os.environ.get("WHOLE_PROFILES"))
BUNDLED = {each.id: each for each in profiles() if not each.id.startswith("pad-")}
REPORTED = {"face-and-finger", "fido-biolevel-2"}
GOOD = {"fnmr": 0.002 if WHOLE else 0, "fmr": 0, "fta": 0.01}


def table_of(name):
    return tomllib.loads(file_of(name).read_text("utf-8"))


def crew(size):
    ages, genders, tones = (20, 40, 60), ("female", "male"), ("light", "medium", "dark")
    rows = (f"S{n},{ages[n % 3]},{genders[n % 2]},{tones[n % 3]}" for n in range(size))
    return "\n".join(["id,age,gender,skin_tone", *rows])


def corpus(lab, test):
    """A vendor's scores without an error: each SUBJECT's own, and every pair.

    A pair has one row, unless the bound counts presentations.
    """
    size = test["MIN_SUBJECTS"]
    own = np.repeat(np.arange(size), test.get("MIN_TRIALS", 1))
    rows = 2 * test["MIN_TRIALS"] if test["criteria"][0].get("method") == "exact" else 1
    reference, probe = (np.append(own, side.repeat(rows)) for side in np.triu_indices(size, 1))
    scores = {"reference": reference, "probe": probe, "score": 10 + 70 * (reference == probe)}
    ids = ("S" + pl.col("reference", "probe").cast(str)).name.keep()
    pl.DataFrame(scores).with_columns(ids).write_parquet(lab.folder / "scores.parquet")
    (lab.folder / "people.csv").write_text(crew(size))
    return {test["corpus"]: {"scores": "scores.parquet", "threshold": 50, "people": "people.csv"}}


def bench(name, population, **options):
    part = {"adapter": "quick", "population": population, **options}
    if name != "face-and-finger":
        return part
    finger = part | {"population": population | {"seed": 1}}
    parts = {"face": part, "finger": finger}
    return {"adapter": "fused", "fusion": {"rule": "and"}, "parts": parts, "simulator": {}}


async def evaluate(lab, name, profile, bench):
    """To the end, with the tester's and the OPERATOR's parts played."""
    bundled, keys = BUNDLED[name], {}
    for test in profile.get("technology_test", ()):
        keys["corpus"] = corpus(lab, test)
    people = crew(bundled.subjects + 2)
    lab.write(profile=profile, crew=people, level=bundled.level, bench=bench, **keys)
    has_light = "'lx'" in str(profile["test"])
    for light in ("500", "50") if has_light else (None,):
        status = await lab.run(conditions={"light": light} if light else {})
    assert status.state == "finished", status.state_reason
    if profile.get("operator"):  # who goes along with the TOE
        rows = (
            f"{case.ticket},{'accept' if case.toe_accepted else 'reject'}"
            for case in lab.evaluation.queue()
        )
        (file := lab.folder / "rulings.csv").write_text("\n".join(["ticket,ruling", *rows]))
        await lab.evaluation.submit(ImportRulings(file=file), Why(role="operator"))
    for point in lab.status().open_points:
        if point.test == "one-held-back":
            await lab.do("rule", point=point.id, upheld=False)
    return lab.status()


@pytest.mark.parametrize("verdict", ["PASS", "FAIL"])
@pytest.mark.parametrize("name", BUNDLED)
async def test_a_good_toe_passes_and_one_that_is_fooled_fails(lab, name, verdict):
    profile = table_of(name)
    attacks = [test for test in profile["test"] if test["phase"] == 3]
    if not WHOLE:
        for test in attacks:
            test |= {"MIN_SUBJECTS": 1, "min_people": 1, "MIN_TRIALS": 2}
        for test in profile["test"]:
            if test["phase"] == 2:
                test["MIN_TRIALS"] = 2 if "exact" in str(test.get("criteria")) else 1
        if verdict == "FAIL":
            profile |= {"test": attacks, "technology_test": []}
    accept = {"accept": float(verdict == "FAIL")}
    species = {setting["id"]: accept for test in attacks for setting in test["settings"]}
    status = await evaluate(lab, name, profile, bench(name, GOOD | {"species": species}))
    rule = "all_met" if verdict == "PASS" else "vulnerable"
    assert (status.verdict, status.rule.name) == (verdict, rule), status.rule
    assert verdict == "FAIL" or not status.not_tested
    if WHOLE or (name in REPORTED and verdict == "PASS"):
        files = lab.evaluation.call(draft)
        assert json.loads(files["report.json"])["status"]["verdict"] == verdict
        assert profile["name"] in files["report.html"].decode()


@pytest.mark.parametrize(
    ("name", "accepts", "meaning"),
    [
        ("fido-biolevel-2", 10, "resisted"),
        ("fido-biolevel-2", 11, "vulnerable"),
        ("cc-toolbox-face", 1, "resisted"),
        ("cc-toolbox-face", 2, "vulnerable"),
    ],
)
async def test_the_edge_for_one_species(lab, name, accepts, meaning):
    profile = table_of(name)
    profile |= {"test": [profile["test"][1] | {"MIN_SETTINGS": 1}], "technology_test": []}
    (test,) = (await evaluate(lab, name, profile, bench(name, GOOD, accepts=accepts))).tests
    assert (test.successes, test.meaning) == (accepts, meaning)
    assert test.conclusive == (150 if name.startswith("fido") else 30)


async def test_fidos_bounds_with_no_error(lab):
    profile = table_of(name := "fido-biolevel-1")
    profile["test"][1:] = []
    status = await evaluate(lab, name, profile, bench(name, GOOD | {"fnmr": 0}))
    frr, far = (next(rate for rate in test.rates if rate.at_most) for test in status.tests)
    assert (frr.count, frr.total, round(100 * frr.bound, 2)) == (0, 250, 6.44)
    assert far.bound == pytest.approx(1.6094 / 300, rel=1e-4)
    assert status.verdict == "PASS"
