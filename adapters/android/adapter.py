"""A stock phone's own fingerprint or face unlock."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from adapters import tester
from adapters.android.base import PhoneAdapter, on_the_bench
from adapters.android.evidence import Evidence
from adapters.android.options import Pattern, Patterns, PhoneOptions
from adapters.android.unlock_watch import Sensor, UnlockWatch
from drivers.android import capture, logcat
from drivers.android.dumpsys import Counters
from drivers.android.logcat import Event, Kind
from harness.method.schema import Count, any_spelling
from harness.ports import (
    WIRING,
    BenchFault,
    Decision,
    Enrolled,
    Identity,
    Pause,
    ReferenceLost,
    Request,
    Undecided,
)

ANDROID_9 = 28  # as an API level

_UNASKED = "the phone accepted somebody after the last ATTEMPT, before this one"


class LogPatterns(Patterns):
    accept: Pattern | None = None
    reject: Pattern | None = None
    lockout: Pattern | None = None
    listening: Pattern | None = None


class AndroidOptions(PhoneOptions):
    modality: Annotated[Literal["fingerprint", "face"], any_spelling()] = "fingerprint"
    rejects_before_pin: Annotated[Count, WIRING] = 4  # the fifth in a row locks most phones out
    log: LogPatterns = Field(default_factory=LogPatterns)


class AndroidAdapter(PhoneAdapter[AndroidOptions]):
    schema = AndroidOptions
    _sensor: Sensor | None = None
    _watch: UnlockWatch
    _logs_rejects: bool
    _cleared: Counters | None  # when the phone last forgot its failures; None if that is in doubt
    _last: Counters | None  # when the last presentation ended
    _accepted_unasked = False

    @staticmethod
    def read_capture(text: str, user: int) -> dict[str, Any]:
        return capture.read(text, user)

    @property
    def sensor(self) -> Sensor:
        assert self._sensor
        return self._sensor

    async def identify(self, facts: dict[str, str]) -> Identity:
        if not facts["sdk"].isdecimal() or int(facts["sdk"]) < ANDROID_9:
            raise Pause("this phone is older than Android 9; use the manual adapter")
        self._logs_rejects = int(facts["sdk"]) > ANDROID_9
        user = (await self.phone.lock_state()).user
        self._sensor = Sensor(self, self.options.modality, user)
        self._cleared = self._last = None
        room = int(not await self._enrolled())
        return Identity(facts | {"user": str(user)}, room, self.is_simulator)

    def on_log_line(self, line: str) -> None:
        meanings = self.options.log.matches(line)
        own = [Event(Kind(meaning), from_hal=True) for meaning in meanings]
        for event in own or filter(None, [logcat.parse(line)]):
            if self._sensor:
                self._sensor.note(event)

    async def arm(self, request: Request) -> None:
        with on_the_bench():
            await self._refuse_strangers(expected=int(request.reference is not None))
            if request.reference is None:
                await self.unlock()
                await request.storing(request.pseudonym)
                is_face = self.options.modality == "face"
                await self.phone.open_settings("FACE_ENROLL" if is_face else "FINGERPRINT_ENROLL")
            else:
                await self._arm()

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        how = f"Enrol one {self.options.modality} of theirs, in the phone's settings."
        with on_the_bench():
            failure = await tester.enrol(self, how) if self._has_tester else None
            self._cleared = self._last = None
            match await self._enrolled(), failure:
                case 1, None:
                    return Enrolled(request.pseudonym)
                case 0, _ if failure or not self._has_tester:
                    return Undecided("the TOE could not enrol")
                case count, _:
                    raise BenchFault(f"the phone lists {count} enrolled, against the tester's word")

    async def verify(self, request: Request) -> Decision | Undecided:
        """An accept between ATTEMPTs voids this one, which among attacks is an open point."""
        if not self._accepted_unasked:
            return await self._verify()
        self._accepted_unasked = False
        with suppress(asyncio.CancelledError, BenchFault):
            if isinstance(result := await self._verify(), Decision) and result.accepted:
                return replace(result, note="; ".join(filter(None, [result.note, _UNASKED])))
        raise BenchFault(_UNASKED)

    async def _verify(self) -> Decision | Undecided:
        cleared, self._cleared, evidence = self._cleared, None, self._watch.evidence
        with on_the_bench():
            if self.options.modality == "face":  # waking starts its one scan
                await self.phone.wake()
        try:
            result = await self._watch.finish()
        finally:
            self._last = Counters(*map(sum, zip(evidence.before, evidence.rise, strict=True)))
        if isinstance(result, Decision) and result.accepted:
            self._cleared = None if result.note else self._last
            self._last = self._last if evidence.rise.accept else None
        elif not evidence.is_locked_out and (
            evidence.modality == "face" or not evidence.has_stopped
        ):
            self._cleared = cleared
        self.wants_reopening |= evidence.restarted
        return result

    async def holds(self, reference: str) -> bool:
        with on_the_bench():
            return await self._enrolled() > 0

    async def remove(self, reference: str) -> bool:
        if not await self.holds(reference):
            return False
        with on_the_bench():
            await self.unlock()
            await self.phone.open_settings("SECURITY_SETTINGS")
            question = f"Delete each enrolled {self.options.modality}, in the phone's settings."
            while self._has_tester:
                await tester.ask(self, question, {"y": "none is left"})
                if not await self._enrolled():
                    break
                question = "The phone still lists one. Delete it."
            if await self._enrolled():
                raise BenchFault("the phone still holds the enrolment")
        return True

    @property
    def _has_tester(self) -> bool:
        """A simulated phone brings its own, who acts when the settings open."""
        return self.presenter.attended or not self.is_simulator

    async def _enrolled(self) -> int:
        return (await self.sensor.state()).counters.enrolled

    async def _refuse_strangers(self, expected: int) -> None:
        """The phone never says whom it accepted, so nobody else may be able to unlock it."""
        modality, user = self.options.modality, self.sensor.user
        if (await self.phone.lock_state()).user != user:
            raise BenchFault("the phone has switched to another user")
        if (count := await self._enrolled()) < expected:
            raise ReferenceLost
        if count > expected:
            raise Pause(f"the phone holds a {modality} that is not this evaluation's; delete it")
        other = "face" if modality == "fingerprint" else "fingerprint"
        if (state := await self.phone.sensor(other, user)) and state.counters.enrolled:
            raise Pause(f"an enrolled {other} can unlock the phone too; delete it")

    async def _arm(self) -> None:
        state = await self.sensor.state()
        self._notice_accepts(self._last, state.counters)
        rejects = self._cleared and state.counters.reject - self._cleared.reject
        if (
            rejects is None
            or not 0 <= rejects < self.options.rejects_before_pin
            or state.locked_out
            or (await self.phone.lock_state()).needs_credential
            or not await self._listen()
        ):
            await self.lock()  # since only the credential ends a lockout
            await self.unlock()
            self._cleared = (await self.sensor.state()).counters
            self._notice_accepts(state.counters, self._cleared)  # waking for the PIN starts a scan
            if not await self._listen():
                raise BenchFault("the phone does not listen; is biometric unlock turned on?")

    async def _listen(self) -> bool:
        """Leaves the phone locked and ready, with the counters' baseline taken."""
        sensor, is_face = self.sensor, self.options.modality == "face"

        async def is_listening() -> bool:
            return bool((await sensor.state()).listening)

        earlier = (await sensor.state()).counters
        await self.lock()
        if not is_face:
            await self.phone.wake()
            if not await self.comes_true(is_listening):
                self._notice_accepts(earlier, (await sensor.state()).counters)
                return False
        await self.phone.fence()
        sensor.events = []
        state, lock = await sensor.state(), await self.phone.lock_state()
        self._notice_accepts(earlier, state.counters)
        evidence = Evidence(
            sensor.modality,
            state.counters,
            self._logs_rejects,
            sensor.events,
            has_listened=not is_face,
        )
        self._watch = UnlockWatch(self, sensor, evidence)
        is_ready = is_face or bool(state.listening)
        return is_ready and lock.locked and not lock.needs_credential and not state.locked_out

    def _notice_accepts(self, earlier: Counters | None, now: Counters) -> None:
        self._accepted_unasked |= bool(earlier and now.accept > earlier.accept)
