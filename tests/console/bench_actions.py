"""What is done at a bench screen, for its tests."""

import asyncio
from time import time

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


async def scan(page, badge, end="Enter"):
    """Types it as a scanner does. The keys carry times 10 ms apart, which no load can stretch."""
    await armed(page)
    browser, began, events = await page.context.new_cdp_session(page), time(), []
    for number, key in enumerate([*badge, end]):
        event = {"key": key, "timestamp": began + number / 100}
        text = {"Enter": "\r", "Tab": ""}.get(key, key)
        events += [event | {"type": "keyDown", "text": text}, event | {"type": "keyUp"}]
    await asyncio.gather(*(browser.send("Input.dispatchKeyEvent", each) for each in events))
    await armed(page)
