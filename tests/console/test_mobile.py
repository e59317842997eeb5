"""The details of a mobile TOE, on a server."""

import pytest
from playwright.async_api import expect

from tests.api.served import documents
from tests.console.browser_actions import create, is_accessible
from tests.support.lab import mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"


async def test_they_are_given_in_the_form_and_completed_after_the_run(serve, visit):
    served = await serve()
    assert "posture" in await served.tester.refusal(
        "/evaluations", 422, **documents(mobile={"postur": "Seated"})
    )
    page = await visit(served, "tester", "/new")
    await page.get_by_text("If it is a phone or a tablet").click()
    fields = {"id": "e", "toe.name": "Phone", "crew.text": "id\nAda", "mobile.model": "<b>One"}
    await create(page, documents(mated())["profile"]["text"], fields)
    await page.wait_for_url(f"**{E}")
    await served.tester.do(f"{E}/start")
    await served.tester.ended()

    page = await visit(served, "evaluator", f"{E}/report")
    await page.get_by_role("button", name="Describe the device…").click()
    await (dialog := page.locator("dialog[open]")).get_by_label("Posture").fill("Seated")
    await dialog.locator("[name=reason]").fill("from the notebook")
    await is_accessible(page)
    await dialog.get_by_role("button", name="Record").click()
    await expect(page.locator("#mobile-facts")).to_contain_text("Seated")
    assert await served.viewer.read(f"{E}/mobile") == {"model": "<b>One", "posture": "Seated"}
