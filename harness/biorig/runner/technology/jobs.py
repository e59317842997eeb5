"""Chooses what runs a technology TEST. A detector's TEST is spared the libraries of a matcher's."""

from biorig.method.state.technology import TechnologyProgress
from biorig.runner.recorder import Recorder
from biorig.runner.technology.job import TechnologyJob
from biorig.runner.technology.setup import TechnologySetup


def job_for(
    recorder: Recorder, setup: TechnologySetup, progress: TechnologyProgress
) -> TechnologyJob:
    if progress.test.judges_pad:
        from biorig.runner.technology.detection.job import DetectorJob

        return DetectorJob(recorder, setup, progress)
    from biorig.runner.technology.matcher_job import MatcherJob

    return MatcherJob(recorder, setup, progress)
