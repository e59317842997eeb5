"""A crew that is always there, and presents at once, to a simulator."""

from harness.ports import Options, Presenter


class SimulatedCrew(Presenter[Options]):
    simulated = True
