"""A liveness product at the bench screen, in a real browser."""

import re

import pytest
from playwright.async_api import expect

from tests.console.bench_actions import BENCH, outcomes
from tests.console.browser_actions import answer, is_accessible, press, prompt
from tests.support.lab import attack
from tests.support.liveness import bona_fide, spoofs

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_result_and_its_score_are_keyed_in_on_a_phone(serve, visit):
    bench = {"adapter": "manual", "mode": "detects", "asks_score": True, "threshold": 0.5}
    served = await serve({"pad": bench})
    attacks = spoofs(controls=1, interleave={"test": "live", "attacks": 1, "bona_fide": 1})
    await served.tester.begin(bona_fide(), attacks, bench="pad")
    page = await visit(served, "tester", BENCH)
    await page.set_viewport_size({"width": 360, "height": 640})
    await answer(page, "Space")
    await answer(page, "b")
    for typed, asked in ("0,8x", "Type the TOE's score"), ("0,87", "is no number"):
        await expect(page.locator("#question")).to_contain_text(asked)
        await page.keyboard.type(f"{typed}\n", delay=80)
    await expect(page.locator("#last-word")).to_have_text("Taken for bona fide")
    await expect(page.locator("#last-of")).to_contain_text("bona fide TRIAL 1")
    await answer(page, "Space")
    await answer(page, "a")
    await expect(page.locator("#measure input")).to_be_focused()
    await is_accessible(page)
    assert not re.search("(?i)enrol|match|reference", await page.inner_text("body"))

    await served.tester.do("/evaluations/e/pause")
    await served.tester.ended()
    made = await served.tester.attempts()
    assert [(a["outcome"], a["score"]) for a in made] == [("MATCH", 0.87), ("NON_MATCH", None)]


async def test_no_page_of_a_liveness_job_speaks_of_matching(serve, visit):
    served = await serve({"pad": {"adapter": "manual", "mode": "detects"}})
    await served.tester.begin(bona_fide(), spoofs(), bench="pad")
    await served.tester.key("", "b", "", "a")
    await served.tester.ended()
    page = await visit(served, "evaluator", "/evaluations/e")
    for tab in "", "/attempts", "/crew", "/report", "/plan":
        await page.goto(f"/evaluations/e{tab}")
        if tab == "/plan":
            await expect(page.locator(".totals")).to_be_visible()
        text = await page.text_content("body")  # with what is folded away
        assert not re.findall(r".*(?:(?i:enrol|not tested)|MATCH\b|FTE|FAR|FRR).*", text), tab


async def test_one_pedal_does_not_stand_for_both_kinds_of_reject(serve, visit):
    served = await serve({"full": {"adapter": "manual", "flags_attacks": True}})
    await served.tester.begin(attack(controls=0, min_trials=2), bench="full")
    await served.tester.key("", "y", "")
    page = await visit(served, "tester", BENCH)
    await page.evaluate("localStorage.pedals = JSON.stringify({no: 'F8'})")
    await page.reload()
    await prompt(page)
    await press(page, "F8")
    await expect(page.locator("#notice")).to_contain_text("two kinds of reject")
    assert await outcomes(served) == []
