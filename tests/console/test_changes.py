"""The pages Crew and Changes, in a real browser."""

import pytest
from playwright.async_api import expect

from tests.api.served import CREW, documents
from tests.console.browser_actions import amend, file, is_accessible, open_tab
from tests.support.lab import ef01, mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"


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
