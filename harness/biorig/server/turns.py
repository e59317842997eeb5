"""Taking turns at a bench: work that waits for an ATTEMPT, and refusing what has gone stale."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from biorig.errors import BiorigError, Outdated, without_hints
from biorig.server.benches.feed import Waiting
from biorig.server.benches.queue import Benches

T = TypeVar("T")

_IN_HAND = "-in-hand"


@dataclass(frozen=True)
class Turn(Generic[T]):
    """Work that has been queued. It is done even if nobody stays for its result."""

    task: asyncio.Task[T]
    waits_for_caller: bool  # they are the tester whose answer would end the ATTEMPT


def between_attempts(
    benches: Benches,
    id_: str,
    waiting: Waiting,
    work: Callable[[], Awaitable[T]],
    cuts_in: Callable[[], bool] = lambda: False,
) -> Turn[T]:
    """Does the work once no ATTEMPT is in hand, however long that takes. None begins meanwhile."""
    feed = benches.feeds[id_]

    def is_its_turn() -> bool:
        sitting = benches.sittings.get(id_)
        return not (sitting and (sitting.in_hand or sitting.is_sealing)) or cuts_in()

    async def take_turn() -> T:
        try:
            if waits_for_a_person:
                await benches.record_waiting(id_)
            await feed.signal.until(is_its_turn)
            return await work()
        except BiorigError as refusal:
            if must_wait:
                why = "".join(without_hints(refusal.args))
                feed.refusals[waiting.by] = f"your {waiting.what} waited, and was not made: {why}"
            raise
        finally:
            feed.waiting.remove(waiting)
            feed.changed()
            if waits_for_a_person:
                await benches.record_waiting(id_)

    must_wait = not is_its_turn()
    waits_for_a_person = must_wait and _would_void(benches, id_)
    feed.refusals.pop(waiting.by, None)
    feed.waiting.append(waiting)
    feed.changed()
    task = benches.see_through(take_turn())
    task.add_done_callback(_log_a_fault)
    return Turn(task, waits_for_a_person and benches.sittings[id_].booking.by.name == waiting.by)


def _log_a_fault(task: asyncio.Task[T]) -> None:
    error = None if task.cancelled() else task.exception()
    if error and not isinstance(error, BiorigError):
        logging.getLogger("biorig").error("a change failed", exc_info=error)


def mark_of(benches: Benches, id_: str) -> str:
    """Returns a text that stands for how its sitting is now, for `refuse_if_changed`."""
    return benches.feeds[id_].mark + _IN_HAND * _would_void(benches, id_)


def refuse_if_changed(benches: Benches, id_: str, seen: str | None, stops_it: bool) -> None:
    """Raises Outdated if somebody has started or paused it since that mark was seen.

    With `stops_it`, also if a tester has an ATTEMPT in hand, and had none then.
    """
    feed = benches.feeds[id_]
    if seen is None:
        return
    if feed.marked_for and seen.removesuffix(_IN_HAND) != feed.mark:
        raise Outdated(f"the sitting has changed since you looked: {feed.marked_for}")
    if stops_it and _would_void(benches, id_) and not seen.endswith(_IN_HAND):
        raise Outdated("an ATTEMPT has begun since you looked, and this would make it VOID")


def _would_void(benches: Benches, id_: str) -> bool:
    sitting = benches.sittings.get(id_)
    return bool(sitting and sitting.is_at_stake)
