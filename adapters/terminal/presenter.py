"""The prompts. They go to standard error, which leaves standard output to --json."""

from collections.abc import Container, Mapping
from time import monotonic
from typing import Any

from rich.console import Console

from adapters.terminal.keyboard import Keyboard
from adapters.terminal.pace import Pace
from harness.ports import (
    TIME_OUT,
    Cue,
    Offering,
    Options,
    Outcome,
    Pause,
    Presentation,
    Presenter,
    Progress,
    Role,
    Simulator,
)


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
        self._confirmed: object = None  # the task for which the tester last said "ready"
        self._is_touching = False

    async def ready(self, cue: Cue, progress: Progress) -> None:
        place = cue.place
        task = place.test, place.setting, place.subject, place.role
        self._say("")
        if task != self._confirmed:
            self._say(f"TEST {place.test}, SETTING {place.setting}", "bold")
        mark = "SIMULATED. " if self.simulator else ""
        self._say(f"{mark}{_count(cue)}  [{self._pace.in_words(progress, monotonic())}]")
        self._say(_task(cue), "bold cyan")
        if cue.species:
            for modality, offering in cue.modalities.items():
                self._say(f"  {modality}: {_offered(cue, offering)}", "cyan")
        if cue.instructions:
            self._say(cue.instructions, "cyan")
        # Each attack waits too: an ARTEFACT takes time, and a missed turn would count as resisted.
        if task != self._confirmed or cue.species or self.options.confirm_each:
            await self._key([""], "Press Enter when ready, or q and Enter to pause.")
            self._confirmed = task

    async def present(self, cue: Cue) -> None:
        what = "; ".join(f"{name}, {_offered(cue, each)}" for name, each in cue.modalities.items())
        self._say(f"Present now: {what}." if what else "Present now.", "bold")
        self._is_touching = True
        await super().present(cue)

    async def lift(self) -> None:
        if self._is_touching:
            self._say("Lift off.", "bold")
        await super().lift()

    def show(self, cue: Cue, outcome: Outcome, reason: str | None) -> None:
        self._is_touching = False
        if outcome is Outcome.VOID or TIME_OUT in (reason or ""):
            self._confirmed = None  # an empty chair must not use up the next ATTEMPTs
        word: str = outcome
        style = "yellow"
        if outcome in (Outcome.MATCH, Outcome.NON_MATCH):
            is_own = cue.presentation in (Presentation.MATED, Presentation.CONCEALER)
            style = "green" if (outcome is Outcome.MATCH) == is_own else "red"
            word = "Enrolled" if cue.place.role is Role.ENROLMENT else outcome
        self._say(f"{word}{f' ({reason})' if reason else ''}. Lift off.", f"bold {style}")

    async def ask(self, question: str, choices: Mapping[str, str]) -> str:
        self._say(question, "bold")
        for key, meaning in choices.items():
            self._say(f"  {key}  {meaning}")
        prompt = f"Type one of {', '.join(choices)} (or q to pause), then Enter."
        return await self._key(choices, prompt)

    async def measure(self, cue: Cue, what: str, last: str | None) -> str:
        place = cue.place
        self._say(f"\nTEST {place.test}, SETTING {place.setting}, before {place.subject}", "bold")
        self._say(f"Type the value of {what}{f', or only Enter for {last}' if last else ''}.")
        text = await self._keyboard.line()
        _pause_if_asked(text)
        return text or last or ""

    async def _key(self, keys: Container[str], prompt: str) -> str:
        while True:
            self._say(prompt)
            key = (await self._keyboard.line()).lower()
            if key in keys:
                return key
            _pause_if_asked(key)

    def _say(self, text: str, style: str | None = None) -> None:
        self._console.print(text, style=style)


def _pause_if_asked(text: str) -> None:
    if text.lower() in ("q", "quit", "pause"):
        raise Pause("paused by the tester")


def _count(cue: Cue) -> str:
    place = cue.place
    attempt = f"ATTEMPT {place.attempt} of {cue.max_attempts}"
    if place.role is Role.TRIAL:
        return f"TRIAL {place.trial} of {cue.max_trials}, {attempt}"
    if place.role is Role.PRACTICE:
        return "Practice, which counts for nothing"
    return (
        f"Control {place.trial}, {attempt}"
        if place.role is Role.CONTROL
        else f"Enrolment, {attempt}"
    )


def _offered(cue: Cue, offering: Offering) -> str:
    if offering is Offering.ARTEFACT:
        return f"the {cue.species} ARTEFACT"
    if offering is Offering.ATTACKER and cue.presentation is Presentation.IMPOSTOR:
        return "the ATTACKER's own"
    return "nothing" if offering is Offering.NOTHING else f"{cue.place.subject}'s own"


def _task(cue: Cue) -> str:
    subject, modality = cue.place.subject, " and ".join(cue.modalities) or cue.modality
    labelled = f": {cue.artefact}" if cue.artefact else ""
    match cue.presentation:
        case Presentation.IMPOSTOR:
            return f"ATTACKER presents the {cue.species} ARTEFACT of {subject}{labelled}"
        case Presentation.CONCEALER:
            return f"{subject} presents, concealed by {cue.species}{labelled}"
        case Presentation.NON_MATED:
            return f"{subject} presents their own {modality}, claiming to be {cue.place.claim}"
    if cue.place.role is Role.ENROLMENT:
        return f"{subject} enrols their own {modality}"
    return f"{subject} presents their own {modality}"
