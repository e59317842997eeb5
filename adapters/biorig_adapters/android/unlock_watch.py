"""Reads the lock screen's result for one presentation, from the phone's biometric service."""

from typing import Any

from biorig.plugin import BenchFault, Decision
from biorig_adapters.android.base import PhoneAdapter
from biorig_adapters.android.evidence import Evidence, Result
from biorig_adapters.android.sensor import Sensor
from biorig_adapters.android.watch import Watch
from biorig_drivers.android.logcat import Kind
from biorig_drivers.android.phone import SensorState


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
