"""Exploring a species and logging work, in a real browser."""

import pytest
from playwright.async_api import expect

from tests.console.bench_actions import BENCH, E
from tests.console.browser_actions import armed, is_accessible
from tests.support.lab import attack

pytestmark = pytest.mark.asyncio(loop_scope="module")

PRINTS = attack(controls=0, max_hours=1, settings=[{"id": "print"}])


async def test_work_is_logged_passes_the_limit_and_is_taken_back(serve, visit):
    served = await serve(words="non_match " * 3)
    await served.tester.begin(PRINTS)
    await served.tester.ended()
    page = await visit(served, "evaluator", f"{E}/exploration")

    await page.get_by_role("button", name="Explore a species").click()
    form = page.locator("#explore")
    await form.locator("select").select_option(label="print")
    for name, value in {"subject": "Zed", "note": "<b>tilted</b>", "presentations": "2"}.items():
        await form.locator(f"[name={name}]").fill(value)
    await form.get_by_role("button", name="Explore").click()
    await expect(form).to_contain_text("obody in the crew is 'Zed'")
    await form.locator("[name=subject]").fill("Ada")
    await form.get_by_role("button", name="Explore").click()
    await expect(page.locator("#clocks")).to_contain_text("0 successes in 2 presentations")
    await expect(page.locator("#stints")).to_contain_text("<b>tilted</b>")

    await served.tester.ended()
    await page.reload()
    await page.get_by_role("button", name="Log work").click()
    form = page.locator("#log-work")
    await form.locator("[name=species]").select_option(label="print")
    figures = {"minutes": "75", "subject": "Ada", "presentations": "4", "successes": "1"}
    for name, value in (figures | {"reason": "by hand"}).items():
        await form.locator(f"[name={name}]").fill(value)
    async with page.expect_navigation():
        await form.get_by_role("button", name="Log it").click()
    await expect(page.locator("#frame")).to_contain_text("The time limit was exceeded for print")
    await expect(page.locator("#frame [data-verdict]")).to_contain_text("FAIL")
    await expect(page.get_by_role("button", name="Explore a species")).to_have_count(0)
    await is_accessible(page)
    aim = {"species": "print", "subject": "Ada", "note": "again", "presentations": 1}
    assert "limit of 1 h" in await served.tester.refusal(f"{E}/explore", 409, **aim)
    seen = await served.viewer.read(f"{E}/exploration")
    assert {(each["subject"][:2], each["note"]) for each in seen} == {("s-", None)}
    listed = await page.request.get(f"{E}/attempts?test=attack&setting=print&rate=iapar")
    assert "1 success with no ATTEMPT" in await listed.text()

    await page.get_by_role("button", name="Take back").click()
    await page.locator("#take-back [name=reason]").fill("another evaluation's")
    await page.get_by_role("button", name="Take it back").click()
    await expect(page.locator("#frame")).to_contain_text("A success that was set aside")
    assert (await page.request.get(f"{E}/points")).ok


async def test_the_bench_screen_explores_and_shows_the_clock(serve, visit):
    served = await serve()
    await served.tester.begin(PRINTS, bench="manual")
    await served.tester.key("", "y")
    page = await visit(served, "tester", BENCH)
    await expect(page.locator("#time")).to_contain_text("of 1 h on print")

    await armed(page)
    await page.keyboard.press("o")
    await page.locator("#explore select").select_option(label="print")
    await page.get_by_label("What you try").fill("dim light")
    await page.locator("#explore").get_by_role("button", name="Explore").click()
    await expect(page.locator("#count")).to_contain_text("Exploration 1")
    await served.tester.key("", "m")
    await served.tester.do(f"{E}/work", species="print", minutes=30, reason="printed more")
    await expect(page.locator("#count")).to_contain_text("Exploration 2")
    await expect(page.locator("#time")).to_contain_text("30 min of 1 h")

    await served.tester.do(f"{E}/start")
    await expect(page.locator("#count")).to_contain_text("TRIAL 1 of 1")
    assert (await served.tester.read(E))["verdict"] == "FAIL"
