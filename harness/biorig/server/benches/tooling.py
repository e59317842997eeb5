"""A TOE that the lab's own tooling drives: it is handed each task, and posts the outcome."""

from dataclasses import dataclass
from typing import Annotated, Literal

from biorig.errors import BadInput
from biorig.method.events import IN_A_NOTE
from biorig.plugin import (
    WIRING,
    BenchFault,
    Decision,
    Detection,
    Enrolled,
    Identity,
    Pause,
    Request,
    Seconds,
    Undecided,
)
from biorig.plugin.adapter import RelayedAdapter, RelayedOptions
from biorig.server.benches.awaited_sample import AwaitedSample
from biorig.server.benches.screen import Kind, Prompt, ScreenOptions, ScreenPresenter

Word = Literal[
    "accepted", "rejected", "bona_fide", "attack", "enrolled", "removed", "absent", "error", "fault"
]

WORDS: dict[Kind, tuple[Word, ...]] = {
    "enrol": ("enrolled", "error", "fault"),
    "verify": ("accepted", "rejected", "error", "fault"),
    "detect": ("bona_fide", "attack", "error", "fault"),
    "remove": ("removed", "absent", "fault"),
}


@dataclass(frozen=True)
class Observation:
    """What the TOE did. Whether that is a MATCH is for the method to say."""

    result: Word
    score: float | None = None
    attack_detected: bool = False
    as_somebody_else: bool = False
    reason: str | None = None
    transaction: str | None = None
    sample: AwaitedSample | None = None

    def refuse_unless_it_answers(self, prompt: Prompt) -> None:
        if prompt.kind not in WORDS:
            raise BadInput("this prompt takes an answer, and not an outcome")
        if self.result not in WORDS[prompt.kind]:
            raise BadInput(f"result: to {prompt.kind}, give one of {', '.join(WORDS[prompt.kind])}")
        if self.attack_detected and self.result == "bona_fide":
            raise BadInput("attack_detected: it contradicts the result bona_fide")
        if self.attack_detected and self.result not in ("accepted", "rejected", "attack"):
            raise BadInput("attack_detected: it goes with a decision, such as rejected")
        if self.as_somebody_else and self.result != "accepted":
            raise BadInput("as_somebody_else: it goes with the result accepted")


class ToolingOptions(RelayedOptions):
    timeout_s: Seconds = 300
    device_timeout_s: Annotated[Seconds, WIRING] = 300
    simulated: bool = False  # the tooling drives no real TOE


class ToolingAdapter(RelayedAdapter[ToolingOptions]):
    """Puts each task to the tooling. It knows crew ids, so its words go only into a note."""

    schema = ToolingOptions

    def __init__(self, options: ToolingOptions) -> None:
        # No ATTEMPT begins, and so no time runs, until the tooling asks for it.
        self._screen = ScreenPresenter(ScreenOptions(confirm_each=True), None)
        super().__init__(options, self._screen)

    async def open(self) -> Identity:
        return Identity(self.options.scale.facts() if self.options.detects else {})

    async def check(self) -> None:
        raise Pause("the tooling posted no outcome in time")  # which says nothing about the TOE

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        await request.storing(request.pseudonym)
        seen = await self._hand_out("enrol", request.pseudonym, request)
        if seen.result == "error":
            return Undecided("the TOE could not enrol")
        return Enrolled(request.pseudonym)

    async def verify(self, request: Request) -> Decision | Undecided:
        seen = await self._hand_out("verify", request.reference, request)
        if seen.result == "error":
            return Undecided("the TOE reached no decision")
        return Decision(
            seen.result == "accepted",
            seen.score,
            seen.attack_detected,
            seen.as_somebody_else,
            transaction=seen.transaction and IN_A_NOTE,
        )

    async def detect(self, request: Request) -> Detection | Undecided:
        seen = await self._hand_out("detect", None, request)
        if seen.result == "error":
            return Undecided("the TOE reached no decision")
        bona_fide = seen.result == "bona_fide"
        return Detection(
            bona_fide=bona_fide,
            score=seen.score,
            note=self.options.scale.remark(bona_fide, seen.score),
            transaction=seen.transaction and IN_A_NOTE,
        )

    async def remove(self, reference: str, template: bytes | None) -> bool:
        return (await self._hand_out("remove", reference)).result == "removed"

    async def _hand_out(
        self, kind: Kind, reference: str | None, request: Request | None = None
    ) -> Observation:
        text = f"Delete {reference} from the TOE." if kind == "remove" else self._screen.screen.task
        seen: Observation = await self._screen.put(Prompt(kind, text, reference=reference))
        if request and (seen.reason or seen.transaction):
            request.keep_note(seen.reason or "", seen.transaction)
        if request and seen.sample:
            request.keep(seen.sample)
        if seen.result == "fault":
            raise BenchFault("reported by the tooling")
        return seen
