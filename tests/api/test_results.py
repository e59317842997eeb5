"""Reading results, settling what is open, and handing over."""

import json
from base64 import b64encode
from io import BytesIO
from zipfile import ZipFile

from msgspec import to_builtins

from tests.api.served import write_config
from tests.lab.test_privacy import CAMERA
from tests.support.lab import mated

E = "/evaluations/e"


async def test_attempts_by_cursor_and_filter_and_the_grid(serve, lab):
    served = await serve()
    tester = served.tester
    write_config(lab, words="match error non_match  match match  non_match non_match  error")
    settings = [{"id": "dry"}, {"id": "wet"}]
    limits = {"max_subject_non_matches": 2, "max_subjects_fail": 2}
    await tester.begin(mated(settings=settings, min_subjects=2, min_trials=2, **limits))
    await tester.ended()
    everything = await tester.attempts()
    assert everything == json.loads(json.dumps(to_builtins(lab.attempts())))

    for newest_first in (False, True):
        pages, cursor = [], {}
        while cursor is not None:
            page = await tester.read(f"{E}/attempts", limit=5, newest_first=newest_first, **cursor)
            pages.append(page["attempts"])
            cursor = page["next"] and {"cursor": page["next"]}
        assert [len(page) for page in pages] == [5, 5]
        assert pages[0] + pages[1] == everything[:: -1 if newest_first else 1]
    for wanted in (
        {"subject": "Ben"},
        {"setting": "wet", "outcome": "NON_MATCH"},
        {"role": "enrolment", "test": "mated"},
    ):
        picked = [each for each in everything if wanted.items() <= each.items()]
        assert await tester.attempts(**wanted) == picked != []
    assert (await tester.get(f"{E}/attempts/1")).status_code == 404

    (grid,) = await tester.read(f"{E}/grid")
    cells = [
        (row["setting"], c["subject"], c["done"], c["to_come"], c["adverse"], c["limit_reached"])
        for row in grid["rows"]
        for c in row["cells"]
    ]
    assert cells == [
        ("dry", "Ada", 2, 0, 1, False),
        ("dry", "Ben", 2, 0, 0, False),
        ("wet", "Ada", 2, 0, 2, True),
        ("wet", "Ben", 0, 2, 0, False),
    ]
    outstanding = await tester.read(f"{E}/outstanding")
    assert ([b["subject"] for b in outstanding["blocks"]], outstanding["reserves"]) == (
        ["Ben"],
        ["Cai"],
    )


async def test_a_short_test_is_topped_up_and_its_point_ruled_on(serve, lab):
    served = await serve()
    tester, evaluator = served.tester, served.evaluator
    write_config(lab, words="error non_match match")
    await tester.begin(mated(max_attempts=1, min_trials=2))
    assert (await tester.ended())["verdict"] == "INCONCLUSIVE"
    against = (await tester.attempts(outcome="NON_MATCH"))[0]["seq"]
    refusal = await tester.refusal(f"{E}/attempts/{against}/withdraw", 403, reason="a slip")
    assert refusal.endswith("only an evaluator may withdraw it")

    await evaluator.do(f"{E}/top-up", test="mated", reason="one ERROR")
    await tester.do(f"{E}/resume")
    (point,) = (await tester.ended())["open_points"]
    ruled = await evaluator.do(f"{E}/rule", point=point["id"], upheld=False, reason="dry skin")
    assert (ruled["verdict"], ruled["ruled_points"][0]["by"]) == ("PASS", "evaluator")


async def test_a_report_is_issued_with_a_picture_and_its_person_erased(serve, lab):
    (lab.folder / "lab.toml").write_text('name = "The Lab"')
    served = await serve({"b": CAMERA}, lab_file="lab.toml")
    viewer, evaluator = served.viewer, served.evaluator
    await served.tester.begin(mated(min_subjects=2), bench="b", profile={"keep_samples": True})
    await viewer.ended()
    seq = (await evaluator.attempts(role="trial"))[0]["seq"]
    assert await evaluator.read(f"{E}/attempts/{seq}/pictures") == ["sample"]
    assert b"PNG" in (await evaluator.get(f"{E}/attempts/{seq}/pictures/sample")).content
    assert await viewer.read(f"{E}/attempts/{seq}/trace")
    assert "interval" in str(await viewer.read(f"{E}/metrics"))
    assert ",Ada," in (await served.tester.get(f"{E}/table/csv")).text

    await served.tester.begin(mated(min_subjects=2), id="later", bench="b", baseline="e")
    await viewer.ended("later")
    assert await viewer.read(f"{E}/baseline") is None
    assert (await viewer.read("/evaluations/later/baseline"))["id"] == "e"

    issue = await evaluator.do(f"{E}/issues", reason="checked", pictures=[seq])
    assert await served.tester.read(f"{E}/issues") == [issue]
    assert await viewer.read(f"{E}/issues") == [issue | {"reason": "assessment"}]
    assert (await viewer.get(f"{E}/issues/1/report.html")).status_code == 403
    page = await evaluator.get(f"{E}/issues/1/report.html")
    assert ("The Lab" in page.text, page.headers["content-security-policy"][:7]) == (
        True,
        "sandbox",
    )
    bundle = {
        "base64": b64encode((await viewer.get(f"{E}/issues/1/evidence.zip")).content).decode()
    }
    fingerprint = (await viewer.read("/signing-key"))["fingerprint"]
    audit = await viewer.do("/audits", bundle=bundle, fingerprint=fingerprint)
    assert (audit["sound"], audit["authorised_by"]) == (True, "evaluator")
    assert not (await viewer.do("/audits", bundle=bundle, fingerprint="0" * 64))["sound"]

    export = f"{E}/crew/{(await evaluator.read(f'{E}/crew'))[0]['pseudonym']}/export"
    assert b"Lovelace" in ZipFile(BytesIO((await evaluator.get(export)).content)).read(
        "person.json"
    )
    assert (await evaluator.do(f"{E}/erase", person="Ada", reason="Ada asked"))["failed"] == []
    for path in ("/crew", "/attempts", "/log", "/grid", "/events?follow=false"):
        assert "Ada" not in (await evaluator.get(E + path)).text
    for path in (export, f"{E}/attempts/{seq}/pictures/sample", f"{E}/issues/1/report.pdf"):
        assert (await evaluator.get(path)).is_client_error
    assert (await viewer.read(f"{E}/audit"))["sound"]


async def test_an_erasure_between_sittings_also_clears_the_toe(serve, lab):
    served = await serve()
    write_config(lab, words="match")
    await served.tester.begin(mated(min_trials=2))
    assert (await served.tester.ended())["enrolment"]["still_held"] == 1
    await served.evaluator.do(f"{E}/erase", person="Ada", reason="she asked")
    assert (await served.tester.ended())["enrolment"]["still_held"] == 0
