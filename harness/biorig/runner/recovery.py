"""Keeps the TOE in order between ATTEMPTs: open after a fault, and clear of old references."""

from collections.abc import Mapping

from biorig.errors import BiorigError, CommandHint
from biorig.method import events
from biorig.method.profile.revision import differences
from biorig.plugin import Identity, Pause, ReferenceLost
from biorig.runner.attachments import Attachments
from biorig.runner.bench import Bench, describe
from biorig.runner.inbox import InboxReader
from biorig.runner.recorder import Recorder, now

MAX_FAULTS_IN_A_ROW = 3  # then the run pauses


def pause_if_changed(what: str, was: Mapping[str, object], is_now: Mapping[str, object]) -> None:
    if changes := "; ".join(differences(was, is_now)):
        raise Pause(f"{what} has changed ({changes}); put it back, or start a new evaluation")


class Recovery:
    def __init__(self, recorder: Recorder, bench: Bench) -> None:
        self._recorder = recorder
        self._bench = bench
        self._faults = 0  # in a row

    def opened(self, identity: Identity) -> None:
        """Records an opening, or pauses if the TOE is not the one that was first opened."""
        facts, first = dict(identity.facts), self._recorder.evaluation.identity
        if first is not None:
            pause_if_changed("the TOE", first, facts)
        details = dict(identity.details)
        self._recorder.note(events.Opened(now(), facts, bool(identity.simulated), details))

    async def close(self) -> None:
        """Commits, and closes the device. The next step opens it again."""
        await self._recorder.commit(hurried=True)
        await self._bench.close()

    async def recover(self, failure: Exception) -> None:
        """Closes the device after a failure, and pauses if trying again is of no use."""
        await self.close()
        if isinstance(failure, Pause):
            raise failure
        self._faults += 1
        if self._faults >= MAX_FAULTS_IN_A_ROW:
            raise Pause(
                f"{MAX_FAULTS_IN_A_ROW} bench faults in a row, the last: {describe(failure)}; "
                "fix the bench, then resume"
            )

    async def ensure_open(self) -> None:
        if not self._bench.identity:
            self.opened(await self._bench.reopen())

    def went_well(self) -> None:
        self._faults = 0


class Remover:
    def __init__(
        self,
        recorder: Recorder,
        bench: Bench,
        attachments: Attachments,
        inbox: InboxReader,
        recovery: Recovery,
        ids: Mapping[str, str],
    ) -> None:
        self._evaluation = recorder.evaluation
        self._recorder = recorder
        self._bench = bench
        self._attachments = attachments
        self._inbox = inbox
        self._recovery = recovery
        self._ids = ids
        self._forgettable, self._unconfirmed = bench.lost.forgettable, bench.lost.unconfirmed

    def allow_forgetting(self) -> None:
        """Lets each reference that is held now be given up, should the TOE lack it."""
        self._forgettable.update(self._evaluation.enrolments.held.values())
        if self._bench.presenter.attended:
            self._unconfirmed.update(self._forgettable)

    async def is_lost(self, reference: str) -> bool:
        """Asks the tester whether a reference is gone, and notes that it was asked."""
        owner = self._turn_to(reference)
        is_lost = await self._bench.was_lost(reference, owner or reference)
        self._unconfirmed.remove(reference)
        return is_lost

    def is_unconfirmed(self, reference: str) -> bool:
        """Whether this sitting may forget it, and the tester has yet to be asked."""
        return reference in self._unconfirmed

    def _turn_to(self, reference: str) -> str | None:
        """Tells the presenter whose reference it is, and returns that SUBJECT's id."""
        enrolments = self._evaluation.enrolments
        made = (s for s, (_, last) in enrolments.last.items() if last.reference == reference)
        owner = self._ids.get(enrolments.holder(reference) or next(made, reference))
        self._bench.presenter.turn_to_reference(owner)
        return owner

    async def remove(self, reference: str) -> None:
        """Takes the next of a removal's two steps: seeing that it is there, then removing it."""
        bench, note = self._bench, self._recorder.note
        template = self._attachments.templates.get(reference)
        await self._recorder.commit(hurried=True)  # no result waits in memory for a device
        await self._recovery.ensure_open()
        try:
            if not self._evaluation.enrolments.is_held(reference):
                if bench.presenter.attended:
                    self._turn_to(reference)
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
                "if the reference is really gone, say so when you resume",
                CommandHint(" (--forget-lost)"),
            )
        self._forgettable.remove(reference)
        if self._evaluation.created.traits.modalities:  # the other parts may still hold theirs
            self._recorder.note(events.Removing(now(), reference))
        else:
            self._removed(reference, found=False)

    def _removed(self, reference: str, found: bool) -> None:
        self._attachments.discard(reference)
        self._unconfirmed.discard(reference)
        self._recorder.note(events.Removed(now(), reference, found))
