"""A closed TOE: the tester works it, and keys in what it showed."""

from typing import Annotated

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
    shows_who: bool = False  # whether the TOE says which reference matched
    flags_attacks: bool = False


class ManualAdapter(Adapter[ManualOptions]):
    schema = ManualOptions

    def __init__(self, options: ManualOptions, presenter: Presenter[Options]) -> None:
        super().__init__(options, presenter)
        self.holds_one = not options.shows_who
        self.flags_attacks = options.flags_attacks

    async def check(self) -> None:
        raise Pause("nobody keyed in the result")  # which says nothing about the TOE

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        label = request.pseudonym
        await request.storing(label)
        choices = {"y": "it enrolled", "n": "it could not enrol (ERROR)", "f": _FAULT}
        match await self.presenter.ask(f"Enrol on the TOE, as {label}. How did it go?", choices):
            case "y":
                return Enrolled(label)
            case "n":
                return Undecided("the TOE could not enrol")
        raise BenchFault("reported by the tester")

    async def verify(self, request: Request) -> Decision | Undecided:
        choices = {"m": "accepted (MATCH)", "n": "rejected (NON_MATCH)"}
        if self.options.shows_who:
            choices["m"] = f"accepted as {request.reference} (MATCH)"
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
        return await self.presenter.ask(f"Delete {reference} from the TOE.", choices) == "y"
