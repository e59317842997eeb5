"""Ordinary commands that must not take a bad product to PASS, nor a good one to FAIL."""

import json

import pytest

from biorig.lab.setup import check
from biorig.method.plan import next_step
from tests.method.steering.toes import at_most
from tests.support.lab import EVALUATOR, TESTER, attack, mated, non_mated, open_lab


def kinds(status):
    return [point.kind for point in status.open_points]


def test_ctrl_c_false_accept(lab):
    lab.write(non_mated(min_subjects=2), crew=2, bench={"adapter": "manual", "mode": "verifies"})
    # Both enrol. The keyboard then goes away, where the tester should have typed a match.
    lab.cli("run", lab.file, keys="\ny\n\ny\n\n")
    assert [a.outcome for a in lab.attempts("trial")] == ["VOID"]
    done = lab.cli("run", lab.file, "--json", keys="\nn\n\nn\ny\ny\n")
    status = json.loads(done.stdout)
    assert (status["verdict"], status["tests"][0]["verdict"]) == ("INCONCLUSIVE", "PASS")
    ((doubt,),) = (point["doubts"] for point in status["open_points"])
    assert (doubt["kind"], doubt["subject"], doubt["trial"]) == ("void", "S1", 1)


async def test_withdraw_phase2(lab):
    lab.write(non_mated(min_subjects=3, min_trials=2), words="non_match " * 5 + "match non_match")
    assert (await lab.run()).verdict == "FAIL"
    await lab.withdraw()
    status = await lab.run()
    assert (status.verdict, kinds(status)) == ("INCONCLUSIVE", ["doubtful_trials"])
    assert (await lab.do("rule", point=status.open_points[0].id, upheld=True)).verdict == "FAIL"


async def test_topup_one_subject(lab):
    limits = {"max_subject_non_matches": 2, "max_subjects_fail": 2}
    lab.write(mated(min_subjects=5, min_trials=4, **limits), crew=5, words="non_match " * 20)
    await lab.run(present=["S1"])
    await lab.do("skip", TESTER, test="mated")
    refused = lab.cli("top-up", "e", "mated", "--subject=S1", "--role=evaluator", "--reason=here")
    assert (refused.returncode, "beyond MIN_TRIALS = 4" in refused.stderr) == (2, True)
    assert (await lab.run()).verdict == "INCONCLUSIVE"


async def test_skip_hides_fail(lab):
    sizes = {"min_subjects": 4, "min_trials": 5, "controls": 0, "max_test_matches": None}
    lab.write(attack(**sizes, **at_most("iapar", 0.07)), crew=4, words="match " * 19)
    await lab.run()
    await lab.do("skip", TESTER, test="attack")
    status = await lab.run()
    assert (status.state, status.verdict) == ("finished", "FAIL")
    assert status.tests[0].rule.name == "certain"


async def test_rerate_after_success(lab):
    def rated(points):
        test = attack(settings=[{"id": "cast", "attack_potential": points}], controls=0)
        return lab.write(test, words="match", profile={"max_attack_potential": "basic"})

    assert (await rated(4).run()).verdict == "FAIL"
    await rated(20).amend()
    assert (lab.status().verdict, kinds(lab.status())) == ("INCONCLUSIVE", ["rated_beyond"])
    point = lab.status().open_points[0].id
    assert (await lab.do("rule", point=point, upheld=True)).verdict == "FAIL"


async def test_restore_drops_fail(lab):
    test = attack(min_subjects=2, controls=0)
    await lab.write(test, crew=2, words="non_match").run()
    open_lab(lab.store).backup(lab.folder / "b.db", keys=lab.folder / "keys")
    assert (await lab.say("match").run()).verdict == "FAIL"
    lab.store = lab.folder / "new"
    open_lab(lab.store).restore(lab.folder / "b.db", EVALUATOR, keys=lab.folder / "keys")
    assert kinds(lab.status()) == []
    status = await lab.write(test, crew=2, words="non_match non_match").run()
    assert (status.verdict, kinds(status)) == ("INCONCLUSIVE", ["restored"])


@pytest.mark.parametrize(
    ("gets_in", "criterion", "verdict"),
    [
        (["13", "14", "15", "16", "25", "36"], at_most("far", 0.01), "FAIL"),
        (["21"], at_most("far", 0.2, confidence=0.8), "PASS"),
    ],
)
async def test_order_of_visits(lab, gets_in, criterion, verdict):
    def score(probe, reference):
        return "90" if probe == reference or probe + reference in gets_in else "5"

    rows = [",".join([f"S{p}", *(score(p, r) for r in "123456")]) for p in "123456"]
    (lab.folder / "scores.csv").write_text("\n".join(["id,S1,S2,S3,S4,S5,S6", *rows]))
    bench = {"adapter": "ef01", "simulator": {"scores": "scores.csv"}}
    lab.write(non_mated(min_subjects=6, min_trials=5, **criterion), crew=6, bench=bench)
    assert "Enrol everyone before TEST" in " ".join(check.check(lab.file).cautions)

    await lab.run(present=["S1", "S2"])
    assert [(a.subject, a.claim) for a in lab.attempts("trial")] == [("S1", "S2")]
    due = lab.evaluation.outstanding()
    assert [(block.subject, block.awaits) for block in due.blocks[:2]] == [
        ("S1", "S3"),
        ("S2", "S3"),
    ]
    for person in ["S3", "S4", "S5", "S6", "S1", "S2", "S3", "S4", "S5"]:
        status = await lab.run(present=[person])
    matches = {a.subject[1] + a.claim[1] for a in lab.attempts("trial") if a.outcome == "MATCH"}
    assert (status.state, status.verdict, matches) == ("finished", verdict, set(gets_in))


async def test_default_bound(lab):
    test = mated(min_subjects=25, min_trials=10, **at_most("frr", 0.07, confidence=0.8))
    status = await lab.write(test, crew=25, words=("non_match " + "match " * 124) * 2).run()
    assert (status.verdict, status.tests[0].rule.name) == ("INCONCLUSIVE", "not_shown")
    assert status.tests[0].rule.reason.endswith("would have taken about 27 people")


@pytest.mark.parametrize("errors", [0, 8])
async def test_fido_error_helps(lab, errors):
    criterion = at_most("frr", 0.05, confidence=0.8, method="fido")
    words = ("non_match " + "match " * 29) * errors + "match " * 250
    lab.write(mated(min_subjects=25, min_trials=10, **criterion), crew=25, words=words)
    assert "method fido falls short" in " ".join(check.check(lab.file).cautions)
    status = await lab.run()
    assert (status.verdict, status.tests[0].rule.name) == ("INCONCLUSIVE", "too_few_for_bound")


async def test_flawless_fails(lab):
    fingers = [f"P{n}-{hand},P{n}" for n in range(23) for hand in "LR"]
    test = mated(min_subjects=30, min_trials=5, **at_most("frr", 0.07, confidence=0.8))
    lab.write(test, crew="\n".join(["id,person", *fingers]), words="match " * 400)
    assert "cannot be met: with 15 people" in " ".join(check.check(lab.file).cautions)
    status = await lab.run()
    assert status.verdict == "INCONCLUSIVE"
    assert status.tests[0].rule.reason.endswith("it takes 23 people")
    await lab.do("top_up", test="mated")
    status = await lab.run()
    assert (status.verdict, status.tests[0].people, status.tests[0].topped_up) == ("PASS", 23, 40)


@pytest.mark.parametrize("present", [None, ["S2", "S1"]])
@pytest.mark.parametrize(
    "nesting", ["subject-test-setting", "test-subject-setting", "test-setting-subject"]
)
async def test_many_settings(lab, monkeypatch, nesting, present):
    """The blocks that the plan looks at grow as the SETTINGs do."""
    looks, block = [], next_step.SettingProgress.block
    monkeypatch.setattr(
        next_step.SettingProgress, "block", lambda *given: looks.append(1) or block(*given)
    )

    async def looks_with(count):
        keys = {"settings": [{"id": f"k{n}"} for n in range(count)], "min_subjects": 2}
        tests = (attack(id=id_, controls=0, **keys) for id_ in "ab")
        order = {"nesting": nesting, "justification": "one visit"}
        lab.write(*tests, crew=2, words="non_match " * 4 * count, order=order, id=f"e{count}")
        looks.clear()
        assert (await lab.run(present=present)).verdict == "PASS"
        return len(looks)

    assert await looks_with(80) < 5 * await looks_with(20)
