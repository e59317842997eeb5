"""The pages Crew and Changes, in a real browser."""

import re

import pytest
from playwright.async_api import expect

from tests.api.served import CREW, documents
from tests.console.browser_actions import amend, file, has_focus, is_accessible, open_tab
from tests.console.page_text import get, words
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
    await page.wait_for_url("**/changes?event=*")
    await page.wait_for_load_state()
    await is_accessible(page)
    await page.get_by_role("button", name="Strike out the note").click()
    await page.get_by_role("button", name="Strike it out").click()
    await expect(page.locator("dialog[open]")).to_contain_text("Struck out")
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("row", name="Struck out the note")).to_be_visible()
    await expect(page.get_by_text("she drives")).to_have_count(0)


async def paused_after_ada(serve, **keys):
    """Ada has made one TRIAL of two, Ben none, and Cai is a reserve."""
    served = await serve(words="match")
    await served.tester.begin(mated(min_subjects=2, min_trials=2), **keys)
    await served.tester.ended()
    return served


async def test_a_withdrawn_consent_says_which_test_needs_a_top_up(serve, visit):
    served = await paused_after_ada(serve)
    page = await visit(served, "evaluator", f"{E}/changes")
    await expect(page.get_by_role("button", name="Top up")).to_have_count(0)
    await page.goto(f"{E}/crew?find=ADA")
    await amend(page, "Withdraw consent", "Withdraw it", "is withdrawn")
    await expect(page.get_by_text("TEST mated lacks 1 TRIAL, and needs a top-up.")).to_be_visible()
    await is_accessible(page)
    await page.get_by_role("link", name="Top it up").click()
    await amend(page, "Top up", "Top up", "are planned", place="mated")
    await expect(page.get_by_text("needs a top-up")).to_have_count(0)


async def test_an_action_says_which_verdicts_it_changed(serve, visit):
    served = await serve()
    await served.tester.begin()
    await served.tester.ended()
    (attempt,) = await served.tester.attempts(role="trial")
    page = await visit(served, "evaluator", f"{E}/attempts/{attempt['seq']}")
    await amend(page, "Withdraw", "Withdraw", "The product was PASS, and is now INCONCLUSIVE.")
    assert await has_focus(page.locator("#done"))


async def test_erasing_one_who_never_enrolled_is_done_and_its_list_stays(serve, visit, lab):
    served = await paused_after_ada(serve)
    await served.tester.do(f"{E}/withdraw-consent", person="Ada", reason="hers is still on the TOE")
    lab.evaluation.export_person("Cai", folder := lab.folder / "for Cai")
    (folder / "person.json").unlink()
    page = await visit(served, "evaluator", f"{E}/crew?find=cai")
    await amend(page, "Erase", "Erase for good", "Erased from the store")
    dialog = page.locator("dialog[open]")
    await expect(dialog.locator(".note.good")).to_be_visible()
    await expect(dialog).not_to_contain_text("Not done")
    await expect(dialog.get_by_role("button")).to_have_text(["Close"])
    await page.keyboard.press("Enter")

    await page.get_by_role("link", name="What is left to the lab").click()
    await expect(page.get_by_role("listitem")).to_contain_text(["Their rows", "An exported file"])
    await expect(page.locator("main")).not_to_contain_text("Cai")
    await is_accessible(page)
    await page.get_by_role("button", name="All done").click()
    await page.get_by_role("button", name="Strike it out").click()
    await page.get_by_role("button", name="Close").click()
    await expect(page.get_by_text("No list of what was left")).to_be_visible()


async def test_a_dialog_that_a_colleague_has_outdated_is_refused_with_what_changed(serve, visit):
    served = await paused_after_ada(serve)
    mine = await visit(served, "evaluator", f"{E}/changes")
    await mine.get_by_role("button", name="Abort").click()
    await mine.locator("dialog[open] [name=reason]").fill("Ben will not come")
    theirs = await visit(served, "tester", f"{E}/crew?find=ben")
    await amend(theirs, "Skip", "Skip", "Skipped.")

    await expect(mine.get_by_role("row", name="Skipped")).to_be_attached()
    await mine.get_by_role("button", name="Abort for good").click()
    await expect(mine.get_by_role("alert")).to_contain_text(
        "tester skipped the rest of every TEST for Ben. Nothing was done."
    )
    status = await served.tester.read(E)
    assert status["state"] == "paused"
    await mine.keyboard.press("Escape")
    # A page reads its status before its rows, so a row can show one refresh before it is "seen".
    await expect(mine.locator("body")).to_have_attribute("data-seen", str(status["seq"]))
    await amend(mine, "Abort", "Abort for good", "is aborted", reason=None)
    await expect(mine.get_by_role("row", name="Aborted")).to_contain_text("Ben will not come")
    await expect(theirs.get_by_role("button", name="Skip")).to_have_count(0)


async def test_skip_offers_what_is_due_and_a_fault_stands_beside_its_field(serve, visit):
    served = await serve(words="match")
    await served.tester.begin(mated(id="done"), mated(id="due"))
    await served.tester.ended()
    page = await visit(served, "evaluator", f"{E}/changes")
    await page.get_by_role("button", name="Skip").click()
    dialog = page.locator("dialog[open]")
    await expect(dialog.locator("[name=place] option")).to_have_text(
        ["Every TEST", "due", re.compile("due . k")]
    )
    await expect(dialog.locator("[name=subjects]:invalid")).to_be_visible()
    await dialog.get_by_label("For whom").fill("Zed")
    await dialog.get_by_label("Reason").fill("ill")
    await page.keyboard.press("Enter")
    await expect(dialog.locator("label:has([name=subjects]) + .fault")).to_contain_text(
        "Nobody in the crew is 'Zed'"
    )
    await is_accessible(page)

    await page.context.clear_cookies()
    await dialog.get_by_role("button", name="Skip").click()
    await expect(dialog.get_by_role("alert")).to_contain_text("Your session has ended")


async def test_a_recruit_after_an_erasure_is_asked_for_in_the_forms_words(serve, visit):
    served = await paused_after_ada(serve)
    await served.evaluator.do(f"{E}/erase", person="Cai", reason="asked")
    await served.tester.ended()
    page = await visit(served, "evaluator", f"{E}/changes")
    await page.get_by_role("button", name="Amend").click()
    dialog = page.locator("dialog[open]")
    await dialog.get_by_label("Crew table").set_input_files(file(CREW.replace("Cai", "Dee")))
    await dialog.get_by_label("Reason").fill("a recruit")
    await dialog.get_by_role("button", name="Record").click()
    await expect(dialog.get_by_role("alert")).to_contain_text("new SUBJECT in “New SUBJECTs”.")


async def test_changes_are_searched_and_a_viewer_finds_no_crew_id(serve):
    served = await paused_after_ada(serve)
    await served.tester.do(f"{E}/skip", subjects=["Ben"], reason="On Holiday")
    (ben,) = [each for each in await served.tester.read(f"{E}/crew") if each["id"] == "Ben"]

    async def found(role, text):
        return (await get(served, role, f"{E}/changes?find={text}")).text.count('id="event-')

    for text in "ben", "holiday", ben["pseudonym"][:10], "SKIPPED":
        assert await found("tester", text) == 1, text
    assert [await found("viewer", text) for text in ("ben", "holiday", "skipped")] == [0, 0, 1]
    assert "Ben" in words(await get(served, "tester", f"{E}/crew?find={ben['pseudonym'][:10]}"))


async def test_a_failure_to_enrol_and_a_queued_evaluation_are_shown(serve, visit):
    served = await serve()
    await served.tester.begin(bench="manual")
    while not (await served.tester.read(E))["enrolment"]["failed"]:
        await served.tester.key("n")
        await served.tester.prompt()
    await served.tester.begin(id="next", bench="manual")
    page = await visit(served, "tester", f"{E}/crew")
    await expect(page.get_by_role("row", name="Ada")).to_contain_text("Failed to enrol")
    await page.goto("/?find=queued")
    await expect(page.locator("tbody tr")).to_contain_text(["Queued for manual"])
    await is_accessible(page)
