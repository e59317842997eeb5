"""Reads the lock screen's result for one presentation, from the phone's biometric service."""

from typing import Any

from biorig.plugin import BenchFault, Decision
from biorig_adapters.android.base import PhoneAdapter
from biorig_adapters.android.evidence import Evidence, Result
from biorig_adapters.android.watch import Watch
from biorig_drivers.android.logcat import Event, Kind
from biorig_drivers.android.phone import SensorState

MAX_EVENTS = 10_000  # of the log, in one ATTEMPT

_ENDS_LISTENING = {Kind.ACCEPT, Kind.ERROR, Kind.LOCKOUT, Kind.REFUSED}


class Sensor:
    """A phone's fingerprint or face service for one user, as its dumps and log lines show it."""

    def __init__(self, adapter: PhoneAdapter[Any], modality: str, user: int) -> None:
        self._adapter = adapter
        self.modality = modality
        self.user = user
        self.events: list[Event] = []
        self._logged_listening = False

    def note(self, event: Event) -> None:
        if event.modality not in (None, self.modality):
            return
        code = "" if event.code is None else f" {event.code}"
        self._adapter.trace(f"log: {event.kind}{code}{' (vendor line)' * event.from_hal}")
        if len(self.events) < MAX_EVENTS or event.kind is Kind.ACCEPT:
            self.events.append(event)
        if event.kind is Kind.LISTENING:
            self._logged_listening = True
        elif event.kind in _ENDS_LISTENING or (event.kind, self.modality) == (Kind.REJECT, "face"):
            self._logged_listening = False

    async def read(self) -> SensorState | None:
        """Returns the service's state. Before Android 12, only the log says whether it listens."""
        state = await self._adapter.phone.sensor(self.modality, self.user)
        if state and state.listening is None:
            return state._replace(listening=self._logged_listening)
        return state

    async def state(self) -> SensorState:
        if state := await self.read():
            return state
        raise BenchFault(
            f"the phone has no {self.modality} service that can be read; check `modality`, or use "
            "the manual adapter if its maker has put in a service of its own"
        )

    async def new_accepts(self) -> int:
        """Counts accepts since the last call by any program: the count is noted on the phone."""
        accepts = (await self.state()).counters.accept
        noted = await self._adapter.phone.swap_note(f"{self.modality}.{self.user}", accepts)
        # The phone's restart wipes both, and that of its service only the count.
        return accepts - noted if noted <= accepts else accepts


class UnlockWatch(Watch):
    def __init__(self, adapter: PhoneAdapter[Any], sensor: Sensor, evidence: Evidence) -> None:
        super().__init__(adapter)
        self._sensor = sensor
        self.evidence = evidence

    def result(self) -> Result | None:
        return self.evidence.result(self.is_cut_short)

    async def begin(self) -> None:
        if self.evidence.modality == "face":  # waking starts its one scan
            await self.phone.wake()

    async def look(self) -> object:
        evidence = self.evidence
        if state := await self._read():
            logged = any(event.kind is Kind.LISTENING for event in evidence.events)
            evidence.has_listened |= bool(state.listening or logged or evidence.rise.acquire)
            evidence.has_stopped = evidence.has_listened and not state.listening
            evidence.locked_out |= bool(state.locked_out)
        return evidence.rise, evidence.unlocked, evidence.has_stopped, len(evidence.events)

    async def last_look(self) -> None:
        evidence = self.evidence
        await self.look()
        await self.phone.log.catch_up()
        if isinstance(self.result(), Decision) or evidence.restarted:
            return
        if evidence.has_stopped or not evidence.has_listened:
            evidence.locked_out |= await self.phone.keyguard_sees_lockout(evidence.modality)
        if not evidence.has_listened and not self.result():
            raise BenchFault("the phone never began to listen")

    async def shut(self) -> None:
        await self.phone.sleep()
        await self._read()
        await self.phone.log.catch_up()

    async def _read(self) -> SensorState | None:
        state = await self._sensor.read()
        self.evidence.count(state.counters if state else None)
        if state:
            lock = await self.phone.lock_state()
            self.evidence.unlocked |= not (lock.locked and lock.showing)
        return state
