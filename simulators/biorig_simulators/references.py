"""A simulated TOE's references: by slot in its flash, or by name."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from biorig.method.profile.fields import Share
from biorig_simulators.population import (
    Population,
    PopulationOptions,
    SimulatedSample,
    digest,
    uniform,
)


class Flash:
    """A device's templates by slot. With a folder, they outlive the process."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        files = folder.glob("*.template") if folder else ()
        self.slots = {int(file.stem): file.read_bytes() for file in files}

    def write(self, slot: int, template: bytes) -> None:
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)
            partial = self._folder / "partial"  # so that a kill leaves no half of a template
            partial.write_bytes(template)
            partial.replace(self._folder / f"{slot}.template")
        self.slots[slot] = template

    def erase(self, slot: int) -> None:
        if self._folder:
            (self._folder / f"{slot}.template").unlink(missing_ok=True)
        self.slots.pop(slot, None)
        if self._folder and not self.slots:
            with suppress(OSError):
                self._folder.rmdir()


class MatchingOptions(PopulationOptions):
    detects: Share = 0  # how often an attack is flagged, and so rejected


class MatchResult(NamedTuple):
    word: str  # accept, reject or attack
    who: str | None = None
    score: float | None = None


class References:
    """References by name, and the decisions about them, for a simulator that speaks in text."""

    def __init__(self, options: MatchingOptions, population: Population, memory: Path | None):
        self._detects = options.detects
        self._population = population
        self._flash = Flash(memory)

    def __contains__(self, name: str) -> bool:
        return _slot(name) in self._flash.slots

    def store(self, name: str, sample: SimulatedSample) -> None:
        self._flash.write(_slot(name), sample.pack().hex().encode() + b" " + name.encode())

    def delete(self, name: str) -> bool:
        was_there = name in self
        self._flash.erase(_slot(name))
        return was_there

    def decide(self, probe: SimulatedSample, claim: str | None) -> MatchResult:
        """Compares a probe with the claimed reference or, without a claim, with them all."""
        if probe.likeness >= 0 and uniform(probe.noise, "detected") < self._detects:
            return MatchResult("attack")
        slots = self._flash.slots
        records = [slots[_slot(claim)]] if claim else list(slots.values())
        results = (self._compare(probe, record.decode()) for record in records)
        return max(results, key=lambda result: result.score or 0, default=MatchResult("reject"))

    def _compare(self, probe: SimulatedSample, record: str) -> MatchResult:
        template, _, name = record.partition(" ")
        matched, score = self._population.match(probe, bytes.fromhex(template))
        return MatchResult("accept" if matched else "reject", name, round(score, 2))


def _slot(name: str) -> int:
    return int.from_bytes(digest(name))
