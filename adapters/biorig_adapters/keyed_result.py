"""Has a tester key in the TOE's score, after its decision."""

from asyncio import CancelledError
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from biorig.plugin import Decision, PadScale, Pause, Presenter, Request
from biorig_adapters.shown_score import read_score

QUESTION = "What did the TOE show?"

_ON_A_CONTRADICTION = {
    "t": "type the score again",
    "r": "key in the result again",
    "c": "both are correct: the TOE showed just that",
}


class Choice(NamedTuple):
    words: str
    decision: Decision
    goes_by_score: bool = True  # a matcher's score says nothing of an attack that was flagged


def in_words(choices: Mapping[str, Choice]) -> dict[str, str]:
    return {key: choice.words for key, choice in choices.items()}


@dataclass
class KeyedResult:
    """A decision that was keyed in. Whatever happens while its score is asked for, it stands."""

    chosen: Choice
    choices: Mapping[str, Choice]  # that it can be corrected to, by key
    scale: PadScale
    score_range: tuple[float, float] | None
    score: float | None = None
    _first: Choice = field(init=False)

    def __post_init__(self) -> None:
        self._first = self.chosen

    @property
    def decision(self) -> Decision:
        """It as it stands, with what the journal must say of it: no correction goes unseen."""
        notes = [self._contradiction]
        if self.chosen != self._first:
            notes.append(f"first keyed in as: {self._first.words}")
        note = "; ".join(filter(None, notes)) or None
        return replace(self.chosen.decision, score=self.score, note=note)

    @property
    def _contradiction(self) -> str | None:
        _, decision, goes_by_score = self.chosen
        return self.scale.remark(decision.accepted, self.score) if goes_by_score else None

    async def add_score(self, presenter: Presenter[Any], request: Request) -> None:
        """Asks for the score, and queries one that contradicts the decision."""
        with suppress(Pause, CancelledError):  # the run pauses once the result is on disk
            await request.decided(self.decision)
            self.score = await self._typed(presenter)
            while self._contradiction:
                await request.decided(self.decision)
                question = (
                    f"The score {self.score:g} does not fit “{self.chosen.words}”, "
                    f"since the threshold is {self.scale.threshold:g}. Look at the TOE again."
                )
                match await presenter.ask(question, _ON_A_CONTRADICTION):
                    case "t":
                        self.score = await self._typed(presenter)
                    case "r":
                        key = await presenter.ask(QUESTION, in_words(self.choices))
                        self.chosen = self.choices[key]
                    case _:
                        return

    async def _typed(self, presenter: Presenter[Any]) -> float | None:
        slip, limits = f"Keyed in: {self.chosen.words}. ", self.score_range or ()
        while text := await presenter.ask_score(
            f"{slip}Type the TOE's score, or nothing for none."
        ):
            score = read_score(text, self.scale.threshold, *limits)
            if score is None:
                slip = f"{text[:30]!r} is no number such as 0.87, 0,87 or 87%. "
            elif limits and not limits[0] <= score <= limits[1]:
                slip = f"{score:g} is not from {limits[0]:g} to {limits[1]:g}. "
            else:
                return score
        return None
