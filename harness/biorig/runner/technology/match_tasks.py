"""The tasks that a pool runs. A matcher that crashes or hangs over a sample costs that sample."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from biorig.plugin import BenchFault, Matcher, MatcherIdentity, Sample, Template, Undecided
from biorig.plugin.matcher import MatcherProcess
from biorig.runner.technology import score_blocks
from biorig.stats.arrays import Numbers

T = TypeVar("T")

REFERENCES_AT_ONCE = 500
MAX_RESTARTS = 20  # over one probe; its comparisons that are left then count as failed


@dataclass(frozen=True)
class MatchJob:
    """What a worker needs in order to start the matcher."""

    key: str
    matcher: Matcher[Any]
    timeout_s: float
    identity: MatcherIdentity | None = None  # which every worker must find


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


@dataclass(frozen=True)
class Batch(Generic[T]):
    """The items of one task. Dask would take a bare list apart, in search of tasks."""

    items: list[T]


class _Worker:
    def __init__(self, job: MatchJob) -> None:
        self._job = job
        self._process: MatcherProcess | None = None
        self._is_closed = False
        self.restarts = 0

    def process(self) -> MatcherProcess:
        if not self._process or self._process.has_failed:
            if self._is_closed:
                raise BenchFault("the TEST was stopped")
            self.restarts += 1
            self._process = MatcherProcess(self._job.matcher, self._job.timeout_s)
            self.identity = self._process.open()
            if self._job.identity not in (None, self.identity):
                raise BenchFault("a worker has another version of the matcher; install the same")
        return self._process

    def close(self) -> None:
        self._is_closed = True
        if self._process:
            self._process.close()

    def templates(
        self, samples: Sequence[Sample | str], are_probes: bool = False
    ) -> list[bytes | None]:
        return [each.data if each else None for each in self.whole_templates(samples, are_probes)]

    def whole_templates(
        self, samples: Sequence[Sample | str], are_probes: bool
    ) -> list[Template | None]:
        made: list[Template | Undecided] = []
        while len(made) < len(samples):  # a crash ends the list, and a new process goes on
            made += self.process().templates(samples[len(made) :], are_probes)
        return [each if isinstance(each, Template) else None for each in made]

    def scores(self, probe: bytes, references: Sequence[bytes]) -> list[float]:
        self.restarts = 0
        starts = range(0, len(references), REFERENCES_AT_ONCE)
        parts = (references[at : at + REFERENCES_AT_ONCE] for at in starts)
        return [score for part in parts for score in self._halving(probe, part)]

    def _halving(self, probe: bytes, references: Sequence[bytes]) -> list[float]:
        """Finds the pair that the matcher fails on, so that the others keep their scores."""
        if self.restarts <= MAX_RESTARTS:
            if isinstance(scores := self.process().compare(probe, references), list):
                return scores
            if (half := len(references) // 2) and self.can_compare(probe):
                first, second = references[:half], references[half:]
                return self._halving(probe, first) + self._halving(probe, second)
        return [math.nan] * len(references)

    def can_compare(self, template: bytes) -> bool:
        return isinstance(self.process().compare(template, [template]), list)


_lock = Lock()
_idle: dict[str, list[_Worker]] = defaultdict(list)
_started: dict[str, list[_Worker]] = defaultdict(list)
_released: set[str] = set()


@contextmanager
def borrow(job: MatchJob) -> Iterator[_Worker]:
    """Lends an idle worker. It is kept between tasks, as a matcher may take seconds to load."""
    with _lock:
        if job.key in _released:
            raise BenchFault("the TEST was stopped")
        if not _idle[job.key]:
            _idle[job.key].append(_Worker(job))
            _started[job.key].append(_idle[job.key][-1])
        worker = _idle[job.key].pop()
    yield worker
    with _lock:
        if job.key not in _released:
            _idle[job.key].append(worker)


def release(keys: Sequence[str]) -> None:
    """Stops the matchers of those jobs, and refuses their later tasks."""
    workers = []
    with _lock:
        for key in keys:
            _released.add(key)
            _idle.pop(key, None)
            workers += _started.pop(key, [])
    for worker in workers:
        worker.close()


def identify(job: MatchJob) -> MatcherIdentity:
    with borrow(job) as worker:
        worker.process()
        return worker.identity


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
