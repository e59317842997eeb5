"""Takes amendments and pauses from other processes, between ATTEMPTs."""

from time import monotonic

from msgspec.structs import replace

from harness.errors import NotAllowed
from harness.method.authority import admit
from harness.method.events import Paused
from harness.runner.control import Control
from harness.runner.recorder import Recorder, now
from harness.store.inbox import Inbox

LOOK_EVERY_S = 0.2


class Desk:
    def __init__(self, recorder: Recorder, control: Control) -> None:
        self._recorder = recorder
        self._control = control
        self._inbox = Inbox(recorder.journal)
        self._inbox.clear()
        self._next_look = 0.0

    async def serve(self) -> None:
        if monotonic() < self._next_look:
            return
        recorder = self._recorder
        self._next_look = monotonic() + LOOK_EVERY_S * recorder.slack
        for letter, requests in self._inbox.waiting():
            answer = ""
            for done, request in enumerate(requests):
                try:
                    if isinstance(request, Paused):
                        self._control.pause(f"{request.reason} ({request.by.name})", request.by)
                    else:
                        recorder.note(replace(request, at=now()), admit)
                except NotAllowed as refusal:
                    answer = f"{refusal}" + (f"; the {done} before it were taken" if done else "")
                    break
            self._inbox.answer(letter, answer)
            await recorder.commit()
