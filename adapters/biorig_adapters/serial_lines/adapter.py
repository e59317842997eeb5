"""The adapter for a TOE that speaks in lines. Where it has no command, the tester acts."""

import asyncio
import secrets
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from time import monotonic
from typing import Any

from biorig.plugin import (
    Adapter,
    BenchFault,
    Capability,
    Decision,
    Enrolled,
    Enrols,
    FlagsAttacks,
    Identity,
    Options,
    Pause,
    Presenter,
    ReferenceLost,
    Request,
    Undecided,
    Verifies,
)
from biorig.plugin.capabilities import RemembersAccepts, way_of_verifying
from biorig_adapters import tester
from biorig_adapters.serial_lines.connection import Connection, Message, Reading, undecided
from biorig_adapters.serial_lines.options import SerialLinesOptions
from biorig_drivers.serial_port import canonical_port

GREETINGS = 3  # opening a port resets many boards, which are deaf while they boot


class SerialLinesAdapter(Adapter[SerialLinesOptions], Enrols, Verifies, RemembersAccepts):
    schema = SerialLinesOptions
    _line: Connection
    _enrolling: str  # the reference that was announced
    _reading: Reading  # of the current ATTEMPT

    def __init__(self, options: SerialLinesOptions, presenter: Presenter[Options]) -> None:
        super().__init__(options, presenter)
        self._is_simulated = presenter.simulator is not None

    def configured_capabilities(self) -> Mapping[type[Capability], bool]:
        options = self.options
        way = way_of_verifying("id" in options.arm_takes, options.tells_who, options.holds_one)
        return way | {FlagsAttacks: options.patterns.attack is not None}

    @property
    def device(self) -> str:
        return canonical_port(self.options.port)

    async def open(self) -> Identity:
        self._line = Connection(self.options, self.trace, self.remember_accept)
        await self._line.open()
        facts = await self._greet() if self.options.commands.check else {}
        self._is_simulated |= self._line.is_simulated
        numbers = self.options.numbers
        room = numbers[1] - numbers[0] + 1 if numbers else None
        return Identity(facts, room, self._is_simulated)

    async def close(self) -> None:
        await self._line.close()

    async def check(self) -> None:
        if not self.options.commands.check:
            raise BenchFault("there is no command check, to tell a silent TOE from a cut cable")

        def refuse(message: Message) -> None:
            raise BenchFault(f"the TOE was still sending ({message.kind})")

        await self._line.send("check")
        await self._line.reply("alive", on_other=refuse)

    async def arm(self, request: Request) -> None:
        line, commands = self._line, self.options.commands
        line.token = None
        if commands.check:  # lines come in order, so whatever is old comes before this reply
            await line.send("check")
            await line.reply("alive")
        await line.until_quiet()
        self._reading = Reading(request.reference or "", self.options.tells_who)
        if request.reference is None:
            self._enrolling = self._new_reference(request)
            await request.storing(self._enrolling)
            await self._start("enrol", id=self._enrolling)
        else:
            line.token = f"{secrets.randbelow(10**9):09}"
            await self._start("arm", id=request.reference, token=line.token)

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        if self.options.commands.enrol:
            failure = await self._follow_enrolment(request)
        else:
            naming = f" as {self._enrolling}" * self.options.names_references
            failure = await tester.enrol(
                self.presenter, f"Enrol them on the TOE{naming}. Did it work?"
            )
        return failure or Enrolled(self._enrolling)

    async def verify(self, request: Request) -> Decision | Undecided:
        line, reading = self._line, self._reading
        try:
            if self.options.patterns.reject:
                await self._until_a_result()
            elif seen := await _ask_unless_printed(self.presenter, self._until_a_result()):
                reading.add(Message(seen, {}))
            await self._listen_on(request)
        except asyncio.CancelledError:
            if not await self._has_late_result(request):
                raise
        if line.is_simulated and not self._is_simulated:
            self._is_simulated = True  # which the reopening reports
            raise BenchFault("the TOE turns out to be a simulator")
        return reading.result(line.is_mid_line)

    async def has_accepted(self, beyond_one: bool) -> bool:
        if await self._line.has_unread_accept():
            self.remember_accept()
        return await super().has_accepted(beyond_one)

    async def remove(self, reference: str, template: bytes | None) -> bool:
        if not self.options.commands.remove:
            which = reference if self.options.names_references else "that was made last"
            return await tester.remove(
                self.presenter, f"Delete the enrolment {which} from the TOE."
            )
        await self._line.until_quiet()
        await self._line.send("remove", id=reference)
        return (await self._line.reply("removed", "absent")).kind == "removed"

    async def _greet(self) -> dict[str, str]:
        for _ in range(GREETINGS - 1):
            with suppress(BenchFault):
                return await self._facts()
        return await self._facts()

    async def _facts(self) -> dict[str, str]:
        await self._line.send("check")
        return (await self._line.reply("alive")).groups

    async def _start(self, command: str, **values: str) -> None:
        if getattr(self.options.commands, command):
            await self._line.send(command, **values)
            if self.options.patterns.armed:
                reply = await self._line.reply("armed", "absent")
                if reply.kind == "absent":
                    raise ReferenceLost

    async def _follow_enrolment(self, request: Request) -> Undecided | None:
        try:
            while (message := await self._line.receive()) and message.kind != "enrolled":
                if message.kind == "error":
                    return undecided(message)
                if message.kind == "lift":
                    await request.lift()
                elif message.kind == "again":
                    await request.present()
                self._reading.add(message)
        except asyncio.CancelledError:
            self._reading.refuse_doubt(self._line.is_mid_line)
            raise
        return None

    async def _until_a_result(self) -> None:
        while not self._reading.has_result and (message := await self._line.receive()):
            self._reading.add(message)

    async def _listen_on(self, request: Request) -> None:
        """Listens for `settle_s`, since a result that follows at once puts the first in doubt."""
        deadline = monotonic() + self.options.settle_s
        try:
            while message := await self._line.receive(deadline):
                self._reading.add(message)
                if monotonic() > deadline + self.options.reply_timeout_s:
                    raise BenchFault("the TOE does not stop sending")
        except BenchFault:
            request.reopen_afterwards()  # but what was seen stands

    async def _has_late_result(self, request: Request) -> bool:
        """Returns whether a result was on its way. It comes before the reply to a health check."""
        line, reading = self._line, self._reading
        was_in_time = reading.has_result
        if self.options.commands.check:
            try:
                await line.send("check")
                await line.reply("alive", on_other=reading.add)
            except BenchFault:
                request.reopen_afterwards()
                if not reading.has_result:
                    reading.refuse_doubt(line.is_mid_line)
                    raise
        if not reading.has_result:
            reading.refuse_doubt(line.is_mid_line)
        elif not was_in_time and reading.is_reject:  # which may be how it gives up on nobody
            raise BenchFault("a reject came only after the time-out")
        return reading.has_result

    def _new_reference(self, request: Request) -> str:
        if not self.options.numbers:
            return request.pseudonym
        (first, last), taken = self.options.numbers, set(request.references)
        for number in map(str, range(first, last + 1)):
            if number not in taken:
                return number
        raise Pause("all of `numbers` are taken; start a new evaluation with a wider range")


async def _ask_unless_printed(
    presenter: Presenter[Any], listening: Coroutine[Any, Any, None]
) -> str | None:
    """Asks the tester what a TOE that rejects in silence showed. None if it prints first."""
    choices = {
        "n": "rejected (NON_MATCH)",
        "e": "no decision (ERROR)",
        "f": f"it accepted, yet this question is still here; or {tester.FAULT}",
    }
    printed = asyncio.create_task(listening)
    asked = asyncio.create_task(
        tester.ask(presenter, "If the TOE did not accept, what did it show?", choices)
    )
    try:
        await asyncio.wait([printed, asked], return_when=asyncio.FIRST_COMPLETED)
    finally:
        printed.cancel()
        asked.cancel()
        await asyncio.gather(printed, asked, return_exceptions=True)
    if not printed.cancelled():
        return printed.result()
    return "reject" if asked.result() == "n" else "error"
