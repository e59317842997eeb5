"""Takes amendments and pauses from other processes, between ATTEMPTs, and rulings at any time."""

import asyncio
from collections.abc import Coroutine
from time import monotonic
from typing import Any, TypeVar

from msgspec.structs import replace

from biorig.errors import NotAllowed
from biorig.method.authority import admit
from biorig.method.events import Paused
from biorig.method.fold.amendments import RULINGS
from biorig.method.outdated import refuse_if_outdated
from biorig.runner.control import Control
from biorig.runner.recorder import Recorder, now
from biorig.store.journal.inbox import Inbox

T = TypeVar("T")

LOOK_EVERY_S = 0.2


class InboxReader:
    def __init__(self, recorder: Recorder, control: Control, attended: bool) -> None:
        self._recorder = recorder
        self._control = control
        self._attended = attended
        self._inbox = Inbox(recorder.journal)
        self._inbox.clear()
        self._next_look = 0.0

    async def ruling_meanwhile(self, work: Coroutine[Any, Any, T]) -> T:
        """Awaits work that may wait for a person, and takes rulings meanwhile."""
        if not self._attended:
            return await work
        task = asyncio.create_task(work)
        try:
            while not (await asyncio.wait([task], timeout=LOOK_EVERY_S))[0]:
                await self.serve(only_rulings=True)
            return task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def let_changes_in(self) -> bool:
        """Does nothing else for as long as changes wait for their turn. Returns whether any did."""
        control = self._control
        if not control.do_changes_wait():
            return False
        await self._recorder.commit()
        while control.do_changes_wait() and not control.stopping.is_set():
            await self.serve()
            await asyncio.sleep(LOOK_EVERY_S / 10)
        return True

    async def serve(self, only_rulings: bool = False) -> None:
        """Writes the amendments that were posted, or refuses them, and answers each."""
        if monotonic() < self._next_look:
            return
        recorder = self._recorder
        # What is passed over now is taken as soon as the work ends.
        self._next_look = 0.0 if only_rulings else monotonic() + LOOK_EVERY_S * recorder.slack
        for message, requests, notes, seen in self._inbox.waiting():
            if only_rulings and not all(isinstance(request, RULINGS) for request in requests):
                continue
            answer = None
            recorder.notebook.waiting |= notes
            for done, request in enumerate(requests):
                try:
                    if isinstance(request, Paused):
                        self._pause(request)
                    else:
                        refuse_if_outdated(recorder.evaluation, request.by, seen, request)
                        recorder.note(replace(request, at=now()), admit)
                except NotAllowed as refusal:
                    others = f"; the {done} before it were taken" if done else ""
                    answer = type(refusal)(f"{refusal}{others}")
                    break
            self._inbox.answer(message, answer)
            await recorder.commit()

    def _pause(self, request: Paused) -> None:
        by, reason = request.by, request.reason
        assert by
        if isinstance(reason, str):
            self._control.halt(f"{reason} ({by.name})", by)
        else:
            note = self._recorder.notebook.waiting[reason.note].text if reason.note else None
            self._control.pause(note, by=by, cause=reason.cause)
