"""Two people and one bench: what a colleague does while a question is open."""

import pytest
from playwright.async_api import expect

from tests.api.served import documents
from tests.console.bench_actions import BENCH, E, at_the_first_trial, outcomes, who_did_what
from tests.console.browser_actions import amend, answer, is_accessible, press, prompt
from tests.support.lab import attack, mated

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def at_an_attack(serve, visit):
    served = await serve()
    await served.tester.begin(attack(controls=0, min_subjects=2, min_trials=2), bench="manual")
    await served.tester.key("", "y", "")
    page = await visit(served, "tester", BENCH)
    await prompt(page)
    return served, page, await visit(served, "evaluator", BENCH)


async def test_a_colleagues_skip_waits_for_the_attack_and_both_are_told(serve, visit):
    served, page, other = await at_an_attack(serve, visit)
    asked = await prompt(page)
    await expect(other.locator("#question")).to_have_text("This is tester's sitting")
    await press(other, "k")
    await other.get_by_label("For whom").fill("Ben")
    await other.locator("#skip [name=reason]").fill("he is ill")
    await other.locator("#skip").get_by_role("button", name="Skip").click()
    await expect(other.locator("#news")).to_have_text(
        "Your skip waits until this ATTEMPT has ended."
    )
    await expect(page.locator("#news")).to_contain_text("evaluator's skip waits")
    await other.close()  # and it is not lost

    assert await prompt(page) == asked
    await answer(page, "n")
    await expect(page.locator("#news")).to_contain_text("evaluator skipped the rest of every TEST")
    assert await outcomes(served) == ["NON_MATCH"]
    assert await who_did_what(served) == [("evaluator", "skipped")]
    assert (await served.tester.read(E))["open_points"] == []


async def test_a_dialog_on_another_page_says_that_its_change_waits(serve, visit):
    served, page, other = await at_an_attack(serve, visit)
    await other.goto(f"{E}/crew?find=Ben")
    told = "This waits for the ATTEMPT that tester has open"  # the page behind says it otherwise
    await amend(other, "Withdraw consent", "Withdraw", told)
    await expect(other.locator("dialog[open] .answer")).to_contain_text(told)
    await answer(page, "n")
    await expect(other.locator("#done")).to_be_visible()
    await expect(page.locator("#news")).to_contain_text("evaluator recorded the consent of Ben")
    assert await outcomes(served) == ["NON_MATCH"]


async def test_a_take_over_and_a_pause_warn_before_they_void_an_attack(serve, visit):
    served, page, other = await at_an_attack(serve, visit)
    await expect(other.locator("#question")).to_have_text("This is tester's sitting")
    await press(other, "t")
    await expect(other.locator("#who-warning")).to_contain_text("Taking over makes it VOID")
    await other.keyboard.press("Escape")

    await press(page, "p")
    await expect(page.locator("#pause")).to_contain_text("Pausing now makes it VOID")
    await is_accessible(page)
    await press(page, "1")
    await expect(page.locator("#news")).to_contain_text("Your pause waits")
    await answer(page, "n")
    await expect(other.locator("#news")).to_have_text("tester paused")
    assert await outcomes(served) == ["NON_MATCH"]


async def test_a_start_is_refused_if_the_sitting_or_its_attempt_is_new(serve, visit):
    served = await serve()
    await served.tester.do("/evaluations", **documents(mated(), bench="manual"))
    other = await visit(served, "evaluator", BENCH)
    await expect(other.locator("#idle")).to_be_visible()
    await press(other, "h")
    await expect(other.locator("#who")).to_be_visible()
    await served.tester.do(f"{E}/start", present=["Ben"])
    await press(other, "Enter")
    refusal = other.locator("#who .answer")
    await expect(refusal).to_contain_text("tester began a sitting")
    await expect(other.locator("#begin")).to_have_text("Start with Ben")

    await served.tester.key("")
    await served.tester.prompt()
    await press(other, "Enter")
    await expect(refusal).to_contain_text("An ATTEMPT has begun since you looked")
    await expect(other.locator("#who-warning")).to_contain_text("Taking over makes it VOID")
    assert await who_did_what(served) == []
    await press(other, "Enter")
    await prompt(other)
    assert await who_did_what(served) == [("evaluator", "paused"), ("evaluator", "started")]


async def test_w_in_mid_block_voids_nothing_else_and_asks_for_nothing_again(serve, visit):
    served = await serve()
    settings = [{"id": "dark", "conditions": [{"name": "lux", "at_most": 10}]}]
    new = documents(mated(min_trials=3, settings=settings), bench="manual")
    await served.tester.do("/evaluations", **new)
    await served.tester.do(f"{E}/start", practice=1)
    await served.tester.key("", "y", "", "m", "5", "", "m")
    page = await visit(served, "tester", BENCH)
    await prompt(page)
    await press(page, "w")
    await expect(page.locator("#withdraw-waits")).to_be_visible()
    await press(page, "1")
    await expect(page.locator("#news")).to_contain_text("Your withdrawal of an ATTEMPT waits")
    await expect(page.locator("dialog[open]")).to_have_count(0)
    await answer(page, "n")

    await expect(page.locator("#news")).to_contain_text("tester withdrew the MATCH")
    await expect(page.locator("#count")).to_have_text("TRIAL 1 of 3, ATTEMPT 1 of 3")
    await expect(page.locator("#question")).to_have_text("Ready?")
    assert await outcomes(served) == ["VOID", "NON_MATCH"]
    assert await who_did_what(served) == [("tester", "measured"), ("tester", "withdrawn")]


async def test_a_withdrawal_that_the_next_result_rules_out_is_told(serve, visit):
    served, page = await at_the_first_trial(serve, visit, max_test_non_matches=1)
    await answer(page, "m")
    await expect(page.locator("#withdraw-tool")).to_be_enabled()
    await prompt(page)
    await press(page, "w", "1")
    await expect(page.locator("dialog[open]")).to_have_count(0)
    await expect(page.locator("#news")).to_contain_text("waits")
    await answer(page, "n")
    await expect(page.locator("#notice")).to_contain_text("waited, and was not made")
    assert await outcomes(served) == ["MATCH", "NON_MATCH"]


async def test_an_attack_that_a_take_over_voids_is_laid_to_whoever_took_over(serve, visit):
    served, _, other = await at_an_attack(serve, visit)
    await press(other, "t")
    await expect(other.locator("#who-warning")).to_contain_text("Taking over makes it VOID")
    await press(other, "Enter")
    await prompt(other)
    points = (await served.tester.read(E))["open_points"]
    (point,) = (each for each in points if each["kind"] == "void_attack")
    assert [act["name"] for act in point["acts"]] == ["evaluator"]
