"""A stock phone's own fingerprint or face unlock."""

from typing import Annotated, Any, Literal

from pydantic import Field

from biorig.method.profile.fields import Count, any_spelling
from biorig.plugin import (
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
from biorig.plugin.faults import as_bench_fault
from biorig_adapters import tester
from biorig_adapters.android.base import Pattern, Patterns, PhoneAdapter, PhoneOptions
from biorig_adapters.android.lock_screen import Evidence, Sensor, UnlockWatch
from biorig_drivers.android import capture, logcat
from biorig_drivers.android.adb import AdbError
from biorig_drivers.android.logcat import Event, Kind

ANDROID_9 = 28  # as an API level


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
    _cleared: int | None  # its count of rejects when it last forgot them; None if that is in doubt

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
        self._cleared = None
        room = int(not await self._enrolled())
        details = {
            "sensor": await self.phone.describe_sensor(self.options.modality),
            "rejects_before_pin": str(self.options.rejects_before_pin),
        }
        return Identity(facts | {"user": str(user)}, room, self.is_simulator, details)

    def on_log_line(self, line: str) -> None:
        meanings = self.options.log.matches(line)
        own = [Event(Kind(meaning), from_hal=True) for meaning in meanings]
        for event in own or filter(None, [logcat.parse(line)]):
            if self._sensor:
                self._sensor.note(event)

    async def arm(self, request: Request) -> None:
        with as_bench_fault(AdbError):
            await self._refuse_strangers(expected=int(request.reference is not None))
            if request.reference is None:
                await self.unlock()
                await request.storing(request.pseudonym)
                is_face = self.options.modality == "face"
                await self.phone.open_settings("FACE_ENROLL" if is_face else "FINGERPRINT_ENROLL")
            else:
                await self._arm()

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        modality = self.options.modality
        question = f"Enrol one {modality} of theirs, in the phone's settings. Did it work?"
        with as_bench_fault(AdbError):
            failure = await tester.enrol(self.presenter, question) if self._has_tester else None
            self._cleared = None
            match await self._enrolled(), failure:
                case 1, None:
                    return Enrolled(request.pseudonym)
                case 0, _ if failure or not self._has_tester:
                    return Undecided("the TOE could not enrol")
                case count, _:
                    raise BenchFault(f"the phone lists {count} enrolled, against the tester's word")

    async def verify(self, request: Request) -> Decision | Undecided:
        cleared, self._cleared, evidence = self._cleared, None, self._watch.evidence
        result = await self._watch.finish(request)
        if isinstance(result, Decision) and result.accepted:
            self._cleared = None if result.note else evidence.before.reject + evidence.rise.reject
        elif not evidence.is_locked_out and (
            evidence.modality == "face" or not evidence.has_stopped
        ):
            self._cleared = cleared
        if evidence.restarted:
            request.reopen_afterwards()
        return result

    async def has_accepted(self, beyond_one: bool) -> bool:
        """Reads the phone's count: a sensor may listen in the dark, or on waking for the PIN."""
        with as_bench_fault(AdbError):
            return await self.sensor.new_accepts() > beyond_one

    async def holds(self, reference: str, template: bytes | None) -> bool:
        with as_bench_fault(AdbError):
            return await self._enrolled() > 0

    async def remove(self, reference: str, template: bytes | None) -> bool:
        if not await self.holds(reference, template):
            return False
        with as_bench_fault(AdbError):
            await self.unlock()
            await self.phone.open_settings("SECURITY_SETTINGS")
            question = f"Delete each enrolled {self.options.modality}, in the phone's settings."
            while self._has_tester:
                await tester.ask(self.presenter, question, {"y": "none is left"})
                if not await self._enrolled():
                    break
                question = "The phone still lists one. Delete it."
            if await self._enrolled():
                raise BenchFault("the phone still holds the enrolment")
        return True

    @property
    def _has_tester(self) -> bool:
        """Whether a person must act. A simulated phone acts by itself when the settings open."""
        return self.presenter.attended or not self.is_simulator

    async def _enrolled(self) -> int:
        return (await self.sensor.state()).counters.enrolled

    async def _refuse_strangers(self, expected: int) -> None:
        """Pauses if anybody else could unlock the phone, which never says whom it accepted."""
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
        if (
            self._cleared is None
            or not 0 <= state.counters.reject - self._cleared < self.options.rejects_before_pin
            or state.locked_out
            or (await self.phone.lock_state()).needs_credential
            or not await self._listen()
        ):
            await self.lock()  # since only the credential ends a lockout
            await self.unlock()
            self._cleared = (await self.sensor.state()).counters.reject
            if not await self._listen():
                raise BenchFault("the phone does not listen; is biometric unlock turned on?")

    async def _listen(self) -> bool:
        """Leaves the phone locked and ready, with the counters' baseline taken."""
        sensor, is_face = self.sensor, self.options.modality == "face"

        async def is_listening() -> bool:
            return bool((await sensor.state()).listening)

        await self.lock()
        if not is_face:
            await self.phone.wake()
            if not await self.comes_true(is_listening):
                return False
        await self.phone.fence()
        sensor.events = []
        state, lock = await sensor.state(), await self.phone.lock_state()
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
