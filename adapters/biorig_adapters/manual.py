"""A closed TOE: the tester works it, and keys in what it showed."""

from typing import Annotated

from biorig.plugin import (
    WIRING,
    Decision,
    Enrolled,
    FlagsAttacks,
    Identifies,
    Pause,
    Request,
    Seconds,
    Undecided,
    Unlocks,
)
from biorig.plugin.adapter import RelayedAdapter, RelayedOptions
from biorig_adapters import tester


class ManualOptions(RelayedOptions):
    # It is a person who is waited for.
    timeout_s: Seconds = 3600
    device_timeout_s: Annotated[Seconds, WIRING] = 3600


class ManualAdapter(RelayedAdapter[ManualOptions]):
    schema = ManualOptions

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
        place, question = request.cue.place, "What did the TOE show?"
        choices = {"m": "accepted (MATCH)", "n": "rejected (NON_MATCH)"}
        if self.can(Identifies):
            choices["m"] = f"accepted as {place.subject}, {request.reference} (MATCH)"
            choices["o"] = "accepted as somebody else"
        elif not self.can(Unlocks):
            question = f"Claim {place.claim or place.subject}, {request.reference}. {question}"
        if self.can(FlagsAttacks):
            choices["a"] = "rejected as an attack"
        choices |= {"e": "no decision (ERROR)", "f": tester.FAULT}
        key = await tester.ask(self.presenter, question, choices, timed=True)
        if key == "e":
            return Undecided("the TOE showed no decision")
        return Decision(key in "mo", attack_detected=key == "a", as_somebody_else=key == "o")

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
