"""Plays outcomes from a file, to try a profile out."""

import re
from typing import Annotated

from biorig.errors import BadInput
from biorig.files.formats.text import MIB, read_text
from biorig.method.profile.fields import suggestion
from biorig.plugin import (
    WIRING,
    Adapter,
    AdapterOptions,
    BenchFault,
    Decision,
    Enrolled,
    Enrols,
    FilePath,
    FlagsAttacks,
    Options,
    Pause,
    Presenter,
    Request,
    Undecided,
    Verifies,
)

MAX_SCRIPT_BYTES = 64 * MIB

_WORDS: dict[str, Decision | Undecided | None] = {
    "match": Decision(accepted=True),
    "non_match": Decision(accepted=False),
    "attack_detected": Decision(accepted=False, attack_detected=True),
    "error": Undecided("scripted error"),
    "fault": None,
}
_WORD = re.compile(r"[^\s,;]+")


class ScriptedOptions(AdapterOptions):
    outcomes: Annotated[FilePath, WIRING]  # not frozen, so that words can be added


class ScriptedAdapter(Adapter[ScriptedOptions], Enrols, Verifies, FlagsAttacks):
    schema = ScriptedOptions
    simulated = True

    def __init__(self, options: ScriptedOptions, presenter: Presenter[Options]) -> None:
        super().__init__(options, presenter)
        text = read_text(options.outcomes, MAX_SCRIPT_BYTES).lower().replace("-", "_")
        self._script: list[Decision | Undecided | None] = []
        for number, line in enumerate(text.splitlines(), 1):
            try:
                self._script += (_WORDS[word[0]] for word in _WORD.finditer(line.partition("#")[0]))
            except KeyError as unknown:
                word = unknown.args[0][:40]
                raise BadInput(
                    f"{options.outcomes}: line {number}: unknown word {word!r}; "
                    + suggestion(word, _WORDS)
                ) from None

    async def check(self) -> None:
        """There is no device that could fail."""

    async def arm(self, request: Request) -> None:
        if request.reference and request.answered >= len(self._script):
            raise Pause(f"all {len(self._script)} words of the outcomes file are used; add more")

    async def enrol(self, request: Request) -> Enrolled:
        return Enrolled(request.pseudonym)

    async def verify(self, request: Request) -> Decision | Undecided:
        if result := self._script[request.answered]:
            return result
        raise BenchFault("scripted fault")

    async def remove(self, reference: str, template: bytes | None) -> bool:
        return True
