"""A detector for simulated imagers: it reads the population's sample out of a picture or a clip."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from biorig.plugin import Detector, DetectorIdentity, Options, Sample, Undecided
from biorig_simulators.pictures import read_pattern
from biorig_simulators.population import Population, PopulationOptions, SimulatedSample


class SimulatedDetector(Detector[Options]):
    """Its scores are from 0 to 100, and give the simulator's rates at a threshold of 50."""

    simulated = True
    higher = "bona_fide"

    def open(self) -> DetectorIdentity:
        return DetectorIdentity({})

    def score(self, sample: Sample) -> float | Undecided:
        pictures = _frames(sample) if sample.is_video else [sample]
        if not (carried := next(filter(None, map(read_pattern, pictures)), None)):
            return Undecided("no sample found")
        population = Population(PopulationOptions(seed=carried.seed, fnmr=carried.fnmr))
        return population.detect(SimulatedSample.unpack(carried.sample))[1]


def _frames(clip: Sample) -> Iterator[Sample]:
    import cv2

    with TemporaryDirectory() as folder:
        (file := Path(folder, f"clip{clip.suffix}")).write_bytes(clip.data)
        video = cv2.VideoCapture(str(file))
        try:
            while (frame := video.read())[0]:
                yield Sample.of_pixels(frame[1])
        finally:
            video.release()
