"""A liveness job in the console: its plan, its lab's sheet, and where its TRIALs stood."""

import pytest
import tomli_w
from playwright.async_api import expect

from tests.console.browser_actions import file
from tests.console.test_every_page import look_at
from tests.importing.test_liveness_sheets import sheet
from tests.method.plan.test_interleaving import liveness

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_level_1_is_quoted_by_the_rates_of_a_detector(serve, visit):
    page = await visit(await serve(), "tester", "/profiles/pad-level-1")
    await expect(page.locator("#profile")).to_contain_text(
        "1 bona fide TRIAL before each 3 attacks"
    )
    await expect(page.get_by_label("True FRR")).to_have_count(0)
    await page.get_by_label("True BPNRR").fill("2")
    await page.get_by_role("button", name="Work it out").click()
    await expect(page.locator("#quote .answer")).to_contain_text("a product with BPNRR 2%")
    await expect(page.get_by_role("row", name="attacks: paper-mask 1.1 8")).to_be_visible()
    await look_at(page, "liveness-plan")


async def test_a_new_evaluation_takes_its_profile_s_level_and_asks_for_an_apcer(serve, visit):
    page = await visit(await serve(), "tester", "/new")
    await page.locator("#new [name=profile]").select_option("pad-level-2")
    await expect(page.get_by_label("Level of assurance")).to_have_value("basic")
    await expect(page.get_by_label("True APCER")).to_be_visible()


async def test_a_sheet_is_imported_and_shows_where_its_trials_stood(serve, visit):
    page = await visit(served := await serve(), "tester", "/import")
    await page.get_by_label("Evaluation id").fill("e")
    await page.locator('[name="toe.name"]').fill("Detector")
    await page.get_by_label("TOML file").set_input_files(file(tomli_w.dumps(liveness(bona_fide=5))))
    await page.get_by_label("Level of assurance").select_option("basic")
    header, *rows = sheet("B000b000B1?1e111B").split("\n")
    text = "\n".join([f"{header},Score", *(f"{row},0.5" for row in rows)])
    await page.get_by_label("Table of ATTEMPTs").set_input_files(file(text))
    await page.get_by_role("button", name="Read the table").click()
    await page.get_by_label("A higher score means").select_option("attack")
    await page.get_by_label("Threshold").fill("0.5")
    await page.get_by_role("button", name="Read the table").click()
    await expect(page.locator(".answer")).to_contain_text("an attack, and the threshold is 0.5")
    await look_at(page, "liveness-reading")
    await page.get_by_role("button", name="Import 17 rows").click()

    among = page.get_by_role("row", name="among k0")
    await expect(among).to_contain_text("✕1 taken for an attack")
    await look_at(page, "liveness-results")
    await among.get_by_role("link").click()
    await expect(page.locator("tbody tr")).to_have_count(2)
    await look_at(page, "liveness-attempts")
    assert [each["trial"] for each in await served.tester.attempts(among="k1")] == [3, 4, 5]
