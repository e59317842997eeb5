"""The page Report: only the report that was read is signed, and only what works is offered."""

import re

import pytest
from playwright.async_api import expect

from biorig.lab.reports import picture_choices
from tests.api.served import documents, write_config
from tests.console.browser_actions import amend, is_accessible, tab_to
from tests.console.page_text import get, words
from tests.lab.test_privacy import CAMERA
from tests.support.lab import mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"
REPORT = f"{E}/report"


async def finished(serve, lab, benches=None, test=None, **keys):
    (lab.folder / "lab.toml").write_text('name = "A lab"')
    served = await serve(benches, lab_file="lab.toml")
    await served.tester.begin(test or mated(min_trials=2), **keys)
    assert (await served.tester.ended())["verdict"] == "PASS"
    return served


async def withdraw(served):
    seq = (await served.tester.attempts(role="trial"))[-1]["seq"]
    await served.admin.do(f"{E}/attempts/{seq}/withdraw", reason="the wrong finger")


async def open_dialog(page):
    await page.wait_for_load_state()
    await page.locator("#issues").get_by_role("button").click()
    await (dialog := page.locator("dialog[open]")).locator("[name=reason]").fill("I have read it")
    return dialog


async def is_refused(dialog, why):
    await dialog.locator("button.primary").click()
    await expect(dialog.get_by_role("alert")).to_contain_text(re.compile(why))


async def test_a_pass_is_read_and_a_colleague_withdraws_an_attempt(serve, visit, lab):
    served = await finished(serve, lab)
    page = await visit(served, "evaluator", REPORT)
    await page.locator("#draft").get_by_role("link", name="HTML").click()
    await expect(page.locator("body")).to_contain_text(re.compile("DRAFT.*PASS", re.S))
    await withdraw(served)

    for come_back in (page.go_back, page.reload):
        await come_back()
        await expect(page.locator("#issues")).to_contain_text(
            re.compile("draft that you read is outdated. It said PASS.*admin withdrew")
        )
        dialog = await open_dialog(page)
        await expect(dialog.locator(".says")).to_contain_text(
            re.compile("INCONCLUSIVE.*SIMULATED.*unfinished", re.S)
        )
        await is_refused(dialog, "The journal has changed since you looked: admin withdrew")
    assert await served.viewer.read(f"{E}/issues") == []
    await is_accessible(page)

    assert (await page.request.get(f"/api/v1{REPORT}/report.pdf")).ok
    await expect(dialog).to_contain_text("Nothing has changed since the draft that you read")
    await dialog.get_by_role("button", name="Authorise").click()
    await expect(page.locator("#done")).to_contain_text("is issued")
    await expect(page.locator("#issues")).not_to_contain_text("outdated")


async def test_two_evaluators_have_it_open_and_one_authorises(serve, visit, lab):
    served = await finished(serve, lab)
    first, second = [await visit(served, role, REPORT) for role in ("admin", "evaluator")]
    dialog = await open_dialog(second)
    await amend(first, "Authorise", "Authorise", "is issued")
    (issue,) = await served.viewer.read(f"{E}/issues")

    await expect(second.locator("#issues")).to_contain_text(issue["report"])
    await expect(dialog).to_contain_text(f"It replaces {issue['report']}, which admin authorised")
    await is_refused(dialog, f"admin authorised report {issue['report']}")
    assert await served.viewer.read(f"{E}/issues") == [issue]

    await second.keyboard.press("Escape")
    await tab_to(second, second.get_by_role("button", name="Reissue…"))
    await second.keyboard.press("Enter")
    await tab_to(second, reason := dialog.get_by_label("Why it is reissued").first)
    await expect(reason).to_have_value("I have read it")
    await second.keyboard.press("Enter")
    await expect(second.locator("#done")).to_contain_text("is reissued")
    await expect(first.locator("#issues")).to_contain_text(f"In place of {issue['report']}")


async def test_a_draft_also_rests_on_the_labs_file_and_the_toes_other_evaluations(
    serve, visit, lab
):
    served = await finished(serve, lab)
    page, draft = await visit(served, "evaluator", REPORT), f"{REPORT}/report.json"
    await served.evaluator.read(draft)
    (lab.folder / "lab.toml").write_text('name = "A lab"\naddress = "Another"')
    await served.tester.do("/evaluations", **documents(id="again"))
    await expect(page.locator("#issues")).to_contain_text("outdated")
    await is_refused(await open_dialog(page), "Another evaluation of this TOE.*the lab's details")
    new = await served.evaluator.read(draft)
    assert (new["lab"]["address"], new["others"][0]["id"]) == ("Another", "again")

    (lab.folder / "lab.toml").write_text("name = ")
    await expect(page.locator("#draft")).to_contain_text("the lab's file cannot be read")
    await expect(page.locator("main a[href*='/report/']:visible")).to_have_count(1)  # the dialog's


async def test_authorise_is_offered_only_to_whom_and_when_it_is_allowed(serve, visit, lab):
    (lab.folder / "lab.toml").write_text('name = "A lab"')
    served = await serve(lab_file="lab.toml")
    await served.tester.begin(bench="manual")
    await served.tester.prompt()
    page = await visit(served, "evaluator", REPORT)
    await expect(page.locator("#issues")).to_contain_text("has a sitting; pause it first")
    await expect(page.get_by_role("button", name="Authorise")).to_have_count(0)
    await page.get_by_role("button", name="Pause").click()
    await expect(page.get_by_role("button", name="Authorise…")).to_be_visible()
    tester = words(await get(served, "tester", REPORT))
    assert ("Only an evaluator can authorise" in tester, "Authorise" in tester) == (True, False)

    write_config(lab, words="non_match " * 9, lab_file="lab.toml")
    await served.tester.begin(mated(), id="ruled", profile={"operator": True})
    await served.tester.ended("ruled")
    (case,) = await served.admin.read("/evaluations/ruled/queue")
    table = f"ticket,ruling,operator\n{case['ticket']},accept,evaluator"
    await served.admin.do("/evaluations/ruled/rulings", text=table)
    own, other = [
        words(await get(served, role, "/evaluations/ruled/report"))
        for role in ("evaluator", "admin")
    ]
    assert "another evaluator must authorise" in own
    assert ("Authorise…" in own, "Authorise…" in other) == (False, True)


async def test_pictures_are_chosen_by_sight_and_their_pdf_is_offered_to_who_may_have_it(
    serve, visit, lab, monkeypatch
):
    monkeypatch.setattr(picture_choices, "AT_ONCE", 2)
    test, keeping = mated(min_subjects=3), {"keep_samples": True}
    served = await finished(serve, lab, {"b": CAMERA}, test, bench="b", profile=keeping)
    await served.evaluator.do(f"{E}/withdraw-consent", person="Cai", reason="asked")
    await served.tester.ended()
    page = await visit(served, "evaluator", REPORT)
    dialog = await open_dialog(page)
    await dialog.get_by_text("Pictures to print").click()
    offered = dialog.locator(".pictures label")
    await expect(offered).to_have_count(2)
    await expect(offered.first).to_contain_text("no longer consents")
    await expect(offered.first.get_by_role("checkbox")).to_be_disabled()
    await dialog.get_by_role("button", name="Show earlier ones").click()
    await expect(offered.nth(2)).to_be_visible()
    await (subject := dialog.get_by_label("SUBJECT")).fill("ADA")
    await subject.press("Enter")
    await expect(offered.filter(has_not_text="Ada")).to_have_count(0)
    await expect(offered.filter(has_text="TRIAL 1").locator(".pill")).to_have_text("✓ MATCH")
    await offered.filter(has_text="TRIAL 1").locator("img").click()
    await subject.fill("nobody")
    await expect(dialog).to_contain_text("(1 chosen)")
    await expect(dialog.get_by_text("No ATTEMPT with a picture")).to_be_visible()
    await is_accessible(page)
    await dialog.get_by_role("button", name="Authorise").click()
    await expect(page.locator("#done")).to_contain_text("is issued")
    (shown,) = (await served.viewer.read(f"{E}/issues/1/report.json"))["pictures"]
    assert shown["seq"] == (await served.tester.attempts(role="trial", subject="Ada"))[0]["seq"]
    assert shown["trial_result"] == "MATCH"

    files = page.locator("#issues .buttons a")
    await expect(files).to_have_count(6)
    viewer = await visit(served, "viewer", REPORT)
    await expect(viewer.locator("#issues .buttons a")).to_have_text(["Letter", "JSON", "Evidence"])
    await expect(viewer.locator("#issues")).to_contain_text("only an evaluator may have them")
    await is_accessible(viewer)
    await served.admin.do(f"{E}/erase", person="Ada", reason="she asked")
    await expect(files).to_have_text(["Letter", "JSON", "Evidence"])
    await expect(page.locator("#issues")).to_contain_text("a picture or a note that was deleted")


async def test_each_download_is_named_for_its_evaluation_and_verifies_so(serve, visit, lab):
    (lab.folder / "lab.toml").write_text('name = "A lab"')
    served, at = await serve(lab_file="lab.toml"), "/evaluations/2027%2F%E9%8D%B5"
    await served.tester.do("/evaluations", **documents(id="2027/鍵"))
    await served.evaluator.do(f"{at}/issues", reason="as it stands")
    page, folder = await visit(served, "tester", f"{at}/report"), lab.folder / "Downloads"
    for part, links in ("#issues", ["JSON", "Evidence"]), ("#draft", ["All files", "CSV", "xlsx"]):
        for link in links:
            async with page.expect_download() as download:
                await page.locator(part).get_by_role("link", name=link).click()
            await (file := await download.value).save_as(folder / file.suggested_filename)
    assert sorted(re.sub(r"\d{6}", "T", each.name) for each in folder.iterdir()) == [
        "2027-鍵-attempts.csv",
        "2027-鍵-attempts.xlsx",
        "2027-鍵-draft-2-T-report.zip",
        "2027-鍵-issue-1-evidence.zip",
        "2027-鍵-issue-1-report.json",
    ]
    said = lab.cli("verify", folder / "2027-鍵-issue-1-evidence.zip").stdout
    assert "Beside the bundle, and as signed: 2027-鍵-issue-1-report.json" in said
