"""Signing in, and the page Tokens."""

import pytest
from playwright.async_api import expect

from biorig.plugin import BenchFault
from biorig.server.auth import first_link
from biorig_adapters.scripted import ScriptedAdapter
from tests.console.browser_actions import is_accessible, tab_to
from tests.console.page_text import get

pytestmark = pytest.mark.asyncio(loop_scope="module")


def row(page, name):
    return page.get_by_role("group", name="Tokens").get_by_role("row").filter(has_text=name)


async def by_keyboard(page, target):
    await tab_to(page, target)
    await page.keyboard.press("Enter")


async def act(page, holder, opener, role=None):
    await by_keyboard(page, row(page, holder).get_by_role("button", name=opener))
    dialog = page.locator("dialog[open]")
    if role:
        await dialog.get_by_label("Role").select_option(role)
    await by_keyboard(page, dialog.get_by_role("button").first)


async def new_token(page, name, role):
    await by_keyboard(page, page.get_by_role("button", name="New token"))
    await page.locator("dialog[open]").get_by_label("Role").select_option(role)
    await page.get_by_label("Holder").fill(name)
    await page.keyboard.press("Enter")
    secret = await page.locator("dialog[open] code").first.text_content()
    await is_accessible(page)
    async with page.expect_event("load"):
        await page.keyboard.press("Enter")  # which closes it, and makes no second
    return secret


async def sign_in(page, token):
    await expect(page.get_by_label("Token", exact=True)).to_be_focused()
    await page.wait_for_load_state()
    await page.get_by_label("Token", exact=True).fill(token)
    await page.keyboard.press("Enter")


async def test_the_only_admin_renews_their_token_and_stays_signed_in(serve, visit):
    served = await serve()
    page = await visit(served, "admin", "/tokens")
    await expect(row(page, "This browser")).to_contain_text("The last admin token")
    await expect(row(page, "This browser").get_by_role("button")).to_have_count(0)
    await is_accessible(page)

    renewed = served.client(await new_token(page, "admin", "admin"))
    await expect(row(page, "admin")).to_have_count(2)
    await act(page, "This browser", "Revoke")
    await expect(page.locator("#done")).to_contain_text("You are still signed in")
    await expect(row(page, "This browser")).to_contain_text("The last admin token")
    assert (await served.admin.get("/session")).status_code == 401
    assert await renewed.read("/session") == {"name": "admin", "role": "admin"}


async def test_the_first_admin_has_a_way_back(serve, visit, lab):
    served = await serve()
    lab.sql("DELETE FROM tokens")
    page = await visit(served, None, first_link(served.server.store))
    token = await page.locator("code").first.text_content()
    await is_accessible(page)
    await page.get_by_role("link", name="go to the lab").click()
    await page.wait_for_url(f"{served.url}/")
    await by_keyboard(page, page.get_by_role("button", name="Sign out"))
    await expect(page.locator("h1")).to_have_text("Have you got your token?")
    await is_accessible(page)
    await by_keyboard(page, page.get_by_role("button", name="Make me a new token"))
    another = await page.locator("code").first.text_content()
    await by_keyboard(page, page.get_by_role("button", name="I have it"))

    await sign_in(page, "mistyped")
    await expect(page.get_by_role("alert")).to_contain_text("That token is mistyped")
    await is_accessible(page)
    await sign_in(page, another)
    await expect(page.locator(".user")).to_have_text("admin")
    lab.sql("UPDATE sessions SET expires = expires - 13 * 3600")
    await page.goto("/tokens")
    await sign_in(page, token)
    await expect(row(page, "admin")).to_have_count(2)
    await by_keyboard(page, page.get_by_role("button", name="Sign out"))  # they typed it this time
    await expect(page.get_by_label("Token", exact=True)).to_be_focused()


async def test_any_holder_gets_another_role_and_is_revoked(serve, visit):
    served = await serve()
    page = await visit(served, "admin", "/tokens")
    guest = served.client(await new_token(page, "..", "viewer"))
    await act(page, "..", "Change role", "tester")
    await expect(page.locator("#done")).to_have_text("The role is changed.")
    assert await guest.read("/session") == {"name": "..", "role": "tester"}
    await act(page, "..", "Revoke")
    await expect(page.locator("#done")).to_have_text("Revoked.")
    assert (await guest.get("/session")).status_code == 401
    await is_accessible(page)


async def test_two_admins_are_told_what_the_other_has_done(serve, visit):
    served = await serve()
    link = (await served.admin.do("/tokens", name="Bo", role="admin"))["link"]
    first, second = await visit(served, "admin", "/tokens"), await visit(served, None, link)
    await second.goto("/tokens")
    await act(second, "viewer", "Change role", "evaluator")
    await expect(second.locator("#done")).to_be_visible()
    await act(first, "viewer", "Revoke")
    await expect(first.get_by_role("alert")).to_contain_text("role of 'viewer' to evaluator")
    await first.keyboard.press("Escape")
    await expect(row(first, "viewer")).to_contain_text("evaluator")

    await act(second, "This browser", "Change role", "tester")
    await expect(second.locator(".user")).to_have_text("Bo (tester)")
    await act(first, "This browser", "Revoke")
    await expect(first.get_by_role("alert")).to_contain_text("That would leave no admin")


async def test_a_colleagues_link_asks_first_and_is_not_used_up(serve, visit):
    served = await serve()
    links = [(await served.admin.do("/tokens", name=n, role="viewer"))["link"] for n in "AB"]
    page = await visit(served, "tester", links[0])
    await expect(page.get_by_role("heading")).to_have_text("Sign in as A?")
    await is_accessible(page)
    await by_keyboard(page, page.get_by_role("link", name="Stay as tester"))
    await expect(page.get_by_role("heading", level=1)).not_to_have_text("Sign in as A?")
    await expect(page.locator(".user")).to_have_text("tester")
    await expect((await visit(served, None, links[0])).locator(".user")).to_have_text("A (viewer)")

    await page.goto(links[0])
    await expect(page.get_by_role("main")).to_contain_text("You are still tester")
    late = await visit(served, None, links[0])
    await expect(late.get_by_role("main")).to_contain_text("sign in with your token")
    await page.goto(links[1])
    await by_keyboard(page, page.get_by_role("button", name="Become B"))
    await expect(page.locator(".user")).to_have_text("B (viewer)")


async def test_signing_in_leads_back_only_to_a_page_of_ours(serve):
    served = await serve()
    for asked in "//a.invalid", "/%5Ca.invalid", "/%09/a.invalid", "javascript:1":
        assert 'data-then="/"' in (await get(served, None, f"/sign-in?next={asked}")).text
    sent_to = (await get(served, None, "/evaluations/a%2Fb/grid?test=t")).headers["location"]
    assert 'data-then="/evaluations/a%2Fb/grid?test=t"' in (await get(served, None, sent_to)).text


async def test_a_viewer_is_shown_no_path_of_the_servers(serve, visit, lab, monkeypatch, caplog):
    async def verify(self, request):
        raise BenchFault(f"cannot read {lab.folder / 'sensor' / 'calibration.bin'}")

    monkeypatch.setattr(ScriptedAdapter, "verify", verify)
    served = await serve()
    await served.tester.begin()
    await served.tester.ended()
    page = await visit(served, "viewer", "/evaluations/e")
    await expect(page.locator("#frame")).to_contain_text("cannot read sensor/calibration.bin")
    for path in ("/log", "/attempts", "/events?follow=false", "/report/report.json"):
        told = await (await page.request.get(f"/api/v1/evaluations/e{path}")).text()
        assert ("calibration.bin" in told, str(lab.folder) in told) == (True, False), path
    assert str(lab.folder) in caplog.text
