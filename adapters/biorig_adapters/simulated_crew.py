"""A crew that is always there, and presents at once, to a simulator."""

from biorig.plugin import Options, Presenter


class SimulatedCrew(Presenter[Options]):
    simulated = True
