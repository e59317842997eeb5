"""A presenter gets the right sample before the TOE: by a person, a robot or a simulation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from biorig.method.events import Place
from biorig.method.vocabulary import Offering, Outcome, Presentation
from biorig.plugin.base import OptionsT, Plugin
from biorig.plugin.faults import Pause

if TYPE_CHECKING:
    from biorig.plugin.simulator import Simulator

TIME_OUT = "no decision in time"  # the reason of an ERROR for which nobody may have presented


@dataclass(slots=True)
class Cue:
    """Who presents what. It never says which answer is expected."""

    place: Place  # with crew ids, not pseudonyms
    presentation: Presentation  # mated in a control, an enrolment or practice
    modality: str
    species: str | None  # of an attack
    instructions: str
    max_trials: int
    max_attempts: int
    voids: int  # how many ATTEMPTs were already VOID at this place
    artefact: str | None = None  # its id in the register
    # What is presented to each of this cue's modalities, if the TOE has more than one.
    modalities: Mapping[str, Offering] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Progress:
    trials_done: int
    trials_planned: int


class Presenter(Plugin[OptionsT]):
    """On a simulated bench, `present` and `lift` also reach the simulator."""

    group = "biorig.presenters"
    # Whether it waits for a person. Only then are `ready` and `show` called.
    attended = False
    # Whether it moves nothing in the real world, and so must not drive a real device.
    simulated: ClassVar[bool] = False

    def __init__(self, options: OptionsT, simulator: "Simulator[Any] | None") -> None:
        super().__init__(options)
        self.simulator = simulator

    async def ready(self, cue: Cue, progress: Progress) -> None:
        """Waits, for as long as it takes, until the presentation can be made."""

    async def present(self, cue: Cue) -> None:
        """Asks for the presentation now. The TOE's time runs from when this returns."""
        if self.simulator:
            self.simulator.present(cue)

    async def lift(self) -> None:
        """Clears the sensor: before each ATTEMPT, and between the touches of an enrolment."""
        if self.simulator:
            self.simulator.lift()

    def show(self, cue: Cue, outcome: Outcome, reason: str | None) -> None:
        """Tells the result, which is on disk by now."""

    async def ask(self, question: str, choices: Mapping[str, str]) -> str:
        """Puts a question to the tester, and returns the key of the choice that was made."""
        raise Pause('this adapter needs a tester; set [bench.presenter] kind = "terminal"')

    async def measure(self, cue: Cue, what: str, last: str | None) -> str:
        """Asks for the value of one of a SETTING's conditions. `last` is the one before."""
        raise Pause(f"SETTING {cue.place.setting} needs {what}; give it with --condition")
