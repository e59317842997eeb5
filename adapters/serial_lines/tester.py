"""What the tester is asked, where the TOE has no command or prints no line."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from harness.ports import Adapter, BenchFault, Undecided

_FAULT = "the bench failed, or the wrong thing was presented (VOID)"


async def enrol(adapter: Adapter[Any], label: str | None) -> Undecided | None:
    choices = {"y": "it enrolled", "n": "it could not enrol (ERROR)", "f": _FAULT}
    naming = f" as {label}" if label else ""
    match await _ask(adapter, f"Enrol them on the TOE{naming}. Did it work?", choices):
        case "y":
            return None
        case "n":
            return Undecided("the TOE could not enrol")
    raise BenchFault("reported by the tester")


async def remove(adapter: Adapter[Any], label: str | None) -> bool:
    choices = {"y": "it is deleted", "n": "it was not there"}
    question = f"Delete the enrolment {label or 'that was made last'} from the TOE."
    return await _ask(adapter, question, choices) == "y"


async def unless_first(adapter: Adapter[Any], listening: Coroutine[Any, Any, None]) -> str | None:
    """For a TOE that is silent when it rejects: the kind of result that the tester saw.

    None if the TOE printed a result first.
    """
    choices = {
        "n": "rejected (NON_MATCH)",
        "e": "no decision (ERROR)",
        "f": f"it accepted, yet this question is still here; or {_FAULT}",
    }
    heard = asyncio.create_task(listening)
    asked = asyncio.create_task(
        _ask(adapter, "If the TOE did not accept, what did it show?", choices)
    )
    try:
        await asyncio.wait([heard, asked], return_when=asyncio.FIRST_COMPLETED)
    finally:
        heard.cancel()
        asked.cancel()
        await asyncio.gather(heard, asked, return_exceptions=True)
    if not heard.cancelled():
        return heard.result()
    if asked.result() == "f":
        raise BenchFault("reported by the tester")
    return "reject" if asked.result() == "n" else "error"


async def _ask(adapter: Adapter[Any], question: str, choices: dict[str, str]) -> str:
    """A slow tester must not pass for a healthy TOE that gave no decision."""
    adapter.waits_for_tester = True
    try:
        return await adapter.presenter.ask(question, choices)
    finally:
        adapter.waits_for_tester = False
