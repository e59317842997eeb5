"""How a plug-in says that it cannot go on. The message names the cause and the cure."""

import logging
from asyncio import CancelledError, Future, Task, create_task
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from biorig.errors import BiorigError, CannotWork

T = TypeVar("T")


class BenchFault(CannotWork):
    """The bench failed, not the TOE. The ATTEMPT is VOID, and the device is opened again."""


class Pause(CannotWork):
    """Trying again is of no use until a person has acted, so the run pauses."""


class PausedByTester(Pause):
    """The tester asked for the pause. Any other is recorded as the program's."""


class ReferenceLost(Pause):
    """The TOE was wiped, or another unit is plugged in."""

    def __init__(self) -> None:
        super().__init__("the TOE does not hold a reference that this evaluation enrolled")


@contextmanager
def blamed(who: str = "a plug-in") -> Iterator[None]:
    """Turns whatever a plug-in raises into a BenchFault, also `sys.exit` and a library's panic."""
    try:
        yield
    except (BiorigError, CancelledError, GeneratorExit, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise BenchFault(f"{who} raised {logged(error)}") from error


@contextmanager
def as_bench_fault(*errors: type[Exception]) -> Iterator[None]:
    """Turns a driver's errors into a BenchFault with their text, which must be fit to journal."""
    try:
        yield
    except errors as error:
        raise BenchFault(str(error)) from error


def contained(work: Coroutine[Any, Any, T]) -> Task[T]:
    """Starts a plug-in's call as a task. In a bare one, `sys.exit` would end the event loop."""

    async def run() -> T:
        with blamed():
            return await work

    task = create_task(run())
    task.add_done_callback(lambda _: work.close())  # in case it was cancelled before it began
    return task


def abandon(task: Future[Any]) -> None:
    """Cancels work that nobody will await, and keeps asyncio from warning of how it ends."""
    task.cancel()
    task.add_done_callback(lambda late: late.cancelled() or late.exception())


def logged(error: BaseException) -> str:
    """Logs an error, and returns its type's name. Its text may hold a crew id or a secret."""
    logging.getLogger("biorig").warning("%s: %s", type(error).__name__, error)
    return type(error).__name__


def yes_or_no(what: str, answer: object) -> bool:
    """Returns a plug-in's True or False. Python would take "false" or an error code for yes."""
    if answer not in (True, False):
        raise BenchFault(f"a plug-in gave {type(answer).__name__} for {what}; give True or False")
    return bool(answer)
