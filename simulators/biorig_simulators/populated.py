"""The base of the bundled simulators: people who present, and the faults that strike them."""

from collections.abc import Iterator, Sequence
from itertools import count
from random import Random
from threading import Event, Thread
from typing import Any, NamedTuple, TypeVar

from biorig.plugin import Cue, Place, Presentation, Role, Simulator
from biorig_simulators.faults import Faults
from biorig_simulators.population import Population, PopulationOptions, Sample, digest, place_of

PLAY_S = 0.5  # how long a SUBJECT who plays on alone touches, and then stays away


class Touch(NamedTuple):
    sample: Sample | None  # None if it is of no use
    fault: str | None
    random: Random  # for the particulars of the fault


PopulationOptionsT = TypeVar("PopulationOptionsT", bound=PopulationOptions, covariant=True)


class PopulatedSimulator(Simulator[PopulationOptionsT]):
    def __init__(self, options: PopulationOptionsT) -> None:
        super().__init__(options)
        self.population = Population(options)
        self.stopping = Event()  # `stop` sets it
        self._attempt: object = None
        self._touches = 0  # in that ATTEMPT

    def frozen(self) -> dict[str, Any]:
        return super().frozen() | self.population.frozen()

    def check_plan(self, ids: Sequence[str], species: Sequence[str]) -> None:
        self.population.check_plan(ids, species)

    def touch(self, cue: Cue, faults: Faults) -> Touch:
        """Draws the sample and the fault of one presentation. Call it once for each."""
        attempt = *place_of(cue), cue.voids
        self._touches = self._touches + 1 if attempt == self._attempt else 1
        self._attempt = attempt
        # With the VOIDs in the seed, a fault does not recur for ever at one place.
        random = Random(digest(self.options.seed, attempt, self._touches))
        return Touch(self.population.sample(cue, self._touches), faults.draw(random), random)

    def play(self, subject: str) -> None:
        def keep_playing() -> None:
            for _ in self.playing(subject):
                if self.stopping.wait(PLAY_S):
                    return

        Thread(target=keep_playing, name="biorig-player", daemon=True).start()

    def playing(self, subject: str) -> Iterator[None]:
        """Has a SUBJECT touch and lift for ever, one or the other at each step."""
        for trial in count(1):
            place = Place("", "", subject, Role.TRIAL, trial, 1)
            self.present(Cue(place, Presentation.MATED, "fingerprint", None, "", trial, 1, 0))
            yield
            self.lift()
            yield
