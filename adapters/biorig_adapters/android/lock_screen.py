"""Reads the lock screen's result: from the counters, with the log and the keyguard as witnesses."""

from dataclasses import dataclass, field
from typing import Any

from biorig.plugin import BenchFault, Decision, Undecided
from biorig_adapters.android.base import PhoneAdapter, Result, Watch
from biorig_drivers.android import logcat
from biorig_drivers.android.dumpsys import Counters
from biorig_drivers.android.logcat import Event, Kind
from biorig_drivers.android.phone import SensorState

MAX_EVENTS = 10_000  # of the log, in one ATTEMPT

_ENDS_LISTENING = {Kind.ACCEPT, Kind.ERROR, Kind.LOCKOUT, Kind.REFUSED}


@dataclass
class Evidence:
    """All that was seen since the phone was armed. Nothing that came later takes from it."""

    modality: str
    before: Counters
    logs_rejects: bool  # Android 9 does not
    events: list[Event] = field(default_factory=list)
    rise: Counters = field(default_factory=lambda: Counters(0, 0, 0, 0, 0, 0, 0))
    restarted: bool = False
    unlocked: bool = False
    locked_out: bool = False
    has_listened: bool = False
    has_stopped: bool = False  # it is not listening now

    def count(self, now: Counters | None) -> None:
        """Notes how far the counters have risen, or that the service has restarted."""
        rise = now and Counters(*(new - old for new, old in zip(now, self.before, strict=True)))
        if rise is None or min(rise[1:]) < 0:
            self.restarted = True
        elif not self.restarted:
            self.rise, self.restarted = rise, rise.hal_deaths > 0

    def result(self, cut_short: bool = False) -> Result | None:
        """Returns the result so far. It is None for silence, which is never a reject."""
        rise, accepts = self.rise, self._logged(Kind.ACCEPT)
        if rise.accept or accepts:
            return self._decision(True, cut_short)
        if self.unlocked:
            if self._logged(Kind.CREDENTIAL) and not rise.reject:
                return BenchFault("somebody unlocked the phone with its PIN")
            return self._decision(True, cut_short)
        if rise.reject:
            if self.modality == "face" and not rise.acquire:  # how one provider times out
                return Undecided("the phone rejected without having seen a face")
            return self._decision(False, cut_short)
        if self.is_locked_out:
            # An AIDL sensor gives the touch that locks it no verdict of its own.
            if rise.acquire and self.has_listened and not self._logged(Kind.REFUSED):
                return Decision(False, note="it began a lockout")
            return BenchFault("the phone was already locked out")
        return self._without_a_decision()

    def _without_a_decision(self) -> Undecided | BenchFault | None:
        if self.restarted:
            return Undecided("the phone's biometric service restarted")
        if self._logged(Kind.REJECT):
            return BenchFault("disagreement: the log shows a reject, and the counters none")
        if codes := [code for code in self._errors if code not in logcat.CANCEL_ERRORS]:
            name = logcat.ERRORS.get(codes[0], "see its log")
            return Undecided(f"the phone reported error {codes[0]} ({name})")
        bad = logcat.bad_samples(self.events, self.modality)
        # A face gives a stream of complaints on its way to an accept.
        if bad and (self.modality == "fingerprint" or self.has_stopped):
            return Undecided(f"bad sample: {bad[-1]}")
        if self.has_stopped and self.rise.acquire:
            return Undecided("the phone took a sample, and stopped without a decision")
        if self.has_stopped:
            return BenchFault("the phone stopped listening before anything was presented")
        return None

    def _decision(self, accepted: bool, cut_short: bool) -> Decision:
        rise = self.rise
        counted = rise.accept, rise.reject
        logged = self._logged(Kind.ACCEPT), self._logged(Kind.REJECT)
        compared = 2 if self.logs_rejects else 1
        notes = []
        if counted[:compared] != logged[:compared] or self.unlocked != bool(rise.accept):
            heading = "as read until the link failed" if cut_short else "disagreement"
            notes.append(
                f"{heading}: the counters show {_words(*counted)}, the log {_words(*logged)}, "
                f"and the keyguard {'an' if self.unlocked else 'no'} unlock"
            )
        elif sum(counted) > 1:
            notes.append(f"several decisions: {_words(*counted)}")
        if self.is_locked_out and not accepted:
            notes.append("it began a lockout")
        return Decision(accepted, note="; ".join(notes) or None)

    def _logged(self, kind: Kind) -> int:
        return logcat.count(self.events, kind)

    @property
    def _errors(self) -> list[int]:
        return [event.code or 0 for event in self.events if event.kind is Kind.ERROR]

    @property
    def is_locked_out(self) -> bool:
        counted = self.rise.lockout + self.rise.permanent_lockout
        logged = self._logged(Kind.LOCKOUT) + self._logged(Kind.REFUSED)
        reported = logcat.LOCKOUT_ERRORS.intersection(self._errors)
        return bool(self.locked_out or counted or logged or reported)


def _words(accepts: int, rejects: int) -> str:
    parts = [f"{n} {word}" for n, word in ((accepts, "accept"), (rejects, "reject")) if n]
    return " and ".join(parts) or "no decision"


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
