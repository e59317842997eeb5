"""For a TOE that prints nothing when it rejects, the tester says what it showed."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from biorig.plugin import Presenter
from biorig_adapters import tester


async def unless_first(
    presenter: Presenter[Any], listening: Coroutine[Any, Any, None]
) -> str | None:
    """Asks the tester what a TOE that rejects in silence showed. None if it prints first."""
    choices = {
        "n": "rejected (NON_MATCH)",
        "e": "no decision (ERROR)",
        "f": f"it accepted, yet this question is still here; or {tester.FAULT}",
    }
    heard = asyncio.create_task(listening)
    asked = asyncio.create_task(
        tester.ask(presenter, "If the TOE did not accept, what did it show?", choices)
    )
    try:
        await asyncio.wait([heard, asked], return_when=asyncio.FIRST_COMPLETED)
    finally:
        heard.cancel()
        asked.cancel()
        await asyncio.gather(heard, asked, return_exceptions=True)
    if not heard.cancelled():
        return heard.result()
    return "reject" if asked.result() == "n" else "error"
