"""A presenter whose tester is elsewhere. Each prompt has an id, and takes one answer."""

import asyncio
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any, Literal, Self

from biorig.errors import BadInput, NotAllowed
from biorig.plugin import Attempt, Cue, Options, Outcome, Pause, Presenter, Progress, Simulator
from biorig.plugin.prompt_text import (
    Readiness,
    count_in_words,
    is_good_for_toe,
    label_in_words,
    offerings_in_words,
    outcome_in_words,
    task_in_words,
)

Kind = Literal["ready", "question", "measure", "score", "enrol", "verify", "detect", "remove"]


class StalePrompt(NotAllowed):
    def __init__(self) -> None:
        super().__init__(
            "that prompt was already answered or has expired; fetch the current prompt"
        )


@dataclass(frozen=True)
class Prompt:
    """What the bench waits for a tester or the lab's tooling to answer."""

    kind: Kind
    text: str
    choices: dict[str, str] = field(default_factory=dict)  # of a question, by key
    last: str | None = None  # of a measurement: the value before
    reference: str | None = None  # for tooling: what to enrol as, to claim or to remove
    id: str = field(default_factory=lambda: secrets.token_hex(16))


@dataclass(frozen=True)
class Result:
    """The last ATTEMPT, as the screen shows it."""

    seq: int
    cue: Cue
    outcome: Outcome
    word: str
    reason: str | None
    is_good_for_toe: bool | None

    @classmethod
    def of(cls, seq: int, cue: Cue, attempt: Attempt) -> Self:
        outcome, is_flagged = attempt.outcome, attempt.attack_detected and cue.kind.needs_reference
        flag = "taken for an attack" if is_flagged else None  # elsewhere the word says so
        word, is_good = outcome_in_words(cue, outcome), is_good_for_toe(cue, attempt)
        return cls(seq, cue, outcome, word, attempt.reason or flag, is_good)

    def withdrawn(self) -> Self:
        void = Outcome.VOID
        return replace(self, outcome=void, word="Withdrawn", reason=None, is_good_for_toe=None)


@dataclass(frozen=True)
class Screen:
    """All that a tester needs to see."""

    cue: Cue | None = None
    task: str = ""
    count: str = ""
    label: str = ""  # which enrolment to name or to pick, where the tester works the TOE
    # Only for a multimodal TOE: what each modality gets, or those that are to be presented now.
    offerings: dict[str, str] = field(default_factory=dict)
    phase: Literal["wait", "present", "lift"] = "wait"
    prompt: Prompt | None = None
    last: Result | None = None


class ScreenOptions(Options):
    confirm_each: bool = False


class ScreenPresenter(Presenter[ScreenOptions]):
    """Keeps a `Screen` up to date, and takes the answers to its prompts."""

    schema = ScreenOptions
    attended = True

    def __init__(self, options: ScreenOptions, simulator: Simulator[Any] | None) -> None:
        super().__init__(options, simulator)
        self.screen = Screen()
        self.last_seq = 0  # of the newest ATTEMPT on disk, which `tell` is not told
        self.waiting_since: float | None = None
        self.on_change: Callable[[], None] = lambda: None
        self._readiness = Readiness()
        self._answer: asyncio.Future[Any] | None = None
        self._dismissal: str | None = None

    async def ready(self, cue: Cue, progress: Progress) -> None:
        self._turn_to(cue)
        if self._readiness.is_needed(cue) or self.options.confirm_each:
            await self.put(Prompt("ready", "Ready?"))
            self._readiness.confirm(cue)

    async def present(self, cue: Cue) -> None:
        self._change(phase="present", offerings=offerings_in_words(cue))
        await super().present(cue)

    async def lift(self) -> None:
        if self.screen.phase == "present":
            self._change(phase="lift")
        await super().lift()

    def tell(self, cue: Cue, attempt: Attempt) -> None:
        self._readiness.after(attempt.outcome, attempt.reason)
        self._change(phase="lift", last=Result.of(self.last_seq, cue, attempt))

    def turn_to_reference(self, owner: str | None) -> None:
        super().turn_to_reference(owner)
        self.screen = Screen(last=self.screen.last)
        self.on_change()

    async def ask(self, question: str, choices: Mapping[str, str]) -> str:
        return str(await self.put(Prompt("question", question, dict(choices))))

    async def ask_score(self, question: str) -> str:
        return str(await self.put(Prompt("score", question))).strip()

    async def measure(self, cue: Cue, what: str, last: str | None) -> str:
        self._turn_to(cue)
        return str(await self.put(Prompt("measure", what, last=last))) or last or ""

    async def put(self, prompt: Prompt) -> Any:
        """Shows a prompt, and returns its answer."""
        if self._dismissal:
            raise Pause(self._dismissal)
        self._answer, self.waiting_since = asyncio.get_running_loop().create_future(), monotonic()
        self._change(prompt=prompt)
        try:
            return await self._answer
        finally:
            if self.screen.prompt is prompt:
                self._take_down()

    def in_hand(self, id_: str) -> Prompt:
        """Returns the open prompt, or raises StalePrompt unless it has that id."""
        prompt, answer = self.screen.prompt, self._answer
        if not (prompt and prompt.id == id_ and answer and not answer.done()):
            raise StalePrompt
        return prompt

    def answer(self, id_: str, answer: object) -> None:
        prompt = self.in_hand(id_)
        if prompt.choices and answer not in prompt.choices:
            raise BadInput(f"answer: give one of {', '.join(prompt.choices)}")
        assert self._answer
        self._answer.set_result(answer)
        self._take_down()

    def dismiss(self, reason: str) -> None:
        """Stops waiting for answers, since the sitting is to pause."""
        self._dismissal = reason
        if (prompt := self.screen.prompt) and (prompt.reference or prompt.kind == "detect"):
            return  # tooling may be about to post what it saw, so it gets a device's grace
        if self._answer and not self._answer.done():
            self._answer.set_exception(Pause(reason))

    def withdrawn(self, seq: int) -> None:
        """Shows that an ATTEMPT was withdrawn, and has the next one confirmed."""
        self._readiness.after(Outcome.VOID, None)
        if (last := self.screen.last) and last.seq == seq:
            self._change(last=last.withdrawn())

    def _take_down(self) -> None:
        self.waiting_since = None
        self._change(prompt=None)

    def _turn_to(self, cue: Cue) -> None:
        task, count, offerings = task_in_words(cue), count_in_words(cue), offerings_in_words(cue)
        self._change(
            cue=cue,
            task=task,
            count=count,
            offerings=offerings,
            label=label_in_words(cue),
            phase="wait",
        )

    def _change(self, **changes: Any) -> None:
        self.screen = replace(self.screen, **changes)
        self.on_change()
