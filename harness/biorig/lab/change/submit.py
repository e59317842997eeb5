"""Changes as values, and the three things that can be done with one: check, post and write."""

import asyncio
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from time import monotonic
from typing import Generic, TypeVar, cast

from biorig.errors import ChangeTimedOut, NotAllowed, Outdated
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.news import telling_the_news
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.authority import admit
from biorig.method.events import Amendment as AmendmentEvent
from biorig.method.events import Paused
from biorig.method.outdated import refuse_if_outdated
from biorig.runner.arguments import Typed
from biorig.store import key_files
from biorig.store.journal.inbox import Inbox, Request
from biorig.store.journal.notes import Note

T = TypeVar("T")

POLL_S = 0.05


class Change(Typed, ABC, Generic[T]):
    """A change to an evaluation that has begun. `T` is what making it returns."""

    @abstractmethod
    def stage(self, loaded: Loaded, why: Why) -> T:
        """Applies it in memory, with the recorder. Raises if it is refused, and writes nothing."""

    def write(self, loaded: Loaded, why: Why) -> T:
        """Applies it, and puts it on disk. The caller holds the evaluation's claim."""
        result = self.stage(loaded, why)
        loaded.recorder.commit_blocking()
        return result


class Amendment(Change[T]):
    """A change that is only events, and so can be posted to a sitting that is running."""

    @abstractmethod
    def draft(self, loaded: Loaded, why: Why) -> tuple[Sequence[Request], T]:
        """Returns its events and its result, and leaves the state as it is."""

    def stage(self, loaded: Loaded, why: Why) -> T:
        recorder = loaded.recorder
        events, result = self.draft(loaded, why)
        for event in events:
            if isinstance(event, Paused):
                raise NotRunning(f"{loaded.journal.id!r} is not running")
            refuse_if_outdated(loaded.evaluation, event.by, why.seen, event)
            recorder.note(event, admit)
        return result


class NotRunning(NotAllowed):
    """No sitting took the amendment, so nothing was written."""


async def submit(
    stored: StoredEvaluation, change: Change[T], why: Why, patience_s: float = math.inf
) -> T:
    """Makes a change: through the sitting that is running, or else by itself."""
    if isinstance(change, Amendment):
        while await asyncio.to_thread(stored.is_claimed):
            with suppress(NotRunning):
                return await post(stored, cast(Amendment[T], change), why, patience_s)
    return await asyncio.to_thread(write, stored, change, why)


def check(stored: StoredEvaluation, change: Change[T], why: Why) -> T:
    """Tries a change on a copy of the state, in which any ATTEMPT under way is VOID."""
    with telling_the_news(stored, why):
        return change.stage(stored.copy(), why)


def rehearse(stored: StoredEvaluation, change: Change[T], why: Why) -> list[AmendmentEvent]:
    """Tries a change as `check` does, and returns the amendments that it would record."""
    loaded = stored.copy()
    before = len(amendments := loaded.evaluation.acts.amendments)
    with telling_the_news(stored, why):
        change.stage(loaded, why)
    return [amendment for _, amendment in amendments[before:]]


def write(stored: StoredEvaluation, change: Change[T], why: Why) -> T:
    """Takes the evaluation's claim, and writes a change. Raises CannotWork during a sitting."""
    with telling_the_news(stored, why), stored.editing() as loaded:
        return change.write(loaded, why)


async def post(
    stored: StoredEvaluation, amendment: Amendment[T], why: Why, patience_s: float = math.inf
) -> T:
    """Hands an amendment to the running sitting, which writes it when its ATTEMPT has ended.

    It never takes the claim. Raises NotRunning if the sitting ends first.
    """

    def draft() -> tuple[Sequence[Request], Mapping[str, Note], T]:
        with telling_the_news(stored, why), stored.loaded() as loaded:
            events, result = amendment.draft(loaded, why)
            for event in events:
                if not isinstance(event, Paused):
                    refuse_if_outdated(loaded.evaluation, event.by, why.seen, event)
            return events, loaded.notebook.waiting, result

    events, notes, result = await asyncio.to_thread(draft)
    inbox = Inbox(stored.new_journal())
    number = await asyncio.to_thread(inbox.post, events, notes, why.seen)
    deadline = monotonic() + patience_s
    try:
        while not await asyncio.to_thread(_was_written, stored, inbox, number):
            if monotonic() > deadline:
                raise ChangeTimedOut(
                    "the current ATTEMPT did not end in time; "
                    "try again, unless the log has the change"
                )
            await asyncio.sleep(POLL_S)
    except Outdated:
        await asyncio.to_thread(draft)  # which raises it again, with what has changed
        raise
    finally:
        await asyncio.to_thread(inbox.remove, number)
    if people := key_files.withdrawals(events):  # the sitting may be on another computer
        await asyncio.to_thread(key_files.tell_of_withdrawals, stored.store, people)
    return result


def _was_written(stored: StoredEvaluation, inbox: Inbox, number: int) -> bool:
    """Whether the sitting has written it as yet. Raises the sitting's refusal, or NotRunning."""
    is_running = stored.is_claimed()  # asked first, so that a last answer is not missed
    try:
        if inbox.was_taken(number):
            return True
    except LookupError:  # a new sitting has cleared the inbox
        is_running = False
    if not is_running:
        raise NotRunning(f"{stored.id!r} is not running")
    return False
