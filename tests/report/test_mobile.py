"""The items of a mobile TOE that the lab gives. Those of a phone are tested with its adapter."""

import json

import pytest

from biorig import BadInput, NeedsEvaluator
from biorig.lab.setup.check import check
from tests.report.helpers import draft, model_of, words_of
from tests.support.lab import TESTER, mated

OFFICE = {"id": "office", "conditions": [{"name": "light", "unit": "lx", "at_least": 300}]}


async def test_a_toe_is_mobile_while_the_lab_says_so(lab):
    await lab.write(mated(), words="match").run()
    assert model_of(files := draft(lab))["mobile"] is None
    assert "mobile device" not in words_of(files)
    await lab.do("set_mobile", keys={"model": "A slip"})
    assert model_of(draft(lab))["mobile"]["items"]["model"]["lab"] == "A slip"
    await lab.do("set_mobile", keys={"model": ""})
    assert model_of(draft(lab))["mobile"] is None


async def test_an_empty_table_leaves_every_item_to_record(lab):
    await lab.write(mated(), words="match", mobile={}).run()
    missing = "model os software sensor sensor_version posture environment lockout"
    assert model_of(files := draft(lab))["mobile"]["missing"] == missing.split()
    assert "Posture not recorded" in words_of(files)
    await lab.do("set_mobile", keys={"posture": "Seated"})
    assert (await lab.run()).verdict == "PASS"  # the empty table takes nothing back
    assert lab.evaluation.mobile() == {"posture": "Seated"}


async def test_it_is_completed_after_the_run_beside_what_was_observed(lab):
    given = {"Model": "Example <b>MATCH</b> 15", "os": "iOS 17.4", "retries": 5}
    test = mated(settings=[OFFICE], min_trials=3)
    lab.write(test, words="match error error match match", mobile=given)
    await lab.run(conditions={"light": 420})
    with pytest.raises(NeedsEvaluator):
        await lab.do("set_mobile", TESTER, keys={"posture": "Seated"})
    why = "--role", "evaluator", "--reason", "from the notebook"
    done = lab.cli("mobile", "e", "--set", "posture=Seated, a=b", "--json", *why)
    assert json.loads(done.stdout)["posture"] == "Seated, a=b"
    assert "write KEY=TEXT" in lab.cli("mobile", "e", "--set", "posture", *why).stderr

    words = words_of(files := draft(lab))
    missing = ["software", "sensor", "sensor_version", "lockout"]
    assert model_of(files)["mobile"]["missing"] == missing
    for said in (
        "Posture Seated, a=b the laboratory",
        "In office, light: 420 lx. observed",
        "Retries 5 the laboratory 1 of 3 bona fide TRIALs took a retry. The longest had 3 ATTEMPTs",
        "entered posture in the mobile details",
    ):
        assert said in words
    assert b"<b>MATCH" not in files["report.html"]


@pytest.mark.parametrize(
    ("table", "words"), [({"postur": "Seated"}, "did you mean posture"), ({"os": 17.10}, "os")]
)
def test_mistakes_are_refused(lab, table, words):
    with pytest.raises(BadInput, match=words):
        check(lab.write(mated(), mobile=table).file)
