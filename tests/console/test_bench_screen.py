"""The bench screen, in a real browser."""

import asyncio

import pytest
import tomli_w
from playwright.async_api import expect

from tests.console.bench_actions import BENCH, at_the_first_trial, outcomes
from tests.console.browser_actions import (
    answer,
    file,
    has_focus,
    is_accessible,
    press,
    prompt,
    tab_to,
)
from tests.support.lab import attack, mated

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_manual_evaluation_goes_from_sign_in_to_verdict_by_keyboard(serve, visit):
    served = await serve()
    page = await visit(served, None, "/")
    keys = page.keyboard
    await expect(page.get_by_label("Token")).to_be_focused()
    await keys.type(served.tester.token + "\n")
    await tab_to(page, page.get_by_role("link", name="New evaluation"))
    await keys.press("Enter")

    await expect(page.get_by_label("Evaluation id")).to_be_focused()
    await keys.type("2027/014")
    await keys.press("Tab")
    await keys.type("Door lock")
    dim = {"id": "dim", "instructions": "Dim it.", "conditions": [{"name": "lux", "at_most": 50}]}
    tests = [mated(settings=[dim], min_trials=2), attack(controls=0)]
    profile = tomli_w.dumps({"name": "Short", "modality": "fingerprint", "test": tests})
    async with page.expect_file_chooser() as chooser:
        await tab_to(page, page.get_by_label("Or a profile's TOML file"))
        await keys.press("Space")
    await (await chooser.value).set_files(file(profile))
    for name, typed in ("level", "basic"), ("crew.text", "id\nAda\nBen"), ("bench", "manual"):
        await tab_to(page, page.locator(f'[name="{name}"]'))
        await keys.type(typed)
    await tab_to(page, page.get_by_role("button", name="Check"))
    await keys.press("Enter")
    await expect(page.get_by_role("status")).to_contain_text("Not tested: false accepts")
    await keys.press("Tab")
    await keys.press("Enter")
    await tab_to(page, page.get_by_role("link", name="Open the bench screen"))
    await keys.press("Enter")

    await expect(page.get_by_role("button", name="Space Start")).to_be_visible()
    await press(page, "Space")
    await expect(page.get_by_label("Ben", exact=True)).to_be_visible()
    await tab_to(page, page.get_by_label("Find a person"))
    await keys.type("be\n", delay=80)
    await is_accessible(page)
    await tab_to(page, page.get_by_role("button", name="Start with Ben"))
    await press(page, "Enter")
    await expect(page.locator("dialog[open]")).to_have_count(0)
    await expect(page.locator("#task")).to_have_text("Ben enrols their own fingerprint")
    await answer(page, "Space", "y")
    await prompt(page)
    await keys.type("20")
    await answer(page, "Enter", "Space", "m")
    await expect(page.locator("#count")).to_have_text("TRIAL 2 of 2, ATTEMPT 1 of 3")
    await expect(page.locator("#instructions")).to_have_text("Dim it.")
    await expect(page.locator("#last.good b")).to_have_text("MATCH")
    await is_accessible(page)
    await answer(page, "e")
    await expect(page.locator("#count")).to_have_text("TRIAL 2 of 2, ATTEMPT 2 of 3")
    await answer(page, "m", "Space", "n")
    await expect(page.locator("#last.good")).to_contain_text("resisted")
    await answer(page, "y")  # the enrolment is deleted

    verdict = page.locator("#idle [data-verdict]")
    await expect(verdict).to_have_text("PASS Not tested: false accepts")
    await press(page, "Space")
    await expect(page.locator(".test .pill.good")).to_have_text(["PASS", "Resisted"])
    made = await served.tester.attempts("2027%2F014", role="trial")
    assert [each["outcome"] for each in made] == ["MATCH", "ERROR", "MATCH", "NON_MATCH"]
    log = await served.tester.read("/evaluations/2027%2F014/log")
    assert "lux = 20" in log[2]["what"]


# What pedals send. A number is a wait in ms, and `next` one for the next prompt.
FAULTY_PRESSES = {
    "held": "down next 400 repeat 30 repeat up",
    "held, and repeating without saying so": "down next 400 down up",
    "repeating as whole presses, or bouncing as it is released": "down next 400 up down up down up",
    "bouncing as it is pressed": "down up down up down next up",
}

# In the page, so that a busy machine cannot turn a bounce into a second press.
PLAY = """async (steps) => {
  const shown = () => document.getElementById("ask").dataset.prompt, first = shown();
  const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
  for (const step of steps.split(" ")) {
    if (step === "next") while (!shown() || shown() === first) await sleep(5);
    else if (+step) await sleep(+step);
    else document.activeElement.dispatchEvent(new KeyboardEvent(
      step === "up" ? "keyup" : "keydown",
      { key: "m", code: "KeyM", repeat: step === "repeat", bubbles: true }));
  }
}"""


async def test_a_key_that_is_held_or_bounces_answers_one_prompt(serve, visit):
    served, page = await at_the_first_trial(serve, visit)
    for count, (fault, steps) in enumerate(FAULTY_PRESSES.items(), 1):
        await page.evaluate(PLAY, steps)
        await prompt(page)
        assert await outcomes(served) == ["MATCH"] * count, fault

    await page.keyboard.down("n")
    await expect(page.locator("#last b")).to_have_text("NON_MATCH")
    await page.reload()  # the new page never saw it go down
    await prompt(page)
    await page.keyboard.down("n")
    await page.keyboard.up("n")
    await prompt(page)
    await page.get_by_role("button", name="no decision").dblclick()
    await expect(page.locator("#count")).to_have_text("TRIAL 6 of 9, ATTEMPT 2 of 3")
    await prompt(page)
    assert (await outcomes(served))[4:] == ["NON_MATCH", "ERROR"]


async def test_two_tabs_a_reload_and_a_dropped_connection_answer_a_prompt_once(serve, visit):
    served, page = await at_the_first_trial(serve, visit)
    await (other := await page.context.new_page()).goto(BENCH)
    first = await prompt(other)
    assert await prompt(page) == first

    both_sent = asyncio.Barrier(2)

    async def together(route):
        await both_sent.wait()
        await route.continue_()

    statuses = []
    page.context.on("response", lambda r: r.url.endswith("/answer") and statuses.append(r.status))
    await page.context.route("**/answer", together)
    await asyncio.gather(page.keyboard.press("m"), other.keyboard.press("m"))
    while len(statuses) < 2:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    assert sorted(statuses) == [200, 409]
    second = await prompt(page, first)
    assert await prompt(other, first) == second
    await page.context.unroute("**/answer")
    await other.close()

    await page.reload()
    assert await prompt(page) == second
    assert await outcomes(served) == ["MATCH"]

    await page.route("**/answer", lambda route: route.abort())
    await page.keyboard.press("n")
    await expect(page.locator("#notice")).to_contain_text("did not arrive")
    assert await prompt(page) == second

    async def lose_the_reply(route):
        await route.fetch()
        await route.abort()

    await page.route("**/answer", lose_the_reply)
    await page.keyboard.press("n")
    await expect(page.locator("#notice")).to_contain_text("That prompt is over")
    third = await prompt(page, second)
    assert await outcomes(served) == ["MATCH", "NON_MATCH"]

    await page.route("**/api/**", lambda route: route.abort())
    for connection in list(served.connections):
        if connection.scope and connection.scope["path"].endswith("/events"):
            connection.transport.abort()
    await expect(page.locator("#question")).to_have_text("Connecting…")
    await expect(page.locator("#offline")).to_be_visible()
    await page.wait_for_selector("body[data-armed]")
    await page.keyboard.press("m")  # which is neither sent nor kept for later
    await page.unroute("**/api/**")
    assert await prompt(page) == third
    await expect(page.locator("#offline")).to_be_hidden()
    assert await outcomes(served) == ["MATCH", "NON_MATCH"]


async def test_pedals_are_learnt_and_two_of_them_reach_the_rest(serve, visit):
    served, page = await at_the_first_trial(serve, visit)
    await press(page, "l")
    for job, pedal in {"ready": "e", "yes": "e", "next": "PageDown", "press": "F9"}.items():
        await page.locator(f"[data-job={job}]").click()
        await press(page, pedal)
    await page.reload()
    await answer(page, "e")  # no longer "no decision"
    assert await outcomes(served) == ["MATCH"]

    async def tread_to(name):
        await prompt(page)
        while not await has_focus(page.get_by_role("button", name=name)):
            await press(page, "PageDown")
        await press(page, "F9")

    await tread_to("Withdraw the last")
    await expect(page.locator("dialog[open] .about")).to_have_text("MATCH: Ada, TRIAL 1, ATTEMPT 1")
    await tread_to("The wrong person")
    await expect(page.locator("dialog[open]")).to_have_count(0)
    await answer(page, "e")  # the ATTEMPT that was open
    await expect(page.locator("#question")).to_have_text("Ready?")
    await answer(page, "e")
    await expect(page.locator("#count")).to_have_text("TRIAL 1 of 9, ATTEMPT 1 of 3")
    withdrawn, *_ = await served.tester.attempts(role="trial")
    assert withdrawn["reason"] == "withdrawn by tester (tester): the wrong person presented"


async def test_anothers_sitting_must_be_taken_over(serve, visit):
    served, page = await at_the_first_trial(serve, visit)
    await served.evaluator.do("/evaluations/e/start")
    await expect(page.locator("#question")).to_have_text("This is evaluator's sitting")
    await page.reload()  # who is here arrives later than that, and a start before it is outdated
    await press(page, "t", "Enter")
    await expect(page.locator("dialog[open]")).to_have_count(0)
    await prompt(page)
    assert (await served.tester.read("/evaluations/e/sitting"))["tester"] == "tester"
    await press(page, "p")
    await expect(page.locator("#idle")).to_contain_text("Paused")


async def test_long_instructions_stay_text_and_leave_the_prompt_on_the_screen(serve, visit):
    told = "<b>Press</b> & hold, gently. " * 20
    settings = [{"id": "k", "instructions": told}]
    _, page = await at_the_first_trial(serve, visit, "id\n<i>A</i>", settings=settings)
    await expect(page.locator("#instructions")).to_have_text(told)
    await expect(page.locator("#subject")).to_have_text("<i>A</i>")
    await expect(page.locator("#tools")).to_be_in_viewport(ratio=1)
