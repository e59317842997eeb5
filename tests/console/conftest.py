import shutil
from contextlib import AsyncExitStack

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from biorig.api.app import create_app
from biorig.console.app import mount
from tests.api.served import Served

PATIENCE_MS = 90_000
# These take the place of Playwright's own list. The first five cost 0.6 s of CPU for each window.
FEATURES_OFF = (
    "InitialWebUI,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,WebUIOmniboxAimPopup,"
    "WebUIOmniboxPopup,AimEnabled,AvoidUnnecessaryBeforeUnloadCheckSync,HttpsUpgrades,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,Translate"
)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    f"--disable-features={FEATURES_OFF}",
]

expect.set_options(timeout=PATIENCE_MS)


@pytest_asyncio.fixture(loop_scope="module")
async def serve(lab, monkeypatch):
    """Serves the lab's store with the console, in this process, on a real port."""

    def with_console(served_lab):
        mount(app := create_app(served_lab))
        return app

    monkeypatch.setattr("tests.api.served.create_app", with_console)
    served = Served(lab)
    yield served.start
    await served.stop()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def chromium():
    if not (path := shutil.which("chromium")):
        yield None
        return
    async with async_playwright() as playwright:
        yield (launched := await playwright.chromium.launch(executable_path=path, args=QUIET))
        await launched.close()


@pytest.fixture
def browser(chromium, lacking):
    return chromium or lacking("chromium")


@pytest_asyncio.fixture(loop_scope="module")
async def visit(browser, serve):
    """Opens a page as a role. A script's error, or a refusal by the CSP, fails the test."""
    faults = []

    def on_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    async with AsyncExitStack() as stack:

        async def open_page(served, role, path, with_rates=False):
            context = await browser.new_context(base_url=served.url)
            stack.push_async_callback(context.close)
            context.set_default_timeout(PATIENCE_MS)
            context.on("weberror", lambda error: faults.append(error.error))
            context.on("console", on_message)
            if not with_rates:  # they start a worker process, which takes seconds
                await context.route("**/rates/headline*", lambda route: route.abort())
            if role:
                token = getattr(served, role).token
                await context.request.post("/api/v1/session", data={"token": token})
            await (page := await context.new_page()).goto(path)
            return page

        yield open_page
    assert not faults
