"""What the tester is asked, where a TOE cannot be worked or read from here."""

from collections.abc import Mapping
from typing import Any

from harness.ports import Adapter, BenchFault, Undecided

FAULT = "the bench failed, or the wrong thing was presented (VOID)"


async def ask(adapter: Adapter[Any], question: str, choices: Mapping[str, str]) -> str:
    """A slow tester must not pass for a healthy TOE that gave no decision."""
    adapter.waits_for_tester = True
    try:
        answer = await adapter.presenter.ask(question, choices)
    finally:
        adapter.waits_for_tester = False
    if answer == "f":
        raise BenchFault("reported by the tester")
    return answer


async def enrol(adapter: Adapter[Any], how: str) -> Undecided | None:
    choices = {"y": "it enrolled", "n": "it could not enrol (ERROR)", "f": FAULT}
    answer = await ask(adapter, f"{how} Did it work?", choices)
    return None if answer == "y" else Undecided("the TOE could not enrol")


async def remove(adapter: Adapter[Any], how: str) -> bool:
    return await ask(adapter, how, {"y": "it is deleted", "n": "it was not there"}) == "y"
