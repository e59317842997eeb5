"""What a person does with a page."""

import re

from axe_playwright_python.async_playwright import Axe
from playwright.async_api import expect

PHONE = {"width": 360, "height": 740}
OFF_THE_SCREEN = """() => [...document.querySelectorAll("body *:not(svg *)")]
    .filter((each) => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth + 1)
    .map((each) => each.outerHTML.slice(0, 100)).slice(0, 3)"""


async def armed(page):
    """Waits until a key counts, and the screen shows the sitting whose buttons it is for."""
    connected = 'body[data-armed] #question:not(:text-is("Connecting…"))'
    await page.wait_for_selector(connected, state="attached")


async def prompt(page, other_than=""):
    """The id of the prompt on the bench screen, once it takes an answer."""
    shown = f'[data-armed] [data-prompt]:not([data-prompt=""], [data-prompt="{other_than}"])'
    return await (await page.wait_for_selector(shown)).get_attribute("data-prompt")


async def answer(page, *keys):
    """Each key answers one prompt."""
    for key in keys:
        await prompt(page)
        async with page.expect_response("**/answer") as answered:
            await page.keyboard.press(key)
        assert (await answered.value).ok


async def press(page, *keys):
    """On the bench screen, at a person's pace."""
    for key in keys:
        await armed(page)
        await page.keyboard.press(key)


async def has_focus(target):
    return await target.evaluate("element => element === document.activeElement")


async def tab_to(page, target):
    await expect(target).to_be_visible()
    await page.wait_for_load_state()
    for _ in range(60):
        if await has_focus(target):
            return
        await page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {target}")


async def open_tab(page, name):
    await page.get_by_role("navigation", name="Evaluation").get_by_text(name).click()
    await expect(page).to_have_title(re.compile(name))
    await is_accessible(page)


async def amend(page, opener, submit, done, **fields):
    """Fills in a dialog. A field is given by its name."""
    await page.wait_for_load_state()
    await page.get_by_role("button", name=opener).first.click()
    dialog = page.locator("dialog[open]")
    for name, value in ({"reason": "it was needed"} | fields).items():
        field = dialog.locator(f'[name="{name}"]')
        if isinstance(value, dict):
            await field.set_input_files(value)
        elif name in ("place", "order.nesting", "cause"):
            await field.select_option(label=value)
        elif value is not None:
            await field.fill(value)
    await dialog.get_by_role("button", name=submit).click()
    await expect(page.get_by_role("status").filter(has_text=done)).to_be_visible()


async def create(page, profile, fields):
    """Fills in New evaluation for the scripted bench, and presses Create."""
    for name, value in fields.items():
        await page.locator(f"[name='{name}']").fill(value)
    await page.locator("[name='profile.base64']").set_input_files(file(profile))
    await page.locator("[name=level]").select_option("basic")
    await page.locator("[name=bench]").select_option("scripted")
    await page.get_by_role("button", name="Create").click()


def file(content):
    data = content.encode() if isinstance(content, str) else content
    return {"name": "upload", "mimeType": "application/octet-stream", "buffer": data}


async def is_accessible(page):
    """By axe-core, and at a phone's width, where nothing may lie off the screen."""
    await expect(page.locator(".waiting, #quote[aria-busy]")).to_have_count(0)
    found = (await Axe().run(page)).response["violations"]
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    assert not serious, (page.url, [(v["id"], v["nodes"][0]["html"]) for v in serious])
    size = page.viewport_size
    await page.set_viewport_size(PHONE)
    assert await page.evaluate(OFF_THE_SCREEN) == [], page.url
    await page.set_viewport_size(size)
