"""The simulated population with no wire in between, for evaluations of thousands of ATTEMPTs."""

from biorig.plugin import (
    Adapter,
    AdapterOptions,
    Decision,
    Detection,
    DetectsAttacks,
    Enrolled,
    Enrols,
    Undecided,
    Verifies,
)
from biorig_simulators.population import Population, PopulationOptions, SimulatedSample


class QuickOptions(AdapterOptions):
    population: PopulationOptions
    accepts: int | None = None  # so many attack TRIALs get through, beside the population's


class _Simulated(Adapter[QuickOptions]):
    schema = QuickOptions
    simulated = True

    def __init__(self, options, presenter):
        super().__init__(options, presenter)
        self._population = Population(options.population)
        self._accepts = options.accepts

    async def check(self):
        """There is no device that could fail."""

    def _lets_through(self, cue):
        if through := bool(cue.species and self._accepts):
            self._accepts -= 1
        return through


class QuickLiveness(_Simulated, DetectsAttacks):
    async def detect(self, request):
        if self._lets_through(request.cue):
            return Detection(bona_fide=True)
        if not (sample := self._population.sample(request.cue, 1)):
            return Undecided("no sample")
        return Detection(bona_fide=self._population.detect(sample)[0])


class Quick(_Simulated, Enrols, Verifies):
    async def enrol(self, request):
        sample = self._population.sample(request.cue, 1)
        return Enrolled(request.pseudonym, sample.pack()) if sample else Undecided("no sample")

    async def verify(self, request):
        if self._lets_through(request.cue):
            return Decision(True)
        if not (sample := self._population.sample(request.cue, 1)):
            return Undecided("no sample")
        reference = SimulatedSample.unpack(request.template)
        return Decision(self._population.compare(sample, reference)[0])

    async def remove(self, reference, template):
        return True
