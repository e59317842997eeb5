"""Removes our references from the TOE, and gives up those that it has lost."""

from biorig.errors import BiorigError
from biorig.method import events
from biorig.plugin import Pause, ReferenceLost
from biorig.runner.bench.bench import Bench
from biorig.runner.bench.recovery import Recovery
from biorig.runner.inbox import InboxReader
from biorig.runner.recorder import Recorder, now
from biorig.runner.steps.attachments import Attachments


class Remover:
    def __init__(
        self,
        recorder: Recorder,
        bench: Bench,
        attachments: Attachments,
        inbox: InboxReader,
        recovery: Recovery,
        forget_lost: bool,
    ) -> None:
        self._evaluation = evaluation = recorder.evaluation
        self._recorder = recorder
        self._bench = bench
        self._attachments = attachments
        self._inbox = inbox
        self._recovery = recovery
        self._forgettable = set(evaluation.enrolments.held.values() if forget_lost else ())

    async def remove(self, reference: str) -> None:
        """Takes the next of a removal's two steps: seeing that it is there, then removing it."""
        bench, note = self._bench, self._recorder.note
        template = self._attachments.templates.get(reference)
        await self._recorder.commit(hurried=True)  # no result waits in memory for a device
        await self._recovery.ensure_open()
        try:
            if not self._evaluation.enrolments.is_held(reference):
                found = await self._inbox.ruling_meanwhile(bench.remove(reference, template))
                self._removed(reference, bool(found))
            elif await bench.holds(reference, template):
                note(events.Removing(now(), reference))
                self._recovery.went_well()  # but not for clearing up after a fault
            else:
                self.forget(reference)
        except BiorigError as failure:
            await self._recovery.recover(failure)

    def forget(self, reference: str) -> None:
        """Gives up a lost reference, once and only if told to, since it may be the wrong unit."""
        if reference not in self._forgettable:
            raise Pause(
                f"{ReferenceLost()}; plug in the unit that was used before or, "
                "if the reference is really gone, add --forget-lost"
            )
        self._forgettable.remove(reference)
        if self._evaluation.created.traits.modalities:  # the other parts may still hold theirs
            self._recorder.note(events.Removing(now(), reference))
        else:
            self._removed(reference, found=False)

    def _removed(self, reference: str, found: bool) -> None:
        self._attachments.discard(reference)
        self._recorder.note(events.Removed(now(), reference, found))
