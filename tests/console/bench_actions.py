"""What is done at a bench screen, for its tests."""

import asyncio

from tests.console.browser_actions import armed, prompt
from tests.support.lab import mated

E = "/evaluations/e"
BENCH = f"{E}/bench"


async def at_the_first_trial(serve, visit, crew="id\nAda", **keys):
    served = await serve()
    await served.tester.begin(mated(**{"min_trials": 9} | keys), bench="manual", crew=crew)
    await served.tester.key("", "y", "")
    page = await visit(served, "tester", BENCH)
    await prompt(page)
    return served, page


async def outcomes(served):
    return [each["outcome"] for each in await served.tester.attempts(role="trial")]


async def who_did_what(served):
    """The log after the first sitting began."""
    return [(entry["by"], entry["kind"]) for entry in await served.tester.read(f"{E}/log")][2:]


async def scan(page, badge):
    """Types it as a scanner does, 10 ms a key. No key waits for the browser to take the last."""
    await armed(page)
    browser, sent = await page.context.new_cdp_session(page), []
    for key in [*badge, "Enter"]:
        event = {"key": key, "code": f"Key{key.upper()}", "text": "\r" if key == "Enter" else key}
        for kind in ("keyDown", "keyUp"):
            sending = browser.send("Input.dispatchKeyEvent", event | {"type": kind})
            sent.append(asyncio.create_task(sending))
        await asyncio.sleep(0.01)
    await asyncio.gather(*sent)
    await armed(page)
