"""The plan of a job, before Start: by the API and on each page that shows it."""

import pytest
from playwright.async_api import expect

from tests.api.served import BENCHES, documents
from tests.console.browser_actions import is_accessible
from tests.lab.test_quotes import timed
from tests.support.lab import mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

STRICT = mated(min_subjects=3, min_trials=2, max_test_non_matches=1)


def total(page, name):
    return page.locator(".totals > div").filter(has_text=name).locator("dd")


async def test_by_the_api(serve):
    served, sent = await serve(BENCHES | {"unlocks": {"adapter": "manual"}}), documents(STRICT)
    alone = await served.tester.do("/quotes", profile=sent["profile"])
    await served.tester.do("/evaluations", **sent)
    known = {"level_guessed": False, "bench_guessed": False, "holding_one": None}
    assert await served.tester.do("/evaluations/e/quote") == alone | known
    assert (alone["attempts"], alone["enrolments"], alone["pass_chance"]) == (6, 3, 1)
    on_a_bench = await served.tester.do("/quotes", profile="fingerprint-example", bench="unlocks")
    assert on_a_bench["enrolments"] > on_a_bench["trials"] / 2
    huge = documents(mated(min_subjects=10_000_000))["profile"]
    assert "a plan takes up to" in await served.tester.refusal("/quotes", 422, profile=huge)
    await served.operator.refusal("/evaluations/e/quote", 403)


async def test_from_a_new_evaluation_to_its_start(serve, visit, lab):
    await timed(lab)
    served = await serve()
    page = await visit(served, "tester", "/new?profile=fingerprint-example")
    await page.get_by_role("button", name="Work it out").click()
    await expect(total(page, "ATTEMPTs")).to_have_text("253")

    await served.tester.do("/evaluations", **documents(STRICT, id="next"))
    for path in ("/evaluations/next/bench", "/evaluations/next"):
        await page.goto(path)
        await expect(page.locator("#before-start")).to_contain_text("6 ATTEMPTs for 6 TRIALs")
    await page.get_by_role("link", name="See the plan").click()
    await expect(total(page, "Chance")).to_have_text("100.0%")
    await page.get_by_label("True FRR, in %").fill("0.5")
    await expect(page.locator(".totals")).to_have_count(0)
    await page.keyboard.press("Enter")
    await expect(page.locator("#quote .answer")).to_contain_text("a product with FRR 0.5%")
    await page.get_by_label("True FTA, in %").fill("50")
    await page.keyboard.press("Enter")
    await expect(page.locator("label:has([name='true.frr']) + .fault")).to_contain_text("12.5%")
    await page.get_by_label("True FTA, in %").fill("")
    await page.get_by_label("True FRR, in %").fill("10")
    await page.get_by_text("Times for each step").click()
    await page.get_by_label("Take times from").select_option("e")
    await page.get_by_role("button", name="Work it out").click()
    await expect(total(page, "Chance")).to_contain_text("53.")
    await expect(page.get_by_role("row", name="Bona fide ATTEMPT")).to_contain_text("measured in e")
    await is_accessible(page)

    await page.goto("/evaluations/next")
    await expect(page.locator("#before-start")).to_contain_text("Before you start")
    await page.get_by_role("button", name="Start").click()
    await expect(page.locator("#before-start")).to_be_hidden()
