"""Open points, and the way from a verdict to its cause, in a real browser."""

import re

import pytest
from playwright.async_api import expect

from tests.console.browser_actions import amend, is_accessible, tab_to
from tests.runner.test_unasked_accepts import toe  # noqa: F401 (a fixture)
from tests.support.lab import attack, mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"
DATE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC")
RAW_ID = re.compile(r"(top_up|void_attack|unasked_accept|doubtful_trials|failure_to_enrol):")


async def ended(serve, words, *tests, **keys):
    served = await serve(words=words)
    await served.tester.begin(*tests, **keys)
    await served.tester.ended()
    return served


async def resumed(served):
    await served.tester.do(f"{E}/start")
    return await served.tester.ended()


async def opened(page, opener):
    await page.wait_for_load_state()
    await page.get_by_role("button", name=opener).first.click()
    return page.locator("dialog[open]")


def causes(page):
    return page.get_by_role("list", name="Causes of the verdict")


async def test_upholding_an_unasked_accept_does_what_its_dialog_says(serve, visit, toe):  # noqa: F811
    toe(False, False, True)
    test = attack(min_trials=2, max_test_matches=2)
    served = await ended(serve, "match non_match non_match match", test)
    page = await visit(served, "evaluator", f"{E}/points")
    await is_accessible(page)
    await tab_to(page, page.get_by_role("button", name="No, uphold"))
    await page.keyboard.press("Enter")
    dialog = page.locator("dialog[open]")
    await expect(dialog).to_contain_text("its TRIAL becomes a success")
    await expect(dialog).to_contain_text("TEST attack would stay Resisted.")
    await expect(dialog).to_contain_text("The product would become PASS")
    await is_accessible(page)
    await dialog.get_by_label("Reason").fill("the bolt moved")
    await page.keyboard.press("Enter")

    await expect(page.locator("#done")).to_have_text(
        re.compile(r"is upheld. TEST attack is still Resisted. The product is now PASS")
    )
    await expect(page.locator(".verdict .pill")).to_have_text("PASS")
    await expect(page.locator("#points").get_by_role("button")).to_have_count(0)
    assert (await served.tester.read(E))["tests"][0]["successes"] == 1
    await page.get_by_role("link", name="the ATTEMPT,").click()
    first, _ = await served.tester.attempts(role="trial")
    await page.wait_for_url(f"**/attempts/{first['seq']}")


async def test_a_ruling_is_refused_once_it_would_lead_to_another_verdict(serve, visit):
    test = attack(min_trials=3, max_test_matches=2, controls=0)
    served = await ended(serve, "fault non_match fault non_match non_match", test)
    mine, theirs = [await visit(served, role, f"{E}/points") for role in ("evaluator", "admin")]
    dialog = await opened(mine, "No, uphold")
    await expect(dialog).to_contain_text("The product would stay INCONCLUSIVE")
    await dialog.get_by_label("Reason").fill("it may have got in")

    await causes(theirs).get_by_role("link").nth(1).click()
    await expect(theirs.get_by_role("article")).to_have_count(1)
    await amend(theirs, "No, uphold", "Uphold", "The product is still INCONCLUSIVE")
    await dialog.get_by_role("button", name="Uphold").click()
    await expect(dialog.get_by_role("alert")).to_contain_text("admin upheld the point on the VOID")
    await expect(dialog).to_contain_text("TEST attack would become Vulnerable")
    await expect(dialog).to_contain_text("The product would become FAIL")
    assert len((await served.tester.read(E))["ruled_points"]) == 1
    await dialog.get_by_role("button", name="Uphold").click()
    await expect(mine.locator("#done")).to_contain_text("The product is now FAIL")


async def test_each_point_has_its_date_and_leads_to_its_top_up(serve, visit):
    served = await ended(serve, "error error error match", mated(max_attempts=1))
    for _ in range(3):
        await served.evaluator.do(f"{E}/top-up", test="mated", reason="it was short")
        await resumed(served)
    log = await served.tester.read(f"{E}/log")
    top_ups = [each["seq"] for each in log if each["kind"] == "topped_up"]

    page = await visit(served, "viewer", f"{E}/points")
    rows = await page.get_by_role("article").all_inner_texts()
    assert len(set(rows)) == 3
    assert all(DATE.search(row) and "waits for an evaluator" in row for row in rows)
    await expect(page.locator("#points").get_by_role("button")).to_have_count(0)
    links = await page.get_by_role("link", name="the top-up").all()
    assert [await link.get_attribute("href") for link in links] == [
        f"{E}/changes?event={seq}" for seq in top_ups
    ]
    await links[1].click()
    await expect(page.locator("main")).to_contain_text(re.compile("topped up mated", re.I))
    asked = {"point": f"top_up:{top_ups[0]}", "upheld": "true"}
    assert (await page.request.get(f"{E}/points/forecast", params=asked)).status == 403

    page = await visit(served, "evaluator", f"{E}/points")
    await amend(page, "No, uphold", "Uphold", "The product is now FAIL")
    await expect(page.locator(".summary")).to_contain_text(f"the top-up of event {top_ups[0]}")
    await causes(page).get_by_role("link", name="A top-up").click()
    await expect(page.get_by_role("article")).to_contain_text("Upheld by evaluator")
    for path in ("", "/points", "/changes"):
        await page.goto(E + path)
        assert not RAW_ID.search(await page.locator("main").inner_text())


async def test_each_doubtful_trial_leads_to_its_attempt(serve, visit):
    test = mated(min_trials=12, max_test_non_matches=1)
    served = await ended(serve, "fault match " * 12, test)
    voids = await served.tester.attempts(outcome="VOID")
    page = await visit(served, "tester", E)
    await causes(page).get_by_role("link", name="Doubtful TRIALs").click()
    lines = page.get_by_label("Doubtful TRIALs").get_by_role("listitem")
    await expect(lines).to_have_count(12)
    for line, void in zip(await lines.all(), voids, strict=True):
        await expect(line).to_contain_text(f"SUBJECT Ada, TRIAL {void['trial']}:")
        await expect(line).to_contain_text(DATE)
        link = line.get_by_role("link", name="the ATTEMPT")
        await expect(link).to_have_attribute("href", f"{E}/attempts/{void['seq']}")
    await is_accessible(page)

    await page.get_by_role("link", name="All points").click()
    await expect(page.get_by_role("link", name="See all 12")).to_be_visible()
    await page.goto(f"{E}/points?point=doubtful_trials:mated:0")
    await expect(page.get_by_text("no longer raised")).to_be_visible()


async def test_a_fail_leads_to_each_test_that_decided_it(serve, visit):
    tests = mated(id="fine"), mated(max_test_non_matches=1), attack(controls=0)
    page = await visit(await ended(serve, "match non_match match", *tests), "viewer", f"{E}/points")
    await expect(causes(page).get_by_role("listitem")).to_have_text(
        [
            "In TEST mated, MAX_TEST_NON_MATCHES = 1 is reached, with 1 TRIAL against the TOE.",
            "In TEST attack, MAX_TEST_MATCHES = 1 is reached, with 1 attack that worked.",
        ]
    )
    await causes(page).get_by_role("link", name="attack").click()
    await expect(page.locator(":target")).to_contain_text("Vulnerable")


async def after_an_fte(serve):
    """Ada cannot enrol. Ben and Cai match, and the bench waits for the last TRIAL."""
    test = mated(min_subjects=2, min_trials=2, criteria=[{"metric": "gfrr", "at_most": 0.5}])
    served = await serve()
    await served.tester.begin(test, bench="manual", profile={"max_enrolment_attempts": 1})
    await served.tester.key("", "n")
    while len(await served.tester.attempts(role="trial")) < 3:
        choices = (await served.tester.prompt())["choices"]
        await served.tester.key(next((key for key in "my" if key in choices), ""))
    return served


async def test_a_point_is_ruled_on_while_the_bench_waits(serve, visit):
    served = await after_an_fte(serve)
    asked = await served.tester.prompt()
    page = await visit(served, "evaluator", f"{E}/points")
    await expect(await opened(page, "Yes, accept")).to_contain_text("TRIALs are still due")
    await page.keyboard.press("Escape")
    await amend(page, "No, uphold", "Uphold", "the failure to enrol of Ada")
    assert await served.tester.prompt() == asked
    await expect(page.locator(".summary")).to_contain_text("the failure to enrol of Ada")
    page = await visit(served, "viewer", f"{E}/points")
    await expect(page.get_by_role("article")).to_contain_text("Upheld")
    assert "Ada" not in await page.content()


async def test_gfrr_stands_beside_counts_that_give_it(serve, visit):
    served = await after_an_fte(serve)
    page = await visit(served, "viewer", E)
    await expect(page.locator("#tests")).to_contain_text("33.33% (FRR 0 of 3, FTE 1 of 3)")
    await page.goto(f"{E}/rates")
    row = page.get_by_role("row", name="GFRR").last
    await expect(row).to_contain_text(re.compile(r"33.3%.*FRR 0 of 3.*FTE 1 of 3", re.S))


async def test_the_bar_is_full_after_a_withdrawn_consent_and_a_top_up(serve, visit, lab):
    served = await ended(serve, "match", mated(min_subjects=2, min_trials=3))  # its script ends
    await served.tester.do(f"{E}/withdraw-consent", person="Ada", reason="she asked")
    lab.say("match " * 9)
    await resumed(served)
    await served.evaluator.do(f"{E}/top-up", test="mated", reason="it was short")
    assert (await resumed(served))["state"] == "finished"

    page = await visit(served, "viewer", E)
    await expect(page.locator(".summary")).to_contain_text("6 of 6 TRIALs, with 2 left out")
    assert await page.locator(".summary progress").evaluate("bar => bar.position") == 1
