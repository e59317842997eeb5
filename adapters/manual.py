"""A closed TOE: the tester works it, and keys in what it showed."""

from typing import Annotated, Literal

from harness.method.schema import any_spelling
from harness.ports import (
    WIRING,
    Adapter,
    AdapterOptions,
    BenchFault,
    Decision,
    Enrolled,
    Options,
    Pause,
    Presenter,
    Request,
    Seconds,
    Undecided,
)

_FAULT = "the bench failed, or the wrong thing was presented (VOID)"


class ManualOptions(AdapterOptions):
    # It is a person who is waited for.
    timeout_s: Seconds = 3600
    device_timeout_s: Annotated[Seconds, WIRING] = 3600
    # It only opens or not; it says whom it found; or it is told whom to check.
    mode: Annotated[Literal["unlocks", "identifies", "verifies"], any_spelling()] = "unlocks"
    flags_attacks: bool = False


class ManualAdapter(Adapter[ManualOptions]):
    schema = ManualOptions

    def __init__(self, options: ManualOptions, presenter: Presenter[Options]) -> None:
        super().__init__(options, presenter)
        self.holds_one = options.mode == "unlocks"
        self.identifies = options.mode == "identifies"
        self.flags_attacks = options.flags_attacks

    async def check(self) -> None:
        raise Pause("nobody keyed in the result")  # which says nothing about the TOE

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        label = request.pseudonym
        await request.storing(label)
        choices = {"y": "it enrolled", "n": "it could not enrol (ERROR)", "f": _FAULT}
        naming = "" if self.holds_one else f" Name the enrolment {label}, or note that beside it."
        match await self.presenter.ask(f"Did the TOE enrol them?{naming}", choices):
            case "y":
                return Enrolled(label)
            case "n":
                return Undecided("the TOE could not enrol")
        raise BenchFault("reported by the tester")

    async def verify(self, request: Request) -> Decision | Undecided:
        choices = {"m": "accepted (MATCH)", "n": "rejected (NON_MATCH)"}
        if self.identifies:
            choices["m"] = f"accepted as {request.cue.place.subject}, {request.reference} (MATCH)"
            choices["o"] = "accepted as somebody else"
        if self.flags_attacks:
            choices["a"] = "rejected as an attack"
        choices |= {"e": "no decision (ERROR)", "f": _FAULT}
        match key := await self.presenter.ask("What did the TOE show?", choices):
            case "f":
                raise BenchFault("reported by the tester")
            case "e":
                return Undecided("the TOE showed no decision")
        return Decision(key in "mo", attack_detected=key == "a", as_somebody_else=key == "o")

    async def remove(self, reference: str) -> bool:
        choices = {"y": "it is deleted", "n": "it was not there"}
        which = "that was made last" if self.holds_one else reference
        question = f"Delete the enrolment {which} from the TOE."
        return await self.presenter.ask(question, choices) == "y"
