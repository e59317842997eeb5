"""Keeps a matcher or a detector running. A crash or a hang over a sample costs that sample."""

import logging
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, ClassVar, Generic, TypeVar

from biorig import pixels
from biorig.plugin import BenchFault, Sample, Undecided
from biorig.plugin.algorithm import (
    Algorithm,
    AlgorithmIdentity,
    AlgorithmProcess,
    as_sample,
    opened,
)
from biorig.plugin.isolation import Killed

T = TypeVar("T")
ProcessT = TypeVar("ProcessT", bound=AlgorithmProcess)
MadeT = TypeVar("MadeT")  # of one sample
WorkerT = TypeVar("WorkerT", bound="Worker[Any, Any]")
Making = Callable[[ProcessT, Sequence[Sample | str]], list[MadeT | Undecided]]

KILLS = 3  # over one sample or call, after which they are its doing
MAX_TOLD = 10  # breakdowns that a worker names


@dataclass(frozen=True)
class Job(ABC, Generic[WorkerT]):
    """What a worker needs in order to start an algorithm."""

    key: str
    algorithm: Algorithm[Any]
    timeout_s: float
    identity: AlgorithmIdentity | None = None  # which every worker must find

    @abstractmethod
    def worker(self) -> WorkerT:
        """Returns a new worker, which has started nothing yet."""


@dataclass(frozen=True)
class Batch(Generic[T]):
    """The items of one task. Dask would take a bare list apart, in search of tasks."""

    items: list[T]


class Worker(ABC, Generic[ProcessT, MadeT]):
    """An algorithm's process, which is started again whenever it has failed."""

    failure: ClassVar[str]  # what a sample gives where the algorithm breaks down

    def __init__(self, job: Job[Any]) -> None:
        self._job = job
        self._process: ProcessT | None = None
        self._is_closed = False
        self._sound: Sample | str | None = None  # the last sample that the algorithm survived
        self._make: Making[ProcessT, MadeT] | None = None  # and the call in which it did
        self._told = 0
        self.restarts = 0

    @abstractmethod
    def _start(self) -> ProcessT: ...

    def process(self) -> ProcessT:
        if not self._process or self._process.has_failed:
            if self._is_closed:
                raise BenchFault("the TEST was stopped")
            self.restarts += 1
            self._process = self._start()
            self.identity = self._process.open()
            if self._job.identity not in (None, self.identity):
                noun = self._job.algorithm.noun
                raise BenchFault(f"a worker has another version of {noun}; install the same")
        return self._process

    def close(self) -> None:
        self._is_closed = True
        if self._process:
            self._process.close()

    def usable(
        self, samples: Sequence[Sample | str], made: Sequence[MadeT | Undecided]
    ) -> list[MadeT | None]:
        """Returns what was made, and None for each failure. Tells the laboratory of breakdowns."""
        for sample, each in zip(samples, made, strict=True):
            if isinstance(each, Undecided) and each.is_malfunction:
                self._tell(sample if isinstance(sample, str) else sample.path, each.reason)
        return [None if isinstance(each, Undecided) else each for each in made]

    def _results(
        self, samples: Sequence[Sample | str], make: Making[ProcessT, MadeT]
    ) -> list[MadeT | Undecided]:
        """Returns what comes of each sample. Its file's format never costs the algorithm one."""
        made = self._each_once(samples, make)
        for number, first in enumerate(() if self._job.algorithm.takes_pixels else made):
            if isinstance(first, Undecided) and (plain := _as_png(samples[number])):
                (second,) = self._each_once([plain], make)
                if not isinstance(second, Undecided) or first.is_malfunction:
                    made[number] = second
        return made

    def _each_once(
        self, samples: Sequence[Sample | str], make: Making[ProcessT, MadeT]
    ) -> list[MadeT | Undecided]:
        made: list[MadeT | Undecided] = []
        self._make = make
        while left := samples[len(made) :]:  # a crash ends the list, and a new process goes on
            some = self._despite_kills(make, left)
            made += some if isinstance(some, list) else [some]
            usable = (n for n in reversed(range(len(made))) if not isinstance(made[n], Undecided))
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
        if self._sound and self._make:
            self._make(self.process(), [self._sound])
        self.restarts += 1
        noun = self._job.algorithm.noun
        return Undecided.malfunction(f"{noun} was killed {KILLS} times, perhaps for memory")

    def _tell(self, file: str | None, reason: str) -> None:
        """Names a sample to the laboratory. The journal has no names."""
        if file and self._told < MAX_TOLD:
            self._told += 1
            logging.getLogger("biorig").warning("%s gave %s: %s.", file, self.failure, reason)


def _as_png(given: Sample | str) -> Sample | None:
    """Returns a picture of a rare format as PNG, under its own name but for the suffix."""
    if isinstance(given, Sample):
        start = given.data
    else:
        with opened(given) as file:
            start = file.read(pixels.SIGNATURE_BYTES)
    if pixels.format_of(start) in pixels.RARE_FORMATS:
        sample = as_sample(given)
        if (picture := sample.pixels()) is not None:
            name = Path(sample.path or "sample").with_suffix(".png")
            return Sample.of_file(name, Sample.of_pixels(picture).data)
    return None


_lock = Lock()
_idle: dict[str, list[Any]] = defaultdict(list)
_started: dict[str, list[Worker[Any, Any]]] = defaultdict(list)
_released: set[str] = set()


@contextmanager
def borrow(job: Job[WorkerT]) -> Iterator[WorkerT]:
    """Lends an idle worker. It is kept between tasks, as an algorithm may take seconds to load."""
    with _lock:
        if job.key in _released:
            raise BenchFault("the TEST was stopped")
        if not _idle[job.key]:
            _idle[job.key].append(job.worker())
            _started[job.key].append(_idle[job.key][-1])
        worker = _idle[job.key].pop()
    yield worker
    with _lock:
        if job.key not in _released:
            _idle[job.key].append(worker)


def release(keys: Sequence[str]) -> None:
    """Stops the algorithms of those jobs, and refuses their later tasks."""
    workers = []
    with _lock:
        for key in keys:
            _released.add(key)
            _idle.pop(key, None)
            workers += _started.pop(key, [])
    for worker in workers:
        worker.close()


def identify(job: Job[Worker[Any, Any]]) -> AlgorithmIdentity:
    with borrow(job) as worker:
        worker.process()
        return worker.identity
