"""A presenter gets the right sample before the TOE: by a person, a robot or a simulation."""

from collections.abc import Mapping
from typing import Any, ClassVar

from biorig.errors import CommandHint
from biorig.method.events import Attempt
from biorig.method.vocabulary import Outcome
from biorig.plugin.base import OptionsT, Plugin
from biorig.plugin.faults import Pause
from biorig.plugin.request import Cue, Progress
from biorig.plugin.simulator import Simulator


class Presenter(Plugin[OptionsT]):
    """The base of presenters. On a simulated bench, `present` and `lift` reach the simulator."""

    group = "biorig.presenters"
    # Whether it waits for a person. Only then are `ready`, `tell` and `turn_to_reference` called.
    attended = False
    # Whether it moves nothing in the real world, and so must not drive a real device.
    simulated: ClassVar[bool] = False

    def __init__(self, options: OptionsT, simulator: Simulator[Any] | None) -> None:
        super().__init__(options)
        self.simulator = simulator
        self.owner: str | None = None  # of the reference that is being asked about
        self._untimed_questions = 0

    @property
    def holds_time_outs(self) -> bool:
        """Whether an `ask_untimed` awaits its answer."""
        return self._untimed_questions > 0

    @property
    def sets_conditions(self) -> bool:
        """Whether values are made up for a SETTING's conditions. It needs `simulated`."""
        return False

    @property
    def plays_operator(self) -> bool:
        """Whether an OPERATOR's rulings are made up. It needs `simulated`."""
        return False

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

    def turn_to_reference(self, owner: str | None) -> None:
        """Says that what comes next is about a SUBJECT's reference, and that nobody presents.

        `owner` is None for one who was erased, or whose enrolment was cut short.
        """
        self.owner = owner

    def tell(self, cue: Cue, attempt: Attempt) -> None:
        """Calls `show`. A presenter that needs more than the outcome overrides this instead."""
        self.show(cue, attempt.outcome, attempt.reason)

    def show(self, cue: Cue, outcome: Outcome, reason: str | None) -> None:
        """Tells the result, which is on disk by now."""

    async def ask(self, question: str, choices: Mapping[str, str]) -> str:
        """Puts a question to the tester, and returns the key of the choice that was made."""
        raise Pause('this adapter needs a tester; set [bench.presenter] kind = "terminal"')

    async def ask_score(self, question: str) -> str:
        """Has the tester type the score of a result that they have just given. It may be empty."""
        return ""

    async def ask_untimed(self, question: str, choices: Mapping[str, str]) -> str:
        """Asks as `ask` does, and no time-out runs meanwhile. A stop still cancels it."""
        self._untimed_questions += 1
        try:
            return await self.ask(question, choices)
        finally:
            self._untimed_questions -= 1

    async def measure(self, cue: Cue, what: str, last: str | None) -> str:
        """Asks for the value of one of a SETTING's conditions. `last` is the one before."""
        hint = CommandHint(" with --condition")
        raise Pause(f"SETTING {cue.place.setting} needs {what}; give it", hint)
