"""What both Android adapters do alike: reach the phone, unlock it, and watch for its result."""

import asyncio
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import replace
from time import monotonic
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator

from biorig.errors import BadInput
from biorig.method.profile.fields import Name
from biorig.plugin import (
    WIRING,
    Adapter,
    AdapterOptions,
    BenchFault,
    Decision,
    Enrols,
    Identity,
    Options,
    Pause,
    Presenter,
    Request,
    Seconds,
    Undecided,
    Unlocks,
)
from biorig.plugin.capabilities import RemembersAccepts
from biorig.plugin.faults import as_bench_fault
from biorig_adapters import patterns, tester
from biorig_drivers.android.adb import Adb, AdbError
from biorig_drivers.android.phone import PIN_MARK, Lock, Phone

POLL_S = 0.02

# How biorig's simulator gives itself away, and the PIN that it comes with.
SIMULATOR_MANUFACTURER = "biorig simulator"
SIMULATOR_PIN = "135790"


def _is_telling(pattern: str) -> str:
    if re.search(pattern, ""):
        raise ValueError("matches even an empty line; make it stricter")
    return pattern


def _is_a_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError("should be the name of an environment variable, never the PIN itself")
    return name


def dotted_name(name: str) -> str:
    if not re.fullmatch(r"[\w.$]{1,200}", name):
        raise ValueError("should be a name such as com.example.app, or .MainActivity")
    return name


Pattern = Annotated[patterns.Pattern, AfterValidator(_is_telling)]


class Patterns(Options):
    """Each field is a meaning, and its value the pattern of a text that has it."""

    def matches(self, text: str) -> dict[str, re.Match[str]]:
        found = ((meaning, re.search(pattern, text)) for meaning, pattern in self if pattern)
        return {meaning: match for meaning, match in found if match}


class PhoneOptions(AdapterOptions):
    """The keys of [bench] that both Android adapters take."""

    serial: Annotated[Name, WIRING]
    adb: Annotated[Name, WIRING] = "adb"
    pin_env: Annotated[str, AfterValidator(_is_a_name), WIRING] = "BIORIG_ANDROID_PIN"
    device_timeout_s: Annotated[Seconds, WIRING] = 45  # a removal may have to type the PIN
    reply_timeout_s: Annotated[Seconds, WIRING] = 10
    settle_s: Seconds = 1  # how long the phone is watched on, after the last sign from it


Result = Decision | Undecided | BenchFault

PhoneOptionsT = TypeVar("PhoneOptionsT", bound=PhoneOptions, covariant=True)


class PhoneAdapter(Adapter[PhoneOptionsT], Enrols, Unlocks, RemembersAccepts):
    phone: Phone
    is_simulator = False

    def __init__(self, options: PhoneOptionsT, presenter: Presenter[Options]) -> None:
        super().__init__(options, presenter)
        self._pin = os.environ.get(options.pin_env, "").strip()
        if self._pin and not re.fullmatch("[0-9]{4,16}", self._pin):
            raise BadInput(
                f"the variable {options.pin_env} should hold a PIN of 4 to 16 digits; "
                "correct it, or unset it and the tester unlocks the phone"
            )

    @property
    def device(self) -> str:
        return f"phone {self.options.serial}"

    async def open(self) -> Identity:
        options = self.options
        adb = Adb(options.adb, options.serial, options.pin_env)
        self.phone = Phone(adb, options.reply_timeout_s, self.trace)
        with as_bench_fault(AdbError):
            facts = await self.phone.open(self.on_log_line)
            self.is_simulator = facts["manufacturer"] == SIMULATOR_MANUFACTURER
            identity = await self.identify(facts)
            patch = await self.phone.security_patch()
        return replace(identity, details={"security_patch": patch, **identity.details})

    async def close(self) -> None:
        if hasattr(self, "phone"):
            await self.phone.close()

    async def check(self) -> None:
        with as_bench_fault(AdbError):
            await self.phone.lock_state()
            await self.phone.log.catch_up()

    @abstractmethod
    async def identify(self, facts: dict[str, str]) -> Identity:
        """Returns the TOE's identity, given what the phone says of itself."""

    @abstractmethod
    def on_log_line(self, line: str) -> None: ...

    async def comes_true(self, condition: Callable[[], Awaitable[bool]]) -> bool:
        """Polls a condition, and returns whether it held within `reply_timeout_s`."""
        deadline = monotonic() + self.options.reply_timeout_s
        while not await condition():
            if monotonic() > deadline:
                return False
            await asyncio.sleep(POLL_S)
        return True

    async def until(self, wanted: Callable[[Lock], bool], otherwise: str) -> None:
        async def is_so() -> bool:
            return wanted(await self.phone.lock_state())

        if not await self.comes_true(is_so):
            raise BenchFault(otherwise)

    async def lock(self) -> None:
        await self.phone.sleep()
        await self.until(
            lambda lock: lock.locked and lock.showing and not lock.awake,
            "the phone does not lock; give it a PIN, have it lock at once, and turn off Smart Lock",
        )

    async def unlock(self) -> None:
        """Unlocks the phone with its credential, which also ends any lockout."""
        phone = self.phone
        if (await phone.lock_state()).locked:
            await phone.sleep()  # which empties a PIN field that was half filled
        await phone.wake()
        await phone.dismiss_keyguard()
        if (await phone.lock_state()).locked:
            # The usual variable may hold a real phone's PIN, which is not for a simulator.
            is_usual = "pin_env" not in self.options.model_fields_set
            if pin := SIMULATOR_PIN if self.is_simulator and is_usual else self._pin:
                await self._type(pin)
            else:
                await tester.ask(
                    self.presenter,
                    "Unlock the phone with its PIN or password.",
                    {"y": "it is open"},
                )
        await self.until(
            lambda lock: not lock.locked and not lock.showing, "the phone did not unlock"
        )

    async def _type(self, pin: str) -> None:
        """Types the PIN. Wrong ones can wipe a phone, so one bars others until a person acts."""
        if not await self.phone.has_pin_mark():
            await self.phone.type_pin(pin)
            if not await self.phone.has_pin_mark():
                return
        raise Pause(
            "a PIN did not unlock this phone, and none is tried again; unlock it by hand, correct "
            f"{self.options.pin_env}, and then allow it by `adb shell rm {PIN_MARK}`"
        )


class Watch(ABC):
    """Watches a phone until it has given its result, so that nothing that was seen is lost."""

    def __init__(self, adapter: PhoneAdapter[Any]) -> None:
        self.adapter = adapter
        self.phone = adapter.phone
        self.is_cut_short = False
        self._last_signal_at = 0.0

    async def begin(self) -> None:  # noqa: B027
        """Does whatever has to wait until the presentation was asked for."""

    @abstractmethod
    async def look(self) -> object:
        """Reads the phone. What it gives differs from the last time if anything has happened."""

    @abstractmethod
    def result(self) -> Result | None:
        """Returns the result as things stand, or None if there is none yet."""

    @abstractmethod
    async def last_look(self) -> None:
        """Leaves nothing unread. It raises BenchFault if the phone could not have answered."""

    @abstractmethod
    async def shut(self) -> None:
        """Stops the phone from taking a sample, then reads what it decided up to that moment."""

    async def finish(self, request: Request) -> Decision | Undecided:
        """Waits for the result. A decision that was seen outlives a failure or a cancellation."""
        try:
            await self._follow()
        except (AdbError, BenchFault) as failure:
            # An ERROR counts against the TOE, so only a decision outlives a failure.
            if not isinstance(self.result(), Decision):
                raise BenchFault(str(failure)) from failure
            self.is_cut_short = True
        if self.is_cut_short:
            request.reopen_afterwards()
        result = self.result()
        assert result is not None
        if isinstance(result, BenchFault):
            raise result
        if self._last_signal_at:  # only a reject is watched for longer, so it would seem the slower
            request.deduct(monotonic() - self._last_signal_at)
        return result

    async def _follow(self) -> None:
        try:
            await self.begin()
            while True:
                await self._until_settled()
                await self.last_look()
                if self.result():
                    break
            if not self._is_accepted:
                await self.shut()  # or a late accept would fall between two ATTEMPTs
        except asyncio.CancelledError:
            if task := asyncio.current_task():
                task.uncancel()  # or, before Python 3.11.3, a time-out would pass for a cancel
            if not self._is_accepted:
                await self._at_the_last_moment()
            if not self.result():
                raise

    @property
    def _is_accepted(self) -> bool:
        return isinstance(result := self.result(), Decision) and result.accepted

    async def _at_the_last_moment(self) -> None:
        """Reads the phone once more. A stopping run waits only briefly, and must lose no reject."""
        try:
            async with asyncio.timeout(1 if isinstance(self.result(), Decision) else None):
                await self.last_look()
                await self.shut()
        except TimeoutError:
            self.is_cut_short = True

    async def _until_settled(self) -> None:
        """Waits for quiet: the log lags, and an accept may follow a bad sample or a reject."""
        last, since = None, monotonic()
        while True:
            self.phone.log.check()
            if (seen := await self.look()) != last:
                last, since = seen, monotonic()
            result = self.result()
            self._last_signal_at = since if result else 0.0
            if isinstance(result, Decision) and result.accepted and not result.note:
                return
            if result and monotonic() - since >= self.adapter.options.settle_s:
                return
            await asyncio.sleep(min(POLL_S, self.adapter.options.settle_s))
