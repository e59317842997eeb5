"""Has a tester key in the TOE's decision, and then its score."""

from asyncio import CancelledError
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from biorig.plugin import PadScale, Pause, Presenter
from biorig_adapters.shown_score import read_score

_ON_A_CONTRADICTION = {
    "t": "type the score again",
    "r": "key in the result again",
    "c": "both are correct: the TOE showed just that",
}


@dataclass
class KeyedResult:
    """A decision that was keyed in. Whatever happens while its score is asked for, it stands."""

    key: str
    choices: Mapping[str, str]  # the decisions that it can be corrected to, by key
    passes: Mapping[str, bool]  # by key, for those decisions that the score accounts for
    scale: PadScale
    score_range: tuple[float, float] | None
    score: float | None = None
    _first_key: str = field(init=False)

    def __post_init__(self) -> None:
        self._first_key = self.key

    @property
    def note(self) -> str | None:
        """What the journal must say of it: no correction goes unseen."""
        notes = [self._contradiction]
        if self.key != self._first_key:
            notes.append(f"first keyed in as: {self.choices[self._first_key]}")
        return "; ".join(filter(None, notes)) or None

    @property
    def _contradiction(self) -> str | None:
        passed = self.passes.get(self.key)
        return None if passed is None else self.scale.remark(passed, self.score)

    async def add_score(self, presenter: Presenter[Any]) -> None:
        """Asks for the score, and queries one that contradicts the decision."""
        with suppress(Pause, CancelledError):  # the run pauses once the result is on disk
            self.score = await self._typed(presenter)
            while self._contradiction:
                question = (
                    f"The score {self.score:g} does not fit “{self.choices[self.key]}”, "
                    f"since the threshold is {self.scale.threshold:g}. Look at the TOE again."
                )
                match await presenter.ask(question, _ON_A_CONTRADICTION):
                    case "t":
                        self.score = await self._typed(presenter)
                    case "r":
                        self.key = await presenter.ask("What did the TOE show?", self.choices)
                    case _:
                        return

    async def _typed(self, presenter: Presenter[Any]) -> float | None:
        slip, limits = "", self.score_range or ()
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
