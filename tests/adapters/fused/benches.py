"""Fused benches: of real drivers against simulators, and of parts that do as they are told."""

import asyncio
from typing import Annotated, ClassVar

from biorig.plugin import (
    WIRING,
    Adapter,
    AdapterOptions,
    BenchFault,
    Decision,
    Enrolled,
    Enrols,
    Identity,
    Undecided,
    Verifies,
)

PERFECT = {"fta": 0, "fnmr": 0, "fmr": 0}
CAMERA = {"adapter": "camera", "settle_s": 0, "search_s": 0, "matcher": {"kind": "simulated"}}
SCALES = {"face": {"centre": 0, "spread": 100}, "finger": {"centre": 0, "spread": 10}}


def fused(face=None, finger=None, simulator=None, **fusion):
    parts = {"face": face or {"adapter": "ef01"}, "finger": finger or {"adapter": "ef01"}}
    return {
        "adapter": "fused",
        "fusion": fusion or {"rule": "and"},
        "parts": parts,
        "simulator": PERFECT | (simulator or {}),
    }


def by_scores(rule, threshold, **keys):
    return {"rule": rule, "threshold": threshold, "scales": SCALES, "fitted_on": "nothing"} | keys


def told(fusion, **scripts):
    """Each script is a part's words for `verify`, or a table of its options."""
    parts = {
        name: {"adapter": "told", "name": name}
        | (script if isinstance(script, dict) else {"verify": script})
        for name, script in scripts.items()
    }
    fusion = fusion if isinstance(fusion, dict) else {"rule": fusion}
    return {"adapter": "fused", "fusion": fusion, "parts": parts, "simulator": {}}


def offering(face, finger):
    return [{"id": "k", "modalities": {"face": face, "finger": finger}}]


class ToldOptions(AdapterOptions):
    name: str
    enrol: Annotated[str, WIRING] = ""
    verify: Annotated[str, WIRING] = ""
    gives: str = "similarity"


class Told(Adapter[ToldOptions], Enrols, Verifies):
    """It stores under another name than it announces, as a device that chooses the id does."""

    schema = ToldOptions
    simulated = True
    held: ClassVar[set] = set()
    asked: ClassVar[list] = []

    def __init__(self, options, presenter):
        super().__init__(options, presenter)
        self._words = {"enrol": options.enrol.split(), "verify": options.verify.split()}
        self._is_dead = False

    async def open(self):
        self._is_dead = False
        return Identity({"score": self.options.gives})

    async def check(self):
        if self._is_dead:
            raise BenchFault("no answer")

    async def _word(self, call):
        word = (self._words[call] or ["yes"]).pop(0)
        self.asked.append((self.options.name, call, word))
        self._is_dead = word == "dead"
        if word == "fault":
            raise BenchFault("the cable")
        if word == "bug":
            raise KeyError("Zebedee")
        if word in ("silent", "dead", "late", "hang"):
            try:
                await asyncio.Event().wait()
            except asyncio.CancelledError:
                if word == "hang":
                    await asyncio.Event().wait()
                if word != "late":
                    raise
        return word

    async def enrol(self, request):
        await request.storing(request.pseudonym)
        self.held.add((self.options.name, request.pseudonym))
        if await self._word("enrol") == "error":
            return Undecided("smudged")
        self.held.remove((self.options.name, request.pseudonym))
        self.held.add((self.options.name, f"{request.pseudonym}+"))
        return Enrolled(f"{request.pseudonym}+")

    async def verify(self, request):
        word, _, quality = (await self._word("verify")).partition("@")
        if word == "error":
            return Undecided("smudged")
        if word[0].isdigit():
            return Decision(False, float(word), quality=float(quality) if quality else None)
        accepted = word in ("yes", "late", "other")
        return Decision(accepted, attack_detected=word == "spoof", as_somebody_else=word == "other")

    async def holds(self, reference, template):
        return (self.options.name, reference) in self.held

    async def remove(self, reference, template):
        was_there = await self.holds(reference, template)
        self.held.discard((self.options.name, reference))
        return was_there
