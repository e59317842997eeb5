"""The OPERATOR's pages."""

import re
from time import time

import pytest
from playwright.async_api import expect

from biorig.plugin import Sample
from biorig.plugin.matcher import bundle
from tests.console.browser_actions import amend, file, is_accessible
from tests.console.page_text import get, paths
from tests.support import photographs
from tests.support.lab import attack, mated, open_lab
from tests.support.recordings import sound, video

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"
PACE_MS = 200  # between a quick person's keys


@pytest.fixture
def finished(serve, install):
    """Serves an evaluation whose cases all wait, on a bench that gives pictures."""
    install("photographs", adapters=photographs.ADAPTERS)

    async def run(*tests):
        served = await serve({"b": photographs.BENCH})
        served.colleague = served.client(
            open_lab(served.files.store).tokens.create("colleague", "operator")
        )
        await served.tester.begin(*tests, bench="b", profile={"operator": True})
        await served.tester.ended()
        return served

    return run


async def ticket(page):
    await page.wait_for_load_state()
    return await page.locator("[name=case]").input_value()


async def choose(page, key):
    await page.wait_for_load_state()
    await page.wait_for_timeout(PACE_MS)
    await page.keyboard.press(key)
    await expect(page.locator(f"[aria-keyshortcuts={key.upper()}]")).to_be_checked()


async def rule(page, key):
    await choose(page, key)
    await page.wait_for_timeout(PACE_MS)
    await page.keyboard.press("Enter")


async def trials(served):
    counts = (await served.tester.read(E))["tests"][0]["trials"]
    return counts["match"], counts["non_match"]


async def test_an_operator_rules_by_keyboard_and_imports_the_rest(finished, visit):
    served = await finished(mated(min_trials=4))
    first, second, *rest = (case["ticket"] for case in await served.operator.read(f"{E}/queue"))
    page = await visit(served, "operator", "/")
    await is_accessible(page)
    await page.get_by_role("link", name="e", exact=True).click()
    for name in "Acquired", "Reference":
        await expect(page.get_by_alt_text(name)).to_have_js_property("naturalWidth", 32)
    await is_accessible(page)
    for key, ruled in ("r", first), ("t", second):
        await rule(page, key)
        await expect(page.locator("#done")).to_have_text(f"Your ruling on {ruled} is recorded.")
    table = file("\n".join(["ticket,ruling", *(f"{ticket},accept" for ticket in rest)]))
    await amend(page, "Import", "Import", "Still waiting: 0", reason=None, base64=table)
    assert await trials(served) == (2, 2)


async def test_two_operators_open_one_queue_and_both_accept(finished, visit):
    served = await finished(mated(min_trials=2))
    pages = [await visit(served, role, "/review/e") for role in ("operator", "colleague")]
    tickets = [await ticket(page) for page in pages]
    assert tickets[0] != tickets[1]
    for page, own in zip(pages, tickets, strict=True):
        await rule(page, "a")
        await expect(page.locator("#done")).to_contain_text(own)
    assert await trials(served) == (2, 0)


@pytest.mark.parametrize("other", ["colleague", "operator"])
async def test_a_case_that_was_left_goes_to_another_and_is_ruled_once(finished, visit, other):
    served = await finished(mated())
    one = await visit(served, "operator", "/review/e")
    another = await visit(served, other, "/review/e")
    await expect(another.get_by_text("No other case is free")).to_be_visible()
    tab = await one.context.new_page()
    await tab.goto("/review/e")
    await tab.keyboard.press("l")
    await expect(tab.get_by_text("No other case is free")).to_be_visible()
    await tab.get_by_role("link", name="Look again").click()
    await expect(tab.locator("#case")).to_be_visible()
    await tab.wait_for_load_state()
    await tab.get_by_role("button", name="Stop reviewing").click()
    await expect(tab).to_have_url(re.compile("/review$"))
    await another.get_by_role("link", name="Look again").click()
    await expect(another.locator("#case")).to_be_visible()
    await rule(another, "a")
    await expect(another.locator("#done")).to_contain_text("is recorded")

    await rule(one, "a")
    await expect(one.locator("#case").get_by_role("alert")).to_contain_text("already ruled")
    await expect(one.get_by_role("link", name="Next case")).to_be_focused()
    await one.keyboard.press("Enter")
    await expect(one.get_by_text("No case waits")).to_be_visible()
    await expect(one.locator("#done")).to_be_hidden()


async def test_a_case_that_was_withdrawn_meanwhile_is_refused_and_stays_blind(finished, visit):
    served = await finished(attack(controls=0))
    page = await visit(served, "operator", "/review/e")
    (attempt,) = await served.tester.attempts(role="trial")
    await served.evaluator.do(f"{E}/attempts/{attempt['seq']}/withdraw", reason="a torn cast")
    await rule(page, "r")
    await expect(page.locator("#case").get_by_role("alert")).to_have_text(
        "That case has been taken out of the queue, so it needs no ruling."
    )


async def test_a_scanned_badge_or_a_held_key_rules_nothing(finished, visit):
    served = await finished(mated(min_trials=2))
    page = await visit(served, "operator", "/review/e")
    first, browser = await ticket(page), await page.context.new_cdp_session(page)

    async def scan(badge):
        """At 10 ms a key by the keys' own times, however slow this machine is."""
        await page.wait_for_timeout(PACE_MS)
        began = time()
        for number, key in enumerate([*badge, "Enter"]):
            event = {"key": key, "timestamp": began + number / 100}
            await browser.send("Input.dispatchKeyEvent", {"type": "keyDown", **event})
            await browser.send("Input.dispatchKeyEvent", {"type": "keyUp", **event})

    await scan("A")
    await scan("A102")
    await scan("102R")
    await choose(page, "a")
    await scan("102")
    await choose(page, "r")
    assert (await ticket(page), await trials(served)) == (first, (0, 0))

    await page.wait_for_timeout(PACE_MS)
    await page.keyboard.down("Enter")
    await expect(page.locator("#done")).to_contain_text(first)
    await choose(page, "a")
    await page.wait_for_timeout(PACE_MS)
    await page.keyboard.down("Enter")  # it is still down, so this is a repeat
    await choose(page, "t")
    assert await trials(served) == (0, 1)


async def test_each_modality_is_shown_in_its_own_way(finished, visit, monkeypatch, tmp_path):
    samples = bundle([video(tmp_path), sound(), Sample(b"\xff\xa0", "image/x-wsq")])
    monkeypatch.setattr(photographs.Photographs, "take", staticmethod(lambda _: samples))
    page = await visit(await finished(mated()), "operator", "/review/e")
    await expect(page.locator("video")).to_have_js_property("videoWidth", 64)
    await expect(page.locator("audio")).to_have_js_property("duration", 0.1)
    await expect(page.get_by_text("This sample cannot be shown here")).to_have_count(1)
    await is_accessible(page)


async def test_an_operator_cannot_tell_an_attack_from_a_bona_fide_case(finished):
    served = await finished(mated(), attack(controls=0))
    cases = [case["ticket"] for case in await served.operator.read(f"{E}/queue")]
    one, other = [
        (await get(served, "operator", f"/review/e?find={ticket}")).text.replace(ticket, "")
        for ticket in cases
    ]
    assert "Acquired" in one
    assert one == other
    for path in await paths(served):
        page = await get(served, "operator", path)
        assert not re.search(r"Ada|mated|INCONCLUSIVE|Lock|TRIAL|\d:\d\d", page.text), path
        assert not re.search("data-(follow|poll)", page.text), path
