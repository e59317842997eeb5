"""The base of the bundled simulators: people who present, and the faults that strike them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from random import Random
from threading import Event, Thread
from typing import Any, ClassVar, NamedTuple, TypeVar

from biorig.plugin import Cue, Options, Place, Presentation, Role, Seconds, Simulator
from biorig_simulators.population import (
    Population,
    PopulationOptions,
    SimulatedSample,
    digest,
    place_of,
)


class Faults(Options):
    """The chances of faults. A simulator adds a field for each of its own."""

    not_chances: ClassVar[frozenset[str]] = frozenset({"delay_s"})

    delay_s: Seconds = 2.2  # of whatever comes late

    def draw(self, random: Random) -> str | None:
        """Returns the fault, if any, that strikes a presentation."""
        for kind, chance in self:
            if kind not in self.not_chances and chance and random.random() < chance:
                return kind
        return None


PLAY_S = 0.5  # how long a SUBJECT who plays on alone touches, and then stays away


class Touch(NamedTuple):
    sample: SimulatedSample | None  # None if it is of no use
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

    def send(self, parts: Iterable[bytes | float], write: Callable[[bytes], object]) -> None:
        """Writes each part that is bytes, and waits for each that is seconds."""
        for part in parts:
            if isinstance(part, bytes):
                write(part)
            else:
                self.stopping.wait(part)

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
