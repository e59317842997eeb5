"""What both Android adapters do alike: reaching the phone, unlocking it, and asking the tester."""

import asyncio
import os
import re
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TypeVar

from biorig.errors import BadInput
from biorig.plugin import Adapter, BenchFault, Enrols, Identity, Options, Pause, Presenter, Unlocks
from biorig_adapters import tester
from biorig_adapters.android.options import PhoneOptions
from biorig_adapters.unasked_accepts import RemembersAccepts
from biorig_drivers.adb.program import Adb, AdbError
from biorig_drivers.android.phone import PIN_MARK, Lock, Phone

POLL_S = 0.02

# How biorig's simulator gives itself away, and the PIN that it comes with.
SIMULATOR_MANUFACTURER = "biorig simulator"
SIMULATOR_PIN = "135790"

PhoneOptionsT = TypeVar("PhoneOptionsT", bound=PhoneOptions, covariant=True)


@contextmanager
def as_bench_fault() -> Iterator[None]:
    """Turns a failure of adb into a BenchFault."""
    try:
        yield
    except AdbError as error:
        raise BenchFault(str(error)) from error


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
        with as_bench_fault():
            facts = await self.phone.open(self.on_log_line)
            self.is_simulator = facts["manufacturer"] == SIMULATOR_MANUFACTURER
            return await self.identify(facts)

    async def close(self) -> None:
        if hasattr(self, "phone"):
            await self.phone.close()

    async def check(self) -> None:
        with as_bench_fault():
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
        """Types the PIN.

        Wrong ones can wipe a phone, so one bars all others until a person acts.
        """
        if not await self.phone.has_pin_mark():
            await self.phone.type_pin(pin)
            if not await self.phone.has_pin_mark():
                return
        raise Pause(
            "a PIN did not unlock this phone, and none is tried again; unlock it by hand, correct "
            f"{self.options.pin_env}, and then allow it by `adb shell rm {PIN_MARK}`"
        )
