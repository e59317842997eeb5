"""The OPERATOR's pages."""

import re

import pytest
from playwright.async_api import expect

from tests.console.browser_actions import amend, file, is_accessible
from tests.console.page_text import get, paths
from tests.support.lab import attack, mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"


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


async def test_an_operator_cannot_tell_an_attack_from_a_bona_fide_case(serve):
    served = await serve()
    await served.tester.begin(mated(), attack(controls=0), profile={"operator": True})
    await served.tester.ended()
    cases = [case["ticket"] for case in await served.operator.read(f"{E}/queue")]
    one, other = [
        (await get(served, "operator", f"/review/e?find={ticket}")).text.replace(ticket, "")
        for ticket in cases
    ]
    assert "Your ruling" in one
    assert one == other
    for path in await paths(served):
        page = await get(served, "operator", path)
        assert not re.search(r"Ada|mated|INCONCLUSIVE|Lock|TRIAL|\d:\d\d", page.text), path
        assert not re.search("data-(follow|poll)", page.text), path
