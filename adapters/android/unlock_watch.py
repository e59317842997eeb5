"""Watching the lock screen during one presentation."""

from typing import Any

from adapters.android.base import PhoneAdapter
from adapters.android.evidence import Evidence, Result
from adapters.android.watch import Watch
from drivers.android.logcat import Event, Kind
from drivers.android.phone import SensorState
from harness.ports import BenchFault, Decision

MAX_EVENTS = 10_000  # of the log, in one ATTEMPT

_ENDS_LISTENING = {Kind.ACCEPT, Kind.ERROR, Kind.LOCKOUT, Kind.REFUSED}


class Sensor:
    """One modality of one user, for as long as the phone is open."""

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
        """Before Android 12, only the log says whether it is listening."""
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


class UnlockWatch(Watch):
    def __init__(self, adapter: PhoneAdapter[Any], sensor: Sensor, evidence: Evidence) -> None:
        super().__init__(adapter)
        self._sensor = sensor
        self.evidence = evidence

    def result(self) -> Result | None:
        return self.evidence.result(self.is_cut_short)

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
