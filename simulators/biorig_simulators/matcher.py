"""A matcher for simulated imagers: it reads the population's sample out of their pictures."""

from collections.abc import Sequence

from msgspec import msgpack

from biorig.plugin import Matcher, MatcherIdentity, Options, Sample, Template, Undecided
from biorig_simulators.pictures import PatternData, read_pattern
from biorig_simulators.population import Population, PopulationOptions, SimulatedSample


class SimulatedMatcher(Matcher[Options]):
    simulated = True

    def open(self) -> MatcherIdentity:
        return MatcherIdentity({}, PopulationOptions().threshold)

    def template(self, sample: Sample) -> Template | Undecided:
        carried = read_pattern(sample)
        return Template(msgpack.encode(carried)) if carried else Undecided("no sample found")

    def compare(self, probe: bytes, references: Sequence[bytes]) -> list[float]:
        own = msgpack.decode(probe, type=PatternData)
        population = Population(PopulationOptions(seed=own.seed, fnmr=own.fnmr, fmr=own.fmr))
        others = (msgpack.decode(reference, type=PatternData) for reference in references)
        sample = SimulatedSample.unpack(own.sample)
        return [population.match(sample, other.sample)[1] for other in others]
