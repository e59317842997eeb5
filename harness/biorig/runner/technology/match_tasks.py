"""The tasks that a pool runs for a matcher."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from biorig.plugin import Matcher, Sample, Template, Undecided
from biorig.plugin.matcher import MatcherProcess
from biorig.runner.technology import score_blocks
from biorig.runner.technology.workers import Batch, Job, Worker, borrow
from biorig.stats.arrays import Numbers

REFERENCES_AT_ONCE = 500
MAX_RESTARTS = 20  # over one probe; its comparisons that are left then count as failed


@dataclass(frozen=True)
class Gallery:
    """The references' templates, and whose each is."""

    templates: list[bytes]
    samples: Numbers
    subjects: Numbers
    people: Numbers


class Probe(NamedTuple):
    sample: int
    subject: int
    person: int
    image: Sample | None  # None where every pair is compared: it is then in the gallery, if usable
    earlier: Sequence[int]  # its SUBJECT's samples before it


class MatchWorker(Worker[MatcherProcess, Template]):
    failure = "no template"

    def _start(self) -> MatcherProcess:
        assert isinstance(self._job.algorithm, Matcher)
        return MatcherProcess(self._job.algorithm, self._job.timeout_s)

    def results(
        self, samples: Sequence[Sample | str], are_probes: bool = False
    ) -> list[Template | Undecided]:
        return self._results(samples, partial(MatcherProcess.templates, are_probes=are_probes))

    def templates(
        self, samples: Sequence[Sample | str], are_probes: bool = False
    ) -> list[bytes | None]:
        return [each.data if each else None for each in self.whole_templates(samples, are_probes)]

    def whole_templates(
        self, samples: Sequence[Sample | str], are_probes: bool
    ) -> list[Template | None]:
        return self.usable(samples, self.results(samples, are_probes))

    def scores(self, probe: bytes, references: Sequence[bytes]) -> list[float]:
        self.restarts = 0
        starts = range(0, len(references), REFERENCES_AT_ONCE)
        parts = (references[at : at + REFERENCES_AT_ONCE] for at in starts)
        return [score for part in parts for score in self._halving(probe, part)]

    def _halving(self, probe: bytes, references: Sequence[bytes]) -> list[float]:
        """Finds the pair that the matcher fails on, so that the others keep their scores."""
        if self.restarts <= MAX_RESTARTS:
            if isinstance(scores := self._compare(probe, references), list):
                return scores
            if (half := len(references) // 2) and self.can_compare(probe):
                first, second = references[:half], references[half:]
                return self._halving(probe, first) + self._halving(probe, second)
        return [math.nan] * len(references)

    def can_compare(self, template: bytes) -> bool:
        return isinstance(self._compare(template, [template]), list)

    def _compare(self, probe: bytes, references: Sequence[bytes]) -> list[float] | Undecided:
        return self._despite_kills(MatcherProcess.compare, probe, references)


@dataclass(frozen=True)
class MatchJob(Job[MatchWorker]):
    algorithm: Matcher[Any]

    @property
    def matcher(self) -> Matcher[Any]:
        return self.algorithm

    def worker(self) -> MatchWorker:
        return MatchWorker(self)


def extract(job: MatchJob, batch: Batch[Sample | str]) -> list[bytes | None]:
    """Returns each sample's template, or None where it is of no use."""
    with borrow(job) as worker:
        return worker.templates(batch.items)


def enrol(job: MatchJob, batch: Batch[Sample | str]) -> list[bytes | None]:
    """Returns the templates that the matcher can compare. Any other would spoil each probe."""
    with borrow(job) as worker:
        made = worker.templates(batch.items)
        return [each if each is not None and worker.can_compare(each) else None for each in made]


def score(job: MatchJob, gallery: Gallery, batch: Batch[Probe]) -> bytes:
    """Returns a block of scores. A person's other SUBJECTs are in neither class, so left out."""
    parts = []
    lost: ArrayLike
    with borrow(job) as worker:
        for sample, subject, person, image, earlier in batch.items:
            wanted = (gallery.subjects == subject) | (gallery.people != person)
            if image is not None:
                (template,) = worker.templates([image], are_probes=True)
                lost = gallery.samples[gallery.subjects == subject] if template is None else ()
            else:
                own = np.flatnonzero(gallery.samples == sample)
                template = gallery.templates[own[0]] if len(own) else None
                wanted &= gallery.samples < sample
                lost = earlier if template is None else np.setdiff1d(earlier, gallery.samples)
            # A mated pair that a sample of no use has cost is still a row, or FRR would miss it.
            parts.append(score_blocks.rows(sample, subject, person, lost, person, True, math.nan))
            if template is None:
                continue
            rows = np.flatnonzero(wanted)
            scores = worker.scores(template, [gallery.templates[row] for row in rows])
            mated = gallery.subjects[rows] == subject
            references = gallery.samples[rows], gallery.people[rows]
            parts.append(score_blocks.rows(sample, subject, person, *references, mated, scores))
    return score_blocks.pack(parts)
