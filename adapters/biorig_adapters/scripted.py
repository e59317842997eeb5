"""Plays outcomes from a file, to try a profile out."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal

from biorig.errors import BadInput
from biorig.files.formats.text import MIB, read_text
from biorig.method.profile.fields import any_spelling, suggestion
from biorig.plugin import (
    WIRING,
    Adapter,
    BenchFault,
    Capability,
    Decision,
    Detection,
    DetectsAttacks,
    Enrolled,
    Enrols,
    FilePath,
    FlagsAttacks,
    Identity,
    Options,
    Pause,
    Presenter,
    Request,
    Undecided,
    Verifies,
)
from biorig.plugin.adapter import MODE_CURES, ModeOptions
from biorig.plugin.base import IF_SET
from biorig_adapters.shown_score import read_score

MAX_SCRIPT_BYTES = 64 * MIB

_WORDS: dict[str, Decision | Undecided | None] = {
    "match": Decision(accepted=True),
    "non_match": Decision(accepted=False),
    "attack_detected": Decision(accepted=False, attack_detected=True),
    "error": Undecided("scripted error"),
    "fault": None,
}
_DETECTION_WORDS = {
    "live": _WORDS["match"],
    "bona_fide": _WORDS["match"],
    "attack": _WORDS["attack_detected"],
    "no_response": _WORDS["error"],
    **_WORDS,
}
_WORD = re.compile(r"[^\s,;]+")


class ScriptedOptions(ModeOptions):
    mode: Annotated[Literal["verifies", "detects"], any_spelling(), IF_SET] = "verifies"
    outcomes: Annotated[FilePath, WIRING]  # not frozen, so that words can be added


class ScriptedAdapter(Adapter[ScriptedOptions], Enrols, Verifies, FlagsAttacks, DetectsAttacks):
    schema = ScriptedOptions
    simulated = True
    cures = MODE_CURES

    def __init__(self, options: ScriptedOptions, presenter: Presenter[Options]) -> None:
        super().__init__(options, presenter)
        text = read_text(options.outcomes, MAX_SCRIPT_BYTES).lower()
        self._script: list[Decision | Undecided | None] = []
        for number, line in enumerate(text.splitlines(), 1):
            try:
                self._script += (self._result(w[0]) for w in _WORD.finditer(line.partition("#")[0]))
            except ValueError as error:
                raise BadInput(f"{options.outcomes}: line {number}: {error}") from None

    def _result(self, text: str) -> Decision | Undecided | None:
        """Reads a word such as `match`, or one with a score, such as `live=0.93`."""
        words = _DETECTION_WORDS if self.options.detects else _WORDS
        word, has_score, shown = text.partition("=")
        if (word := word.replace("-", "_")[:40]) not in words:
            raise ValueError(f"unknown word {word!r}; {suggestion(word, words)}")
        if not has_score:
            return words[word]
        result, score = words[word], read_score(shown, self.options.threshold)
        if score is None or not isinstance(result, Decision):
            raise ValueError(f"{text[:40]!r}: only a decision takes a score, as in match=0.93")
        return replace(result, score=score)

    def configured_capabilities(self) -> Mapping[type[Capability], bool]:
        return self.options.capabilities

    async def open(self) -> Identity:
        return Identity(self.options.scale.facts() if self.options.detects else {})

    async def check(self) -> None:
        """There is no device that could fail."""

    async def arm(self, request: Request) -> None:
        if request.task != "enrol" and request.answered >= len(self._script):
            raise Pause(f"all {len(self._script)} words of the outcomes file are used; add more")

    async def enrol(self, request: Request) -> Enrolled:
        return Enrolled(request.pseudonym)

    async def verify(self, request: Request) -> Decision | Undecided:
        if result := self._script[request.answered]:
            return result
        raise BenchFault("scripted fault")

    async def detect(self, request: Request) -> Detection | Undecided:
        if isinstance(result := await self.verify(request), Undecided):
            return result
        return Detection(bona_fide=result.accepted, score=result.score)

    async def remove(self, reference: str, template: bytes | None) -> bool:
        return True
