"""What the lines that followed one presentation amount to.

Lines come in order, so an old one can only come before the right one. Hence the last result is
this presentation's, and an accept is in doubt only if another result follows it and it bears no
token.
"""

from contextlib import suppress

from biorig.plugin import BenchFault, Decision, ReferenceLost, Undecided
from biorig_adapters.serial_lines.connection import GARBLED, UNKNOWN, Message

RESULTS = ("accept", "reject", "attack", "error", "absent")

_CURES = {
    GARBLED: "check the cable and `baud`",
    UNKNOWN: "if it is harmless, it belongs in the pattern ignore",
}


class Reading:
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
