"""The tasks that a pool runs for a detector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from biorig.plugin import BenchFault, Sample, Undecided
from biorig.plugin.detector import Detector, DetectorProcess
from biorig.runner.technology.workers import Batch, Job, Worker, borrow
from biorig.stats.arrays import Floats

Response = tuple[float, float]  # a score, and the seconds that it took
_NO_RESPONSE = math.nan, math.nan
LAPSES = 5  # in a row, which a detector that only fails now and then will not have


class DetectWorker(Worker[DetectorProcess, Response]):
    failure = "no score"

    def _start(self) -> DetectorProcess:
        assert isinstance(self._job.algorithm, Detector)
        return DetectorProcess(self._job.algorithm, self._job.timeout_s)

    def results(self, samples: Sequence[Sample | str]) -> list[Response | Undecided]:
        return self._results(samples, _responses)

    def refuse_lapse(self, scored: Sequence[Sample | str]) -> None:
        """Raises BenchFault if the detector gives no score for a sample that it has scored before.

        It has lost its licence or its GPU, then, and every further file would be a non-response.
        """
        for sample in scored:
            if all(isinstance(self.results([sample])[0], Undecided) for _ in range(LAPSES)):
                raise BenchFault(
                    "the detector no longer scores a file that it scored before, as when a "
                    "licence ends or too many workers share a GPU"
                )


def _responses(
    process: DetectorProcess, samples: Sequence[Sample | str]
) -> list[Response | Undecided]:
    return [
        score if isinstance(score, Undecided) else (score, seconds or 0)
        for score, seconds in process.timed(samples)
    ]


@dataclass(frozen=True)
class DetectJob(Job[DetectWorker]):
    algorithm: Detector[Any]

    def worker(self) -> DetectWorker:
        return DetectWorker(self)


def score(job: DetectJob, scorable: Batch[Sample | str], batch: Batch[Sample | str]) -> Floats:
    """Returns a row for each sample: its score and its seconds, or NaN for no response."""
    with borrow(job) as worker:
        results = worker.results(batch.items)
        if isinstance(results[-1], Undecided):
            worker.refuse_lapse(scorable.items)
        made = worker.usable(batch.items, results)
    return np.array([each or _NO_RESPONSE for each in made])


def failure(job: DetectJob, batch: Batch[Sample | str]) -> Undecided | None:
    """Returns why the detector gives one sample no score, if it gives none."""
    with borrow(job) as worker:
        (made,) = worker.results(batch.items)
    return made if isinstance(made, Undecided) else None


def score_again(job: DetectJob, batch: Batch[Sample | str]) -> float:
    """Returns the score of one sample, for a spot check. NaN is none, whatever the cause."""
    try:
        with borrow(job) as worker:
            (made,) = worker.results(batch.items)
    except BenchFault:  # or ending itself would be a way to avoid the check
        return math.nan
    return math.nan if isinstance(made, Undecided) else made[0]
