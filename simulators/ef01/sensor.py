"""What lies on the simulated sensor, and the fault that is on its way."""

from collections.abc import Iterator
from itertools import count

from harness.ports import Cue, Place, Presentation, Role
from simulators.ef01 import faults
from simulators.ef01.firmware import Touch
from simulators.ef01.options import Ef01SimulatorOptions
from simulators.population import Population, digest, place_of


class Sensor:
    def __init__(self, options: Ef01SimulatorOptions, population: Population) -> None:
        self._options = options
        self._population = population
        self._touch: Touch | None = None
        self._player: Iterator[None] | None = None
        self._attempt: object = None
        self._touches = 0  # in that ATTEMPT
        self._strike: faults.Strike | None = None
        self._replies = 0  # since the presentation

    def present(self, cue: Cue) -> None:
        attempt = *place_of(cue), cue.voids
        self._touches = self._touches + 1 if attempt == self._attempt else 1
        self._attempt = attempt
        # With the VOIDs in the seed, a fault does not recur for ever at one place.
        seed = digest(self._options.seed, attempt, self._touches)
        self._strike, self._replies = faults.draw(self._options.faults, seed), 0
        self._touch = Touch(self._population.sample(cue, self._touches))
        if self._strike and self._strike.kind == "blind":
            self._touch = self._strike = None

    def lift(self) -> None:
        self._touch = None

    def play(self, subject: str) -> None:
        self._player = self._touch_and_lift(subject)

    def _touch_and_lift(self, subject: str) -> Iterator[None]:
        for trial in count(1):
            place = Place("", "", subject, Role.TRIAL, trial, 1)
            self.present(Cue(place, Presentation.MATED, "fingerprint", None, "", trial, 1, 0))
            yield
            self.lift()
            yield

    def capture(self) -> Touch | None:
        if self._player:
            next(self._player)
        return self._touch

    def strike(self) -> faults.Strike | None:
        """Called for each reply. Gives the fault, if this is the one that it strikes."""
        self._replies += 1
        return self._strike if self._strike and self._strike.reply == self._replies else None
