"""The tasks that a pool runs. A matcher that crashes or hangs over a sample costs that sample."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from biorig import pixels
from biorig.plugin import BenchFault, Matcher, MatcherIdentity, Sample, Template, Undecided
from biorig.plugin.algorithm import as_sample
from biorig.plugin.isolation import Killed
from biorig.plugin.matcher import MatcherProcess
from biorig.runner.technology import score_blocks
from biorig.stats.arrays import Numbers

T = TypeVar("T")

REFERENCES_AT_ONCE = 500
MAX_RESTARTS = 20  # over one probe; its comparisons that are left then count as failed
KILLS = 3  # over one sample or call, after which they are its doing
MAX_TOLD = 10  # breakdowns that a worker names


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
        self._sound: Sample | str | None = None  # the last sample that the matcher survived
        self._told = 0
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
        made = self.results(samples, are_probes)
        for sample, each in zip(samples, made, strict=True):
            if isinstance(each, Undecided) and each.is_malfunction:
                self._tell(sample if isinstance(sample, str) else sample.path, each.reason)
        return [each if isinstance(each, Template) else None for each in made]

    def results(
        self, samples: Sequence[Sample | str], are_probes: bool = False
    ) -> list[Template | Undecided]:
        """Returns what comes of each sample. Its file's format never costs the matcher one."""
        made = self._each_once(samples, are_probes)
        for number, first in enumerate(() if self._job.matcher.takes_pixels else made):
            if isinstance(first, Undecided) and (plain := _as_png(as_sample(samples[number]))):
                (second,) = self._each_once([plain], are_probes)
                if isinstance(second, Template) or first.is_malfunction:
                    made[number] = second
        return made

    def _each_once(
        self, samples: Sequence[Sample | str], are_probes: bool
    ) -> list[Template | Undecided]:
        made: list[Template | Undecided] = []
        while left := samples[len(made) :]:  # a crash ends the list, and a new process goes on
            some = self._despite_kills(MatcherProcess.templates, left, are_probes)
            made += some if isinstance(some, list) else [some]
            usable = (n for n in reversed(range(len(made))) if isinstance(made[n], Template))
            self._sound = next((samples[n] for n in usable), self._sound)
        return made

    def _despite_kills(self, call: Callable[..., T], *arguments: Any) -> T | Undecided:
        """Makes a call again if it is killed. One that always is has failed, unless any would."""
        for _ in range(KILLS):
            process = self.process()
            try:
                return call(process, *arguments)
            except Killed:
                process.close()
                self._process, self.restarts = None, self.restarts - 1
        if self._sound:
            self.process().templates([self._sound])
        self.restarts += 1
        return Undecided.malfunction(f"the matcher was killed {KILLS} times, perhaps for memory")

    def _tell(self, file: str | None, reason: str) -> None:
        """Names a sample to the laboratory. The journal has no names."""
        if file and self._told < MAX_TOLD:
            self._told += 1
            logging.getLogger("biorig").warning("%s gave no template: %s.", file, reason)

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


def _as_png(sample: Sample) -> Sample | None:
    """Returns a picture of a rare format as PNG, under its own name but for the suffix."""
    if pixels.format_of(sample.data) in pixels.RARE_FORMATS:
        picture = sample.pixels()
        if picture is not None:
            name = Path(sample.path or "sample").with_suffix(".png")
            return Sample.of_file(name, Sample.of_pixels(picture).data)
    return None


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
