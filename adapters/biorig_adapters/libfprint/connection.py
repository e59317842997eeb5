"""Chooses a reader, and opens it in a process of its own, where libfprint may crash or hang."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator

from biorig.plugin import (
    WIRING,
    BenchFault,
    Identity,
    Options,
    OwnerThread,
    Pause,
    ReferenceLost,
    Sample,
    Seconds,
    Trace,
    Undecided,
)
from biorig.plugin.faults import as_bench_fault
from biorig.plugin.isolation import ChildProcess
from biorig_adapters.usb_connection import png, usb_address
from biorig_drivers import upek
from biorig_drivers.libfprint.library import (
    Failed,
    Failure,
    LibraryError,
    Picture,
    known_readers,
    library,
)
from biorig_drivers.libfprint.reader import Description, Reader, State
from biorig_drivers.usb_bus import Attached, UsbError, access_problem, bus, choose, is_simulated

# One of libfprint's virtual drivers, and the folder in which it is to listen.
_VIRTUAL = re.compile(r"(virtual_(?:device|device_storage|image)):(.+)")

T = TypeVar("T")

POLL_S = 0.1
READY_S = 1.0  # after which a driver that never says so is taken to wait for a finger
LIFT_S = 0.05  # between looks at whether the last finger has gone
FAREWELL_S = 2.0


def _address(text: str) -> str:
    if is_simulated(text):
        raise ValueError("is another adapter's simulator; start `biorig simulate libfprint`")
    return text if _VIRTUAL.fullmatch(text) else usb_address(text)


class LibfprintOptions(Options):
    # Left out, it is the only reader.
    device: Annotated[Annotated[str, AfterValidator(_address)] | None, WIRING] = None
    reply_timeout_s: Annotated[Seconds, WIRING] = 10  # for any call into the library


def environment(address: str | None) -> dict[str, str]:
    """Returns the variables under which libfprint finds the chosen reader alone.

    It probes whatever it sees, which resets some sensors.
    """
    library()  # its absence is the first thing to say
    if virtual := _VIRTUAL.fullmatch(address or ""):
        driver, folder = virtual.groups()
        if not Path(folder).is_dir():
            raise UsbError("the folder in `device` does not exist; start `biorig simulate`")
        # Never a path as it was typed, since libfprint deletes whatever is there.
        return _only(driver) | {f"FP_{driver.upper()}": str(Path(folder, "reader.socket"))}
    known = known_readers()
    with bus() as attached:
        readers = [one for one in attached if known.get(one.id)]
    if not (readers or address):
        return {}  # it may be on SPI, or newer than the list
    chosen = choose(readers, address, "reader that libfprint drives")
    if problem := access_problem(chosen):
        raise UsbError(problem)
    drivers = [_driver(one, known) for one in readers]
    if drivers.count(_driver(chosen, known)) > 1:
        raise UsbError("libfprint would probe both readers of this kind; unplug the other one")
    return _only(_driver(chosen, known)) if len(readers) > 1 else {}


def _driver(reader: Attached, known: dict[str, str | None]) -> str:
    """Returns a reader's driver. The list names only the first of the two that share UPEK's id."""
    is_upek = any(model.fits(reader) for model in upek.MODELS)
    return "upektc_img" if is_upek else str(known[reader.id])


def _only(driver: str) -> dict[str, str]:
    return dict.fromkeys(("FP_DRIVERS_WHITELIST", "FP_DRIVERS_ALLOWLIST"), driver)  # old and new


def fault(failure: Failure) -> BenchFault | Pause:
    match failure.kind:
        case "not found":
            return ReferenceLost()
        case "full":
            return Pause("the reader's store is full; delete prints with the tool that made them")
        case "too hot":  # opening it again would only make libfprint forget that
            return Pause("libfprint stopped the reader, lest it overheat; resume in ten minutes")
    return BenchFault(f"libfprint: {failure.message}")


class Connection:
    description: Description

    def __init__(self, options: LibfprintOptions, trace: Trace) -> None:
        self.state = State(is_over=True)  # of the last scan
        self.png: Sample | None = None  # of its picture
        self._options = options
        self._trace = trace
        self._thread = OwnerThread("biorig-libfprint")
        self._child = ChildProcess("libfprint", Child())
        self._is_open = False

    async def open(self) -> Identity:
        # Without a time-out of its own, since it includes starting Python.
        it = await self._thread.call(self._call, None, open_reader, self._options.device)
        self.description, self._is_open = it, True
        facts = {"driver": it.driver, "reader": it.name, "reader_id": it.id}
        facts |= {"enrol_stages": str(it.enrol_stages), "libfprint": it.library}
        return Identity(facts, simulated=it.driver.startswith("virtual_"))

    async def close(self) -> None:
        try:
            if self._is_open:
                self._is_open = False
                with suppress(BenchFault, Pause, TimeoutError):
                    await asyncio.wait_for(self.call(Reader.close), FAREWELL_S)
        finally:
            self._thread.stop()
            await asyncio.shield(asyncio.to_thread(self._child.close))

    async def call(self, method: Callable[..., T], *args: Any) -> T:
        return await self._thread.call(self._call, self._options.reply_timeout_s, method, *args)

    async def undecided(self, failure: Failure) -> Undecided:
        """Returns the ERROR that a failed scan is, or raises it if it is not the reader's own."""
        if failure.kind in ("duplicate", "general"):
            await self.call(Reader.check)  # an ERROR counts against it, so it must still be there
        elif failure.kind != "retry":
            raise fault(failure)
        return Undecided(failure.message)

    async def begin(
        self, method: Callable[..., State], *args: Any, on_match: Callable[[], None] = lambda: None
    ) -> None:
        """Returns with the reader clear and waiting. What it read before that is thrown away."""
        await self.until_over()
        while True:
            await self.call(method, *args)
            if await self.until_ready(touches=0):
                return
            await self.call(Reader.cancel)
            result = self.state.result
            if isinstance(result, Failure) and result.kind not in ("retry", "cancelled"):
                raise fault(result)
            if result is True:
                on_match()
            self._trace("touched before the prompt")
            await asyncio.sleep(LIFT_S)

    async def until_over(self) -> None:
        """Waits for the last scan to end, which with many drivers is when the finger has gone."""
        while self.state.result is not None and not self.state.is_over:
            await self.poll()

    async def until_ready(self, touches: int) -> bool:
        """Returns whether it now waits for a finger, as opposed to having read one."""
        patience = monotonic() + READY_S
        while self.state.result is None and self.state.touches == touches:
            if not self.state.has_finger and (self.state.wants_finger or monotonic() > patience):
                return True
            await self.poll()
        return False

    async def until_result(self) -> None:
        while self.state.result is None:
            await self.poll()

    async def poll(self) -> None:
        await self.call(Reader.poll, self.state, POLL_S)

    def _call(self, timeout_s: float | None, method: Callable[..., T], *args: Any) -> T:
        """Calls the reader, and notes its state here, where a cancelled caller cannot lose it."""
        if method is not Reader.poll:
            self._trace(f"> {method.__name__.replace('_', ' ')}")
        result: T = self._child.call("call", method, *args, timeout_s=timeout_s)
        if isinstance(result, Failure):
            raise fault(result)
        if isinstance(result, State):
            picture = result.result if isinstance(result.result, Picture) else result.sample
            self.state, self.png = result, png(*picture) if picture else None
            self._trace(f"< {_in_words(result)}")
        return result


def _in_words(state: State) -> str:
    match state.result:
        case Failure(kind, message):
            return f"{kind}: {message}"
        case bool(matched):
            return "match" if matched else "no match"
        case None:
            finger = "down" if state.has_finger else "needed" if state.wants_finger else "unknown"
            return f"finger {finger}, {state.touches} touches"
    return "done"


class Child:
    """Holds the reader, in the process that loads libfprint."""

    def __init__(self) -> None:
        self._reader = Reader()

    def call(self, method: Callable[..., T], *args: Any) -> T | Failure:
        with as_bench_fault(LibraryError, UsbError):
            try:
                return method(self._reader, *args)
            except Failed as failed:
                return failed.failure


def open_reader(reader: Reader, address: str | None) -> Description:
    return reader.open(environment(address))
