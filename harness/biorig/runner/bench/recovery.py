"""Keeps the same TOE open through a sitting, and gives up after too many faults in a row."""

from biorig.method import events
from biorig.method.profile.differences import differences
from biorig.plugin import Identity, Pause
from biorig.runner.bench.bench import Bench, describe
from biorig.runner.recorder import Recorder, now

MAX_FAULTS_IN_A_ROW = 3  # then the run pauses


class Recovery:
    def __init__(self, recorder: Recorder, bench: Bench) -> None:
        self._recorder = recorder
        self._bench = bench
        self._faults = 0  # in a row

    def opened(self, identity: Identity) -> None:
        """Records an opening, or pauses if the TOE is not the one that was first opened."""
        facts, first = dict(identity.facts), self._recorder.evaluation.identity
        if first is not None and (changes := "; ".join(differences(first, facts))):
            raise Pause(f"the TOE has changed ({changes}); put it back, or start a new evaluation")
        self._recorder.note(events.Opened(now(), facts, bool(identity.simulated)))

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
                "mend the bench, then resume"
            )

    async def ensure_open(self) -> None:
        if not self._bench.identity:
            self.opened(await self._bench.reopen())

    def went_well(self) -> None:
        self._faults = 0
