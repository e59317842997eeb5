"""The lab's own profiles, and the page New evaluation."""

import re

import pytest
from playwright.async_api import expect

from biorig.files.evaluation import bundled_profiles
from tests.api.served import CREW, documents
from tests.console.browser_actions import file, is_accessible, tab_to
from tests.console.page_text import words
from tests.support.lab import mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

NAME = "Fingerprint door lock (example)"
TEXT = bundled_profiles()["fingerprint-example"].read_text("utf-8")
LOOSER = TEXT.replace("MIN_SUBJECTS = 10", "MIN_SUBJECTS = 3")


def ours(trials):
    return documents(mated(min_trials=trials), profile={"name": "Oürs"})["profile"]["text"]


async def store(served, trials):
    assert (await served.admin.put("/profiles/ours", json={"text": ours(trials)})).is_success


async def choose(page, name, role="button"):
    await tab_to(page, page.get_by_role(role, name=name, exact=True))
    await page.keyboard.press("Enter")


async def fill_in(page, id_="e"):
    await page.wait_for_load_state()
    await page.get_by_label("Evaluation id").fill(id_)
    await page.locator('[name="toe.name"]').fill("Lock")
    await page.locator("[name=level]").select_option("basic")
    await page.locator("[name=bench]").select_option("scripted")
    await page.get_by_label("Or paste it").fill(CREW)


def beside(page, name):
    return page.locator(f'label:has([name="{name}"]) + .fault')


async def test_a_bundled_profile_is_copied_loosened_used_downloaded_and_deleted(serve, visit):
    served = await serve()
    page = await visit(served, "evaluator", "/profiles/fingerprint-example")
    await expect(page.get_by_text(re.compile("^(Edit|Delete…)$"))).to_have_count(0)
    await choose(page, "Copy", "link")
    plan, fault, text = page.locator("#plan"), page.locator("#fault"), page.get_by_label("in TOML")
    await expect(plan).to_contain_text(f"goes by “{NAME}”")
    await text.fill(TEXT.replace("MIN_TRIALS = 9", "MIN_TRIALS = 0"))
    await expect(fault).to_contain_text("Test 'strangers' > MIN_TRIALS")
    await expect(plan).not_to_contain_text("valid,")
    await text.fill(TEXT.replace('"fingerprint"', "finger"))
    await choose(page, "Go to line 6")
    assert await text.evaluate("box => box.selectionStart") == TEXT.index("modality")
    await is_accessible(page)
    await text.fill(LOOSER)
    await expect(plan).to_contain_text(f"goes by “Changed copy of {NAME}”")
    await is_accessible(page)
    await page.get_by_label("Key").fill("fingerprint-example")
    await choose(page, "Save")
    await expect(beside(page, "key")).to_contain_text("is bundled")
    await page.get_by_label("Key").fill("loose")
    await choose(page, "Save")
    await expect(page.locator("#done")).to_contain_text(f"Changed copy of {NAME}")
    await is_accessible(page)

    async with page.expect_download() as downloading:
        await choose(page, "Download", "link")
    download = await downloading.value
    assert download.suggested_filename == "loose-profile.toml"
    assert (await download.path()).read_text("utf-8") == LOOSER
    await served.tester.do("/evaluations", **documents() | {"profile": "loose"})
    await choose(page, "Delete…")
    await choose(page, "Delete for good")
    await expect(page.locator("#done")).to_have_text("The profile is deleted.")
    await expect(page.get_by_text("Changed copy")).to_have_count(0)
    await is_accessible(page)
    report = await served.viewer.get("/evaluations/e/report/report.html")
    assert f"Profile Changed copy of {NAME}" in words(report)


async def test_a_taken_key_is_overwritten_only_after_a_question(serve, visit):
    await store(served := await serve(), 1)
    page = await visit(served, "evaluator", "/profiles")
    await choose(page, "New profile", "link")
    await expect(page.locator("#plan")).to_contain_text("once the text is valid")
    await page.get_by_label("Load a file").set_input_files(file(ours(2).encode("cp1252")))
    await expect(page.locator("#plan")).to_contain_text("goes by “Oürs”")
    await page.get_by_label("Key").fill("ours")
    await choose(page, "Save")
    await expect(page.get_by_role("dialog")).to_contain_text("ours: Oürs")
    await is_accessible(page)
    await choose(page, "Go on editing")
    assert (await served.viewer.read("/profiles/ours"))["text"] == ours(1)
    await choose(page, "Save")
    await choose(page, "Replace")
    await expect(page.locator("#profile-text pre")).to_contain_text("min_trials = 2")


async def test_a_colleagues_change_refuses_a_save_a_deletion_and_a_new_evaluation(serve, visit):
    await store(served := await serve(), 1)
    editor, colleague = [
        await visit(served, role, "/profile-editor?source=ours") for role in ("evaluator", "admin")
    ]
    deleter = await visit(served, "evaluator", "/profiles/ours")
    await fill_in(creator := await visit(served, "tester", "/new?profile=ours"))
    await choose(creator, "Check and show the plan")
    await expect(creator.get_by_text("The documents are valid")).to_be_visible()
    for page, trials in (colleague, 2), (editor, 3):
        await page.get_by_label("in TOML").fill(ours(trials))
        await choose(page, "Save")
        await choose(page, "Replace")
        await expect(colleague.locator("#done")).to_contain_text("is saved")

    await expect(editor.get_by_role("alert")).to_contain_text("MIN_TRIALS was 2 and is now 3")
    await expect(editor.get_by_label("in TOML")).to_have_value(ours(3))
    await expect(editor.locator("#theirs")).to_contain_text("min_trials = 2")
    await choose(deleter, "Delete…")
    await choose(deleter, "Delete for good")
    await expect(deleter.get_by_role("alert")).to_contain_text("A colleague has changed")
    await expect(deleter.locator("pre")).to_contain_text("min_trials = 2")
    await choose(creator, "Create")
    await expect(creator.get_by_role("alert")).to_contain_text("A colleague has changed")
    await expect(creator.get_by_role("alert")).to_contain_text("Check the plan again")
    await choose(creator, "Check and show the plan")
    await expect(creator.get_by_text("The documents are valid")).to_be_visible()
    await choose(creator, "Create")
    await creator.wait_for_url("**/evaluations/e")
    assert (await served.viewer.read("/evaluations/e"))["trials_planned"] == 2

    await choose(editor, "Save")
    await choose(editor, "Replace")
    await expect(editor.locator("#profile-text pre")).to_contain_text("min_trials = 3")


async def test_new_evaluation_says_each_fault_beside_its_field(serve, visit):
    served = await serve()
    await served.tester.do("/evaluations", **documents(id="taken"))
    await fill_in(page := await visit(served, "tester", "/new"), "taken")

    async def check(field, fault):
        await page.get_by_role("button", name="Check").click()
        await expect(beside(page, field)).to_have_text(re.compile(fault))
        await expect(page.get_by_role("alert")).to_have_count(1)

    await check("profile", r"^This is required\.$")
    await page.get_by_label("TOML file").set_input_files(file("name = 'A'"))
    await check("profile.base64", "^Modality: is required")
    await page.get_by_label("TOML file").set_input_files(file(ours(1)))
    await check("id", "^There is already an evaluation 'taken'")
    await page.get_by_label("Evaluation id").fill("e")
    await page.get_by_label("Crew table").set_input_files(file("id\nA\na"))
    await check("crew.base64", "^Line 3: the id 'a'")
    await is_accessible(page)
    await page.get_by_label("Crew table").set_input_files(file(CREW.encode("utf-16")))
    await page.get_by_label("Order of work").select_option("subject-test-setting")
    await check("order.justification", r"^Needs a justification for the report \(7.1\)\.$")
    await page.get_by_label("Order of work").select_option("")
    await expect(page.locator('[value="fido-biolevel-1"]')).to_be_disabled()

    await page.get_by_role("button", name="Check").click()
    await expect(page.get_by_text("The documents are valid")).to_be_visible()
    await expect(page.get_by_text("Not tested")).to_have_count(1)
    await is_accessible(page)
    await page.locator("[name=profile]").select_option("fingerprint-example")
    await expect(page.locator("#new .answer")).to_be_empty()
    await check("crew.base64", "and the crew has 3")
    await page.get_by_label("TOML file").set_input_files(file(LOOSER))
    await choose(page, "Create")
    await page.wait_for_url("**/evaluations/e")
    await expect(page.get_by_text(f"Changed copy of {NAME}")).to_be_visible()

    await page.goto("/evaluations/e/changes")
    await page.get_by_role("button", name="Add consents").click()
    dialog = page.locator("dialog[open]")
    await dialog.get_by_label("register").set_input_files(file("id,species,source\nm,wax,"))
    await dialog.locator("[name=reason]").fill("made today")
    await choose(page, "Record")
    await expect(beside(page, "artefacts.base64")).to_contain_text("Line 2: no attack has")


async def test_a_server_without_a_bench_says_what_to_do(serve, visit):
    page = await visit(await serve(bench={}), "tester", "/new")
    await expect(page.get_by_role("main")).to_contain_text("This server has no bench")
    await is_accessible(page)
    await choose(page, "Read the profiles meanwhile", "link")
    await page.get_by_role("link", name=NAME).click()
    await expect(page.get_by_text("This server cannot run it")).to_be_visible()
    await expect(page.get_by_role("main").get_by_role("link")).to_have_text(["Download"])
