"""An evaluator's and an OPERATOR's pages, in a real browser."""

import re
from zipfile import ZipFile

import pytest
import tomli_w
from playwright.async_api import expect

from tests.api.served import CREW, documents
from tests.console.browser_actions import amend, file, is_accessible
from tests.report.rules_1 import ARCHIVE
from tests.support.lab import attack, ef01, mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"


async def open_tab(page, name):
    await page.get_by_role("navigation", name="Evaluation").get_by_text(name).click()
    await expect(page).to_have_title(re.compile(name))
    await is_accessible(page)


async def test_each_amendment_is_made_from_its_page(serve, visit):
    served = await serve({"b": ef01()})
    await served.tester.begin(mated(min_subjects=2, min_trials=2), bench="b")
    await served.tester.ended()
    page = await visit(served, "evaluator", f"{E}/attempts?subject=Ada&role=trial")
    await is_accessible(page)
    await page.locator("tbody a").first.click()
    await expect(page.get_by_role("group", name="Trace")).to_be_visible()
    await is_accessible(page)
    await amend(page, "Withdraw", "Withdraw", "Withdrawn.")

    await open_tab(page, "Changes")
    await amend(page, "Skip", "Skip", "Skipped.", place="mated › k", subjects="Ada")  # noqa: RUF001
    await amend(page, "Top up", "Top up", "are planned", place="mated")
    order = {"order.nesting": "SUBJECT, TEST, SETTING", "order.justification": "it was needed"}
    recruit = {"crew.base64": file(f"{CREW}\nDee,D")}
    await amend(page, "Amend", "Record", "is recorded", **recruit, **order)
    await page.get_by_role("button", name="Resume").click()
    await expect(page.locator(".summary")).to_contain_text("Finished")

    await open_tab(page, "Open points")
    await amend(page, "Yes, accept", "Accept", "is accepted")
    await expect(page.locator(".verdict .good")).to_have_text("PASS")
    await amend(page, "No, uphold", "Uphold", "is upheld")
    await expect(page.locator(".verdict .bad")).to_have_text("FAIL")

    await open_tab(page, "Crew")
    await page.goto(f"{E}/crew?find=ben")
    await amend(page, "Withdraw consent", "Withdraw it", "is withdrawn")
    await amend(page, "Erase", "Erase for good", "Erased from the store")
    await is_accessible(page)
    await page.keyboard.press("Escape")
    await expect(page.get_by_text("Nobody matches")).to_be_visible()

    log = [each for each in await served.tester.read(f"{E}/log") if each["is_amendment"]]
    kinds = "withdrawn skipped topped_up recruited reordered ruled ruled consented struck erased"
    assert [each["kind"] for each in log] == kinds.split()
    assert {(each["by"], each["on_trust"]) for each in log} == {("evaluator", False)}
    causes = "other other shortfall other other assessment assessment request privacy privacy"
    assert [each["cause"] for each in log] == causes.split()
    assert (log[0]["reason"], log[-3]["reason"]) == ("it was needed", "request")  # Ben's has gone


async def test_an_erasure_shows_the_other_notes_and_one_is_struck_out(serve, visit):
    served = await serve()
    await served.tester.do("/evaluations", **documents(mated(min_subjects=3)))
    page = await visit(served, "evaluator", f"{E}/changes")
    told = {"subjects": "Ada", "reason": "she drives <b>Ben</b> home", "cause": "absence"}
    await amend(page, "Skip", "Skip", "Skipped.", **told)
    await expect(page.get_by_role("row", name="Skipped")).to_contain_text("home [absence]")
    await page.goto(f"{E}/crew?find=ben")
    await amend(page, "Erase", "Erase for good", "she drives <b>Ben</b> home")
    await page.locator("dialog[open]").get_by_role("link", name="Event").click()
    await page.wait_for_url("**/changes")
    await page.wait_for_load_state()
    await is_accessible(page)
    await page.get_by_role("button", name="Strike out the note").click()
    await page.get_by_role("button", name="Strike it out").click()
    await expect(page.locator("dialog[open]")).to_contain_text("Struck out")
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("row", name="Struck out the note")).to_be_visible()
    await expect(page.get_by_text("she drives")).to_have_count(0)


async def test_results_rates_a_baseline_and_a_report_that_is_reissued(serve, visit, lab):
    (lab.folder / "lab.toml").write_text('name = "A lab"')
    weak = ef01(simulator={"species": {"k": {"accept": 1}}})
    served = await serve({"sound": ef01(), "weak": weak}, lab_file="lab.toml")
    tests = mated(min_subjects=3), attack(min_subjects=3, min_trials=2)
    await served.tester.begin(*tests, id="before", bench="sound")
    await served.tester.ended("before")
    await served.tester.begin(*tests, bench="weak", baseline="before")
    page = await visit(served, "evaluator", E, with_rates=True)
    await expect(page.locator(".test .pill.bad")).to_have_text("PASS (vulnerable)")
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


async def test_an_operator_rules_on_one_case_and_imports_the_rest(serve, visit):
    served = await serve()
    await served.tester.begin(mated(min_trials=3), profile={"operator": True})
    await served.tester.ended()
    first, *rest = (case["ticket"] for case in await served.operator.read(f"{E}/queue"))
    page = await visit(served, "operator", "/")
    await is_accessible(page)
    await page.get_by_role("link", name="e", exact=True).click()
    await expect(page.get_by_label("Accept")).to_be_focused()
    await is_accessible(page)
    for key in "Enter", "ArrowDown", "Enter":  # with no ruling chosen, Enter does nothing
        await page.keyboard.press(key)
    await expect(page.locator("#done")).to_contain_text(first)
    table = file("\n".join(["ticket,ruling", *(f"{ticket},accept" for ticket in rest)]))
    await amend(page, "Import", "Import", "Still waiting: 0", reason=None, base64=table)
    trials = (await served.tester.read(E))["tests"][0]["trials"]
    assert (trials["match"], trials["non_match"]) == (2, 1)


async def test_an_admin_keeps_profiles_and_tokens_and_aborts(serve, visit):
    served = await serve()
    page = await visit(served, "admin", "/profiles")
    await is_accessible(page)
    text = tomli_w.dumps({"name": "Ours", "modality": "face", "test": [mated()]})
    await amend(page, "Store", "store", "is stored", reason=None, key="ours", base64=file(text))
    await page.get_by_role("link", name="Ours").click()
    await expect(page.locator("pre")).to_contain_text('modality = "face"')
    await is_accessible(page)
    await page.get_by_role("link", name="Use it").click()
    await page.get_by_label("Evaluation id").fill("e")
    await page.locator('[name="toe.name"]').fill("Lock")
    await page.locator("[name=level]").select_option("basic")
    await page.locator("[name=bench]").select_option("manual")
    await page.wait_for_load_state()
    await page.get_by_role("button", name="Create").click()
    await expect(page.get_by_role("alert")).to_contain_text("Crew: is required")
    await is_accessible(page)
    await page.get_by_label("Crew table").set_input_files(file(CREW.encode("utf-16")))
    await page.get_by_role("button", name="Create").click()
    await page.get_by_role("link", name="Changes").click()
    await page.wait_for_url("**/changes")
    await amend(page, "Abort", "Abort for good", "is aborted")
    for path in "/", f"{E}/grid?test=mated", f"{E}/bench", "/nowhere", "/tokens":
        await page.goto(path)
        await is_accessible(page)

    await amend(page, "New token", "Make it", "cannot be shown again", reason=None, name="A/B")
    guest = served.client(await page.locator("dialog[open] code").first.text_content())
    assert await guest.read("/session") == {"name": "A/B", "role": "viewer"}
    await page.reload()
    await page.get_by_role("row", name="A/B").get_by_role("button").click()
    await page.locator("dialog[open]").get_by_role("button", name="Revoke").click()
    await expect(page.locator("#done")).to_have_text("Revoked.")
    assert (await guest.get("/session")).status_code == 401
    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_label("Token", exact=True)).to_be_focused()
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
