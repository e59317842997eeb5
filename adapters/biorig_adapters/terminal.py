"""Prompts a tester on standard error, which leaves standard output to --json."""

import asyncio
import io
import os
from collections.abc import Container, Mapping
from contextlib import suppress
from threading import Thread
from time import monotonic
from typing import Any

from rich.console import Console

from biorig.plugin import (
    Attempt,
    Cue,
    Options,
    Pause,
    PausedByTester,
    Presenter,
    Progress,
    Simulator,
    prompt_text,
)

_STDIN = 0
_MAX_LINE_BYTES = 1024

_STYLES = {True: "green", False: "red", None: "yellow"}  # by whether it is good for the TOE


class Keyboard:
    """Reads lines from standard input, without blocking the event loop."""

    def __init__(self) -> None:
        self._lines: asyncio.Queue[str | None] | None = None

    async def line(self) -> str:
        if self._lines is None:
            self._lines = asyncio.Queue()
            arguments = asyncio.get_running_loop(), self._lines
            Thread(target=_read, args=arguments, name="biorig-keyboard", daemon=True).start()
        # A key that was pressed before the question does not answer it. A pipe is a script.
        while os.isatty(_STDIN) and not self._lines.empty():
            self._or_pause(self._lines.get_nowait())
        return self._or_pause(await self._lines.get())

    def _or_pause(self, line: str | None) -> str:
        if line is None:
            self._lines = None
            raise Pause("standard input has ended, and the tester is needed; run it at a terminal")
        return line


def _read(loop: asyncio.AbstractEventLoop, lines: asyncio.Queue[str | None]) -> None:
    with suppress(RuntimeError):  # the loop has closed
        # Unbuffered: Python cannot exit while a thread waits inside sys.stdin.
        with suppress(OSError), io.FileIO(_STDIN, closefd=False) as stdin:
            while line := stdin.readline(_MAX_LINE_BYTES):
                loop.call_soon_threadsafe(lines.put_nowait, line.decode(errors="replace").strip())
        loop.call_soon_threadsafe(lines.put_nowait, None)


class TerminalOptions(Options):
    confirm_each: bool = False  # wait for Enter before every presentation


class TerminalPresenter(Presenter[TerminalOptions]):
    schema = TerminalOptions
    attended = True

    def __init__(self, options: TerminalOptions, simulator: Simulator[Any] | None) -> None:
        super().__init__(options, simulator)
        self._console = Console(
            stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        self._keyboard = Keyboard()
        self._pace = Pace()
        self._readiness = prompt_text.Readiness()
        self._is_touching = False
        self._pause: Pause | None = None  # it holds even if an adapter has a result to give first

    async def ready(self, cue: Cue, progress: Progress) -> None:
        self._pause_if_due()
        place = cue.place
        self._say("")
        if self._readiness.is_new(cue):
            self._say(f"TEST {place.test}, SETTING {place.setting}", "bold")
        mark = "SIMULATED. " if self.simulator else ""
        count, pace = prompt_text.count_in_words(cue), self._pace.in_words(progress, monotonic())
        self._say(f"{mark}{count}  [{pace}]")
        if cue.time:
            self._say(f"Time: {cue.time}")
        self._say(prompt_text.task_in_words(cue), "bold magenta" if cue.species else "bold cyan")
        if cue.label:
            self._say(prompt_text.label_in_words(cue), "cyan")
        if cue.species:
            for modality, offered in prompt_text.offerings_in_words(cue).items():
                self._say(f"  {modality}: {offered}", "cyan")
        if cue.instructions:
            self._say(cue.instructions, "cyan")
        if self._readiness.is_needed(cue) or self.options.confirm_each:
            await self._key([""], "Press Enter when ready, or q and Enter to pause.")
            self._readiness.confirm(cue)

    async def present(self, cue: Cue) -> None:
        what = "; ".join(map(", ".join, prompt_text.offerings_in_words(cue).items()))
        self._say(f"Present now: {what}." if what else "Present now.", "bold")
        self._is_touching = True
        await super().present(cue)

    async def lift(self) -> None:
        if self._is_touching:
            self._say("Lift off.", "bold")
        await super().lift()

    def tell(self, cue: Cue, attempt: Attempt) -> None:
        outcome, reason = attempt.outcome, attempt.reason
        self._is_touching = False
        self._readiness.after(outcome, reason)
        word = prompt_text.outcome_in_words(cue, outcome)
        style = _STYLES[prompt_text.is_good_for_toe(cue, attempt)]
        self._say(f"{word}{f' ({reason})' if reason else ''}. Lift off.", f"bold {style}")

    async def ask(self, question: str, choices: Mapping[str, str]) -> str:
        self._say(question, "bold")
        for key, meaning in choices.items():
            self._say(f"  {key}  {meaning}")
        prompt = f"Type one of {', '.join(choices)} (or q to pause), then Enter."
        return await self._key(choices, prompt)

    async def ask_score(self, question: str) -> str:
        self._say(question, "bold")
        return await self._line()

    async def measure(self, cue: Cue, what: str, last: str | None) -> str:
        self._pause_if_due()
        place = cue.place
        self._say(f"\nTEST {place.test}, SETTING {place.setting}, before {place.subject}", "bold")
        self._say(f"Type the value of {what}{f', or only Enter for {last}' if last else ''}.")
        return await self._line() or last or ""

    async def _key(self, keys: Container[str], prompt: str) -> str:
        while True:
            self._say(prompt)
            if (key := (await self._line(keys)).lower()) in keys:
                return key

    async def _line(self, keys: Container[str] = ()) -> str:
        """Returns the next line, or pauses if it asks for that and is none of the keys."""
        try:
            text = await self._keyboard.line()
            if text.lower() in ("q", "quit", "pause") and text.lower() not in keys:
                raise PausedByTester("paused by the tester")
        except Pause as pause:
            self._pause = pause
            raise
        return text

    def _pause_if_due(self) -> None:
        pause, self._pause = self._pause, None
        if pause:
            raise pause

    def _say(self, text: str, style: str | None = None) -> None:
        self._console.print(text, style=style)


class Pace(prompt_text.Pace):
    """Puts the progress and the time left into words."""

    def in_words(self, progress: Progress, now: float) -> str:
        words = f"{progress.trials_done:,} of {progress.trials_planned:,} TRIALs done"
        if (seconds := self.seconds_left(progress, now)) is None:
            return words
        hours, minutes = divmod(max(1, round(seconds / 60)), 60)
        return f"{words}, about {f'{hours} h ' if hours else ''}{minutes} min left"
