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
from biorig_adapters.keyed_result import QUESTION, Choice, KeyedResult, in_words

_ACCEPT, _REJECT, _FLAG = Decision(True), Decision(False), Decision(False, attack_detected=True)
_REJECTS = {"n": Choice("rejected (NON_MATCH)", _REJECT)}
# APCER counts each attack that is not flagged, so no choice may say just "rejected".
_REJECTS_WITH_FLAG = {
    "a": Choice("rejected as an attack, or as not live (NON_MATCH)", _FLAG, goes_by_score=False),
    "n": Choice("not recognised, and NOT called an attack (NON_MATCH)", _REJECT),
}
_FINDINGS = {"b": Choice("live (bona fide)", _ACCEPT), "a": Choice("not live (an attack)", _FLAG)}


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
        choices = {"m": Choice("accepted (MATCH)", _ACCEPT)}
        if self.can(Identifies):
            choices = {
                "m": Choice(f"accepted as {place.subject}, {request.reference} (MATCH)", _ACCEPT),
                "o": Choice("accepted as somebody else", Decision(True, as_somebody_else=True)),
            }
        elif not self.can(Unlocks):
            question = f"Claim {place.claim or place.subject}, {request.reference}. {question}"
        choices |= _REJECTS_WITH_FLAG if self.can(FlagsAttacks) else _REJECTS
        return await self._keyed(request, question, choices, "no decision (ERROR)")

    async def detect(self, request: Request) -> Detection | Undecided:
        silence = "no response, or it asks to try again"
        if isinstance(keyed := await self._keyed(request, QUESTION, _FINDINGS, silence), Undecided):
            return keyed
        return Detection(bona_fide=keyed.accepted, score=keyed.score, note=keyed.note)

    async def _keyed(
        self, request: Request, question: str, choices: Mapping[str, Choice], silence: str
    ) -> Decision | Undecided:
        """Returns what the tester keys in."""
        options, words = self.options, {**in_words(choices), "e": silence, "f": tester.FAULT}
        if (key := await tester.ask(self.presenter, question, words, timed=True)) == "e":
            return Undecided("the TOE showed no decision")
        keyed = KeyedResult(choices[key], choices, options.scale, options.score_range)
        if options.asks_score:
            await keyed.add_score(self.presenter, request)
        return keyed.decision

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
