"""What the tester is asked, where a TOE cannot be worked or read from here."""

from collections.abc import Mapping
from typing import Any

from biorig.plugin import BenchFault, Presenter, Undecided

FAULT = "the bench failed, or the wrong thing was presented (VOID)"


async def ask(
    presenter: Presenter[Any], question: str, choices: Mapping[str, str], timed: bool = False
) -> str:
    """Returns the tester's answer, or raises BenchFault if they report a fault.

    A slow tester must not pass for a healthy TOE that gave no decision, so no time runs. `timed` is
    for an adapter whose time-outs are meant for the tester.
    """
    answer = await (presenter.ask if timed else presenter.ask_untimed)(question, choices)
    if answer == "f":
        raise BenchFault("reported by the tester")
    return answer


async def enrol(presenter: Presenter[Any], question: str, timed: bool = False) -> Undecided | None:
    """Asks whether an enrolment worked, and returns the ERROR if it did not."""
    choices = {"y": "it enrolled", "n": "it could not enrol (ERROR)", "f": FAULT}
    answer = await ask(presenter, question, choices, timed)
    return None if answer == "y" else Undecided("the TOE could not enrol")


async def remove(presenter: Presenter[Any], question: str, timed: bool = False) -> bool:
    """Asks for a deletion, and returns whether the reference was there."""
    choices = {"y": "it is deleted", "n": "it was not there"}
    whose = f" It is {presenter.owner}'s." if presenter.owner else ""
    return await ask(presenter, question + whose, choices, timed) == "y"
