"""A crew that is always there, and presents at once, to a simulator."""

from biorig.plugin import Options, Presenter


class SimulatedCrewOptions(Options):
    sets_conditions: bool = False  # it gives a value in range for each that was not given
    plays_operator: bool = False  # at the end, it agrees with the TOE on each case that waits


class SimulatedCrew(Presenter[SimulatedCrewOptions]):
    schema = SimulatedCrewOptions
    simulated = True

    @property
    def sets_conditions(self) -> bool:
        return self.options.sets_conditions

    @property
    def plays_operator(self) -> bool:
        return self.options.plays_operator
