"""A closed TOE: the tester works it, and keys in what it showed."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import model_validator

from biorig.plugin import (
    WIRING,
    Decision,
    Detection,
    Enrolled,
    FlagsAttacks,
    Identifies,
    Identity,
    Pause,
    Request,
    Seconds,
    Threshold,
    Undecided,
    Unlocks,
)
from biorig.plugin.adapter import RelayedAdapter, RelayedOptions
from biorig.plugin.base import IF_SET
from biorig_adapters import tester
from biorig_adapters.keyed_result import KeyedResult

QUESTION = "What did the TOE show?"


class ManualOptions(RelayedOptions):
    # It is a person who is waited for.
    timeout_s: Seconds = 3600
    device_timeout_s: Annotated[Seconds, WIRING] = 3600
    asks_score: Annotated[bool, IF_SET] = False
    score_range: Annotated[tuple[Threshold, Threshold] | None, IF_SET] = None

    @model_validator(mode="after")
    def _scores_fit(self) -> Self:
        if self.score_range and not self.asks_score:
            raise ValueError("score_range: no score is keyed in; add asks_score = true")
        if self.score_range:
            low, high = self.score_range
            if low >= high:
                raise ValueError("score_range: give the lowest score and then the highest")
            if self.threshold is not None and not low <= self.threshold <= high:
                raise ValueError("threshold: it is outside score_range; give both on one scale")
        return self


class ManualAdapter(RelayedAdapter[ManualOptions]):
    schema = ManualOptions

    async def open(self) -> Identity:
        options = self.options
        return Identity(options.scale.facts() if options.detects and options.asks_score else {})

    async def check(self) -> None:
        raise Pause("nobody keyed in the result")  # which says nothing about the TOE

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        label = request.pseudonym
        await request.storing(label)
        naming = f" Name {request.cue.place.subject}'s enrolment {label}, or note that beside it."
        question = "Did the TOE enrol them?" + ("" if self.can(Unlocks) else naming)
        failure = await tester.enrol(self.presenter, question, timed=True)
        return failure or Enrolled(label)

    async def verify(self, request: Request) -> Decision | Undecided:
        place, question = request.cue.place, QUESTION
        choices = {"m": "accepted (MATCH)", "n": "rejected (NON_MATCH)"}
        if self.can(Identifies):
            choices["m"] = f"accepted as {place.subject}, {request.reference} (MATCH)"
            choices["o"] = "accepted as somebody else"
        elif not self.can(Unlocks):
            question = f"Claim {place.claim or place.subject}, {request.reference}. {question}"
        if self.can(FlagsAttacks):
            # APCER counts each attack that is not flagged, so no choice may say just "rejected".
            del choices["n"]
            choices["a"] = "rejected as an attack, or as not live (NON_MATCH)"
            choices["n"] = "not recognised, and NOT called an attack (NON_MATCH)"
        passes = {"m": True, "o": True, "n": False}
        if not (keyed := await self._keyed(question, choices, passes, "no decision (ERROR)")):
            return Undecided("the TOE showed no decision")
        key = keyed.key
        return Decision(key in "mo", keyed.score, key == "a", key == "o", keyed.note)

    async def detect(self, request: Request) -> Detection | Undecided:
        choices = {"b": "live (bona fide)", "a": "not live (an attack)"}
        silence = "no response, or it asks to try again"
        if not (keyed := await self._keyed(QUESTION, choices, {"b": True, "a": False}, silence)):
            return Undecided("the TOE showed no decision")
        return Detection(bona_fide=keyed.key == "b", score=keyed.score, note=keyed.note)

    async def _keyed(
        self, question: str, decisions: Mapping[str, str], passes: Mapping[str, bool], silence: str
    ) -> KeyedResult | None:
        """Returns the decision that the tester keys in, or None if the TOE showed none."""
        options, choices = self.options, {**decisions, "e": silence, "f": tester.FAULT}
        if (key := await tester.ask(self.presenter, question, choices, timed=True)) == "e":
            return None
        keyed = KeyedResult(key, decisions, passes, options.scale, options.score_range)
        if options.asks_score:
            await keyed.add_score(self.presenter)
        return keyed

    async def was_lost(self, reference: str, owner: str) -> bool:
        which = owner if self.can(Unlocks) else f"{owner}, {reference}"
        question = f"Does the TOE still hold the enrolment of {which}?"
        choices = {"y": "it is there", "n": "it is gone, so they enrol again"}
        return await tester.ask(self.presenter, question, choices) == "n"

    async def remove(self, reference: str, template: bytes | None) -> bool:
        which = "that was made last" if self.can(Unlocks) else reference
        return await tester.remove(
            self.presenter, f"Delete the enrolment {which} from the TOE.", timed=True
        )
