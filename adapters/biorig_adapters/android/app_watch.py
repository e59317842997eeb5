"""Reads an app's result for one presentation from its log lines and its screen."""

import re
from contextlib import suppress
from typing import Any

from biorig.plugin import BenchFault, Decision, Pause, Undecided
from biorig_adapters.android.base import PhoneAdapter
from biorig_adapters.android.evidence import Result
from biorig_adapters.android.options import Pattern, Patterns
from biorig_adapters.android.watch import Watch


class AppPatterns(Patterns):
    accept: Pattern | None = None
    reject: Pattern | None = None
    attack: Pattern | None = None  # a reject, as an attack
    error: Pattern | None = None
    locked_out: Pattern | None = None
    enrolled: Pattern | None = None
    ready: Pattern | None = None


class AppWatch(Watch):
    """Keeps only what each text means, since an app may show a name."""

    def __init__(
        self, adapter: PhoneAdapter[Any], package: str, screen: AppPatterns, is_enrolment: bool
    ) -> None:
        super().__init__(adapter)
        self._package = package
        self._screen = screen
        self._is_enrolment = is_enrolment
        self._seen: set[str] = set()
        self._score: float | None = None
        self._is_ambiguous = False
        self._is_blind = False  # the last dump of the screen failed
        self._has_ended = False

    def read(self, source: str, patterns: AppPatterns, text: str) -> None:
        matches = patterns.matches(text)
        if "accept" in matches and matches.keys() & {"reject", "attack", "error", "locked_out"}:
            self._is_ambiguous = True  # as "verified" is also in "not verified"
            self.adapter.trace(f"{source}: one text is {' and '.join(matches)}")
            return
        for meaning, match in matches.items():
            if meaning not in self._seen:
                self.adapter.trace(f"{source}: {meaning}")
                self._note_score(match)
            self._seen.add(meaning)

    def _note_score(self, match: re.Match[str]) -> None:
        if "accept" not in self._seen:
            with suppress(ValueError):
                self._score = float(match.groupdict().get("score") or "")

    async def is_ready(self, says_so: bool) -> bool:
        """Returns whether the app awaits a sample. Raises if it already shows an old result."""
        await self.look()
        await self.phone.log.catch_up()
        if "accept" in self._seen:
            self.adapter.remember_accept()
        if "locked_out" in self._seen:
            raise Pause("the app is locked out; end that, then resume")
        if self._is_ambiguous or self._seen & {"accept", "reject", "attack", "error"}:
            raise BenchFault("the app showed a result before anyone was asked to present")
        if self._is_enrolment and "enrolled" in self._seen:
            raise Pause("the app holds an enrolment that is not this evaluation's; delete it")
        return "ready" in self._seen if says_so else not self._is_blind

    async def look(self) -> object:
        if any(pattern for _, pattern in self._screen):
            texts = await self.phone.screen_texts(self._package)
            self._is_blind = texts is None
            for text in texts or ():
                self.read("screen", self._screen, text)
        self._has_ended = not await self.phone.is_running(self._package)
        return len(self._seen), self._has_ended

    async def last_look(self) -> None:
        await self.look()
        await self.phone.log.catch_up()
        if isinstance(self.result(), Decision):
            return
        lock = await self.phone.lock_state()
        if lock.showing or not lock.awake:
            raise BenchFault("the phone locked itself; set its screen to stay on")
        if self._is_blind and not self.result():
            raise BenchFault("the app's screen could not be read; it must stand still for a second")

    async def shut(self) -> None:
        await self.phone.stop_app(self._package)
        await self.phone.log.catch_up()

    def result(self) -> Result | None:
        seen = self._seen
        rejected = bool(seen & {"reject", "attack"})
        if self._is_ambiguous and "accept" not in seen:
            return BenchFault("one text fits the accept pattern and another; make them stricter")
        if self._is_enrolment:
            if "enrolled" in seen:
                return Decision(True)
            if rejected:
                return Undecided("the TOE could not enrol")
        elif "accept" in seen:
            note = "disagreement: the app both accepted and rejected" if rejected else None
            return Decision(True, self._score, note=note)
        elif rejected:
            return Decision(False, self._score, attack_detected="attack" in seen)
        if "locked_out" in seen:
            return BenchFault("the app is locked out, and gave no decision")
        if "error" in seen:
            return Undecided("the app reported an error")
        return Undecided("the app ended without a decision") if self._has_ended else None
