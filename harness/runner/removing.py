"""Takes our references off the TOE, and off the books when the TOE has lost them."""

from harness.errors import BiorigError
from harness.method import events
from harness.ports import Pause, ReferenceLost
from harness.runner.bench import Bench
from harness.runner.desk import Desk
from harness.runner.keeper import Keeper
from harness.runner.recorder import Recorder, now
from harness.runner.recovery import Recovery


class Remover:
    def __init__(
        self,
        recorder: Recorder,
        bench: Bench,
        keeper: Keeper,
        desk: Desk,
        recovery: Recovery,
        forget_lost: bool,
    ) -> None:
        self._evaluation = evaluation = recorder.evaluation
        self._recorder = recorder
        self._bench = bench
        self._keeper = keeper
        self._desk = desk
        self._recovery = recovery
        self._forgettable = set(evaluation.enrolments.held.values() if forget_lost else ())

    async def remove(self, reference: str) -> None:
        """Two steps for a reference that is held: seeing that it is there, then removing it."""
        bench, note = self._bench, self._recorder.note
        await self._recorder.commit(hurried=True)  # no result waits in memory for a device
        await self._recovery.ensure_open()
        try:
            if not self._evaluation.enrolments.is_held(reference):
                found = await self._desk.ruling_meanwhile(bench.remove(reference))
                self._removed(reference, bool(found))
            elif await bench.holds(reference):
                note(events.Removing(now(), reference))
                self._recovery.went_well()  # but not for clearing up after a fault
            else:
                self.forget(reference)
        except BiorigError as failure:
            await self._recovery.recover(failure)

    def forget(self, reference: str) -> None:
        """Only when told to, since it may be the wrong unit; and never in an endless round."""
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
        self._keeper.discard(reference)
        self._recorder.note(events.Removed(now(), reference, found))
