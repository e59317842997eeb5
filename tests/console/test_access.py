"""Signing in, and the page Tokens."""

import pytest
import tomli_w
from playwright.async_api import expect

from tests.api.served import CREW
from tests.console.browser_actions import amend, file, is_accessible
from tests.console.page_text import get
from tests.support.lab import mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"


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


async def test_signing_in_leads_back_only_to_a_page_of_ours(serve):
    served = await serve()
    for asked in "//a.invalid", "/%5Ca.invalid", "/%09/a.invalid", "javascript:1":
        assert 'data-then="/"' in (await get(served, None, f"/sign-in?next={asked}")).text
    sent_to = (await get(served, None, "/evaluations/a%2Fb/grid?test=t")).headers["location"]
    assert 'data-then="/evaluations/a%2Fb/grid?test=t"' in (await get(served, None, sent_to)).text
