"""The pages Report and Evidence."""

import re
from zipfile import ZipFile

import pytest
from playwright.async_api import expect

from tests.api.served import documents
from tests.console.browser_actions import amend, is_accessible, open_tab
from tests.report.rules_1 import ARCHIVE
from tests.support.lab import attack, ef01, mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"


async def test_results_rates_a_baseline_and_a_report_that_is_reissued(serve, visit, lab):
    (lab.folder / "lab.toml").write_text('name = "A lab"')
    weak = ef01(simulator={"species": {"k": {"accept": 1}}})
    served = await serve({"sound": ef01(), "weak": weak}, lab_file="lab.toml")
    tests = mated(min_subjects=3), attack(min_subjects=3, min_trials=2)
    await served.tester.begin(*tests, id="before", bench="sound")
    await served.tester.ended("before")
    await served.tester.begin(*tests, bench="weak", baseline="before")
    page = await visit(served, "evaluator", E, with_rates=True)
    await expect(page.locator(".test .pill.bad")).to_have_text("Vulnerable")
    await served.tester.ended()
    await expect(page.get_by_role("row", name="IAPAR")).to_contain_text("6 of 6")
    await is_accessible(page)
    await open_tab(page, "Rates")
    change = page.locator("#baseline").get_by_role("row", name=re.compile("^IAPAR"))
    await expect(change).to_contain_text("+100")
    await expect(page.get_by_alt_text("Score distributions")).to_be_visible()

    await open_tab(page, "Report")
    await amend(page, "Authorise", "Authorise", "is issued")
    await page.get_by_role("button", name="Reissue").first.click()
    await page.locator("dialog[open] [name=reason]").fill("the customer's name")
    await page.get_by_label("Print why it is reissued").check()
    await page.get_by_label("it was needed").check()
    await is_accessible(page)
    await page.locator("dialog[open]").get_by_role("button", name="Reissue").click()
    await expect(page.locator("#done")).to_contain_text("is reissued")
    first, second = await served.tester.read(f"{E}/issues")
    assert (first["notes"], second["notes"]) == ([], [first["seq"], second["seq"]])
    latest = page.get_by_role("row", name=f"In place of {first['report']}")
    async with page.expect_download() as download:
        await latest.get_by_role("link", name="Evidence").click()
    await page.get_by_role("button", name="Verify").click()
    await expect(page.get_by_role("status").filter(has_text="Sound.")).to_be_visible()

    await page.goto("/evidence")
    await page.get_by_label("evidence.zip").set_input_files(await (await download.value).path())
    await page.get_by_role("button", name="Check").click()
    await expect(page.get_by_role("status")).to_contain_text(
        re.compile("SIMULATED.*FAIL.*Not tested.*authorised by evaluator.*this lab's key", re.S)
    )
    await is_accessible(page)


async def test_a_bundle_of_earlier_rules_and_the_point_that_is_now_open(serve, visit, lab):
    with ZipFile(ARCHIVE) as archive:
        archive.extractall(lab.folder)
    served = await serve()
    audit = await served.viewer.read("/evaluations/withdrawn/audit")
    assert (audit["sound"], audit["problem"]) == (False, None)
    assert audit["rule_changes"][0]["rule"]["name"] == "doubtful_trials"
    page = await visit(served, "evaluator", "/evidence")
    await page.get_by_label("evidence.zip").set_input_files(lab.folder / "withdrawn/evidence.zip")
    await page.get_by_role("button", name="Check").click()
    await expect(page.get_by_role("status")).to_contain_text(
        re.compile("rules have changed.*rules 1: PASS.*INCONCLUSIVE. Rule doubtful_trials", re.S)
    )
    await expect(page.get_by_role("status")).not_to_contain_text(re.compile("sound", re.I))
    await is_accessible(page)

    await page.goto("/evaluations/withdrawn/points")
    await expect(page.get_by_label("Doubtful TRIALs")).to_contain_text("SUBJECT S2, TRIAL 1")
    await is_accessible(page)
    await amend(page, "Yes, accept", "Accept", "is accepted")
    await expect(page.locator("#points")).to_contain_text("by evaluator (cause: assessment)")
    await expect(page.locator("#frame")).to_contain_text("It rests on 1 accepted point")

    await served.tester.begin(toe={"name": "Withdrawn"}, bench="manual")
    await served.tester.prompt()
    await page.reload()
    await expect(page.locator("#frame")).to_contain_text("did not pass: e (unfinished)")
    await served.tester.do(
        "/evaluations", **documents(id="f", bench="tooling", toe={"name": "flawless"})
    )
    await served.tester.do("/evaluations/f/start")
    await served.tester.sitting(lambda seen: seen["screen"], "f")
    (other,) = (await served.viewer.read("/evaluations/f"))["other_evaluations"]
    assert other == {"id": "flawless", "state": "finished", "verdict": "INCONCLUSIVE"}
