"""One opening of the port: commands go out, and the lines that come are read as results."""

import asyncio
import logging
import math
import re
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any, NamedTuple

from biorig.plugin import BenchFault, Decision, OwnerThread, Pause, ReferenceLost, Trace, Undecided
from biorig.plugin.faults import as_bench_fault
from biorig_adapters.patterns import fill
from biorig_adapters.serial_lines.options import ENDINGS, SerialLinesOptions
from biorig_drivers.serial_port import Line, LinePort, LinkError, SerialPort

POLL_S = 0.003
SIMULATOR_MARK = "biorig-simulator"  # how biorig's simulator gives itself away

GARBLED, UNKNOWN, STALE = "a garbled line", "a line that fits no pattern", "a stale line"

RESULTS = ("accept", "reject", "attack", "error", "absent")

_CURES = {
    GARBLED: "check the cable and `baud`",
    UNKNOWN: "if it is harmless, it belongs in the pattern ignore",
}


class Message(NamedTuple):
    kind: str  # a pattern's name, GARBLED, UNKNOWN or STALE
    groups: dict[str, str]


class Connection:
    _lines: LinePort

    def __init__(
        self, options: SerialLinesOptions, trace: Trace, on_accept: Callable[[], None]
    ) -> None:
        self.token: str | None = None  # of the current verification
        self.is_simulated = False
        self._options = options
        self._trace = trace
        self._on_accept = on_accept  # called for each, also one that is stale or then discarded
        self._patterns = {kind: re.compile(text) for kind, text in options.patterns if text}
        self._thread = OwnerThread("biorig-serial-lines")
        self._port: SerialPort | None = None

    async def open(self) -> None:
        await self._call(self._open)

    def _open(self) -> None:
        options = self._options
        self._port = SerialPort(options.port, options.baud)
        self._lines = LinePort(self._port, ENDINGS[options.line_ending], options.prompt)

    async def close(self) -> None:
        await self._thread.close(self._close)

    def _close(self) -> None:
        if self._port:
            self._port.close()

    @property
    def is_mid_line(self) -> bool:
        return self._lines.splitter.is_mid_line

    async def send(self, name: str, **values: str) -> None:
        command = fill(getattr(self._options.commands, name), values.__getitem__)
        self._trace(f"> {name}")
        await self._call(self._lines.send, command)

    async def receive(self, deadline: float = math.inf) -> Message | None:
        """Returns the next line that is not ignored, or None after a last look at `deadline`."""
        is_over = False
        while True:
            while self._lines.lines:
                if message := self._meaning(self._lines.lines.popleft()):
                    return message
            if is_over:
                return None
            await asyncio.sleep(POLL_S)
            is_over = monotonic() >= deadline
            await self._call(self._lines.listen)

    async def has_unread_accept(self) -> bool:
        await self._call(self._lines.listen)
        return any(self._patterns["accept"].fullmatch(line.text) for line in self._lines.lines)

    async def until_quiet(self) -> None:
        """Discards all that is old, such as the repeats of a finger that is still there."""
        while await self.receive(monotonic() + self._options.settle_s):
            pass
        await self._call(self._lines.splitter.disown)

    async def reply(
        self, *kinds: str, on_other: Callable[[Message], None] | None = None
    ) -> Message:
        """Returns the next line of one of these kinds, or raises BenchFault if none comes."""
        deadline = monotonic() + self._options.reply_timeout_s
        while message := await self.receive(deadline):
            if message.kind in kinds:
                return message
            if on_other:
                on_other(message)
            if monotonic() > deadline and not self._lines.lines:
                break
        raise BenchFault(
            f"no line fitted the pattern {kinds[0]} in time; "
            "check the TOE's power, the wiring, `baud` and `line_ending`"
        )

    def _meaning(self, line: Line) -> Message | None:
        self.is_simulated |= SIMULATOR_MARK in line.text
        if line.text == SIMULATOR_MARK:
            return None
        message = self._matched(line.text) if line.is_sound else Message(GARBLED, {})
        if message.kind == "ignore":
            return None
        if message.kind == UNKNOWN:
            logging.getLogger("biorig").warning("no pattern fits the line %r", line.text)
        # Never the text, which may greet somebody by name, or dump a template.
        self._trace(f"< {message.kind}")
        return message

    def _matched(self, text: str) -> Message:
        fits = {
            kind: m for kind, pattern in self._patterns.items() if (m := pattern.fullmatch(text))
        }
        if "accept" in fits and (rivals := fits.keys() & {"reject", "error"}):
            raise Pause(
                f"a line fits both accept and {min(rivals)}; "
                "tell them apart under [bench.patterns], and start a new evaluation"
            )
        if not fits:
            return Message(UNKNOWN, {})
        # The more particular comes first: an attack is also a reject, and an error a catch-all.
        kind = min(fits, key=lambda k: {"attack": 0, "error": 2, "ignore": 3}.get(k, 1))
        if "accept" in fits:
            kind = "accept"
            self._on_accept()
        groups = {
            name: value
            for each in (*(fits.keys() & {"who", "score"}), kind)
            for name, value in fits[each].groupdict().items()
            if value is not None
        }
        if kind != "alive" and groups.get("token", self.token) != self.token:
            return Message(STALE, {})
        return Message(kind, groups)

    async def _call(self, function: Callable[..., None], *arguments: Any) -> None:
        with as_bench_fault(LinkError):
            await self._thread.call(function, *arguments)


class Reading:
    """What the lines that followed one presentation amount to.

    Lines come in order, so an old one can only come before the right one. Hence the last result is
    this presentation's, and an accept is in doubt only if another follows and it bears no token.
    """

    def __init__(self, reference: str, tells_who: bool) -> None:
        self._reference = reference
        self._tells_who = tells_who
        self._results: list[Message] = []
        self._details: dict[str, str] = {}
        self._doubt: str | None = None

    @property
    def has_result(self) -> bool:
        return bool(self._results)

    @property
    def is_reject(self) -> bool:
        return self._results[-1].kind in ("reject", "attack")

    def add(self, message: Message) -> None:
        if message.kind in RESULTS:
            self._results.append(Message(message.kind, self._details | message.groups))
            self._details = {}
        elif message.kind in ("who", "score"):
            self._details |= message.groups
        elif message.kind in _CURES:
            self._doubt = message.kind

    def refuse_doubt(self, is_mid_line: bool) -> None:
        """Raises BenchFault if anything could not be read, since it may have been an accept."""
        if self._doubt:
            raise BenchFault(f"the TOE sent {self._doubt}; {_CURES[self._doubt]}")
        if self._details and not self._results:
            raise BenchFault(f"the TOE sent {min(self._details)}, but no result")
        if is_mid_line:
            raise BenchFault("a line broke off; check the cable, or set `prompt` if it is one")

    def result(self, is_mid_line: bool) -> Decision | Undecided:
        kind, groups = self._results[-1]
        self._results[-1] = Message(kind, self._details | groups)  # some TOEs send these after it
        kinds, last = {message.kind for message in self._results}, self._results[-1]
        if last.kind == "accept":
            return self._accept(last, kinds, "after")
        for message in self._results:
            if message.kind == "accept" and "token" in message.groups:
                return self._accept(message, kinds, "before")
        self.refuse_doubt(is_mid_line)
        if "accept" in kinds or (last.kind in ("error", "absent") and len(kinds) > 1):
            raise BenchFault(f"one presentation got {' and '.join(sorted(kinds))}")
        if last.kind == "absent":
            raise ReferenceLost
        if last.kind == "error":
            return undecided(last)
        return Decision(False, _score(last), "attack" in kinds, note=last.groups.get("reason"))

    def _accept(self, last: Message, kinds: set[str], when: str) -> Decision:
        is_another = False
        if self._tells_who:
            named = {_plain(h.groups.get("who", "")) for h in self._results if h.kind == "accept"}
            if len(named) > 1 or "who" not in last.groups:
                raise BenchFault("the TOE accepted, but did not name one reference")
            is_another = named != {_plain(self._reference)}
        others = " and ".join(sorted(kinds - {"accept"}))
        note = f"accepted {when} {others}" if others else None
        return Decision(True, _score(last), "attack" in kinds, is_another, note)


def undecided(error: Message) -> Undecided:
    return Undecided(error.groups.get("reason") or "the TOE reported an error")


def _plain(who: str) -> str:
    """Returns a reference as it is compared: a TOE may print 7 as 0007, and a name in capitals."""
    return who.strip().lstrip("0").casefold()


def _score(message: Message) -> float | None:
    with suppress(KeyError, ValueError):
        return float(message.groups["score"].replace(",", "."))
    return None
