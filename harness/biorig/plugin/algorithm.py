"""What matchers and detectors share: software that is given samples, in a process of its own."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self, TypeVar

from pydantic import ValidationInfo

from biorig.method.profile.fields import lower_keys
from biorig.plugin.base import Options, OptionsT, Plugin, find
from biorig.plugin.faults import BenchFault, blamed
from biorig.plugin.isolation import ChildProcess, Crashed, Hung, Killed
from biorig.plugin.results import Undecided
from biorig.plugin.sample import Sample

OPEN_S = 120  # for loading a library and its models


@dataclass(frozen=True, slots=True)
class AlgorithmIdentity:
    """What an algorithm says of itself when it opens."""

    facts: Mapping[str, str]  # whatever decides results, such as the library's version


class Algorithm(Plugin[OptionsT], ABC):
    """The base of matchers and detectors. Its calls block, in a process where a crash costs no run.

    It is pickled to get there, so it loads nothing before `open`. It returns Undecided for a sample
    of no use or an error of its own, and raises BenchFault where it cannot be reached or run.
    """

    noun: ClassVar[str]  # for messages, such as "the matcher"
    takes_pixels = False  # by `Sample.pixels`; each file of a corpus must then be a picture
    sees_names = False  # of the samples' files, which may tell what they are
    simulated: ClassVar[bool] = False  # it is no product, so it needs no process of its own

    @abstractmethod
    def open(self) -> AlgorithmIdentity:
        """Loads the library, or reaches the service. Called once, before the rest."""

    def check(self) -> None:
        """Raises unless a service still answers, and is the one that was opened."""

    def for_cluster(self) -> Self:
        """Returns it with whatever a worker on another machine may lack."""
        return self


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """Opens a sample's file. Failing to read it is never the algorithm's fault."""
    try:
        with Path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise BenchFault(f"a sample's file cannot be read ({error.strerror})") from None


def as_sample(sample: Sample | str) -> Sample:
    """Reads a sample that is given by its path."""
    if isinstance(sample, Sample):
        return sample
    with opened(sample) as file:
        return Sample.of_file(Path(sample), file.read())


def media_type_of(sample: Sample | str) -> str:
    """Returns a sample's media type, without reading its file."""
    return (Sample.of_file(Path(sample), b"") if isinstance(sample, str) else sample).media_type


class KindKeys(Options):
    """The keys of a table that are not the chosen algorithm's own."""

    kind: str


AlgorithmT = TypeVar("AlgorithmT", bound=Algorithm[Any])
KeysT = TypeVar("KeysT", bound=KindKeys)


def chosen(
    base: type[AlgorithmT], keys: type[KeysT], table: Any, info: ValidationInfo
) -> tuple[AlgorithmT, KeysT]:
    """Returns the algorithm that a table names, and the keys that every kind of it takes."""
    if not isinstance(table, dict):
        raise ValueError('should be a table, such as { kind = "python", ... }')
    own = lower_keys(table)
    common = keys(**{key: own.pop(key) for key in keys.model_fields if key in own})
    kind = find(base, common.kind)
    return kind(kind.schema.model_validate(own, context=info.context)), common


_spares: list[ChildProcess] = []


@contextmanager
def spare_processes(count: int) -> Iterator[None]:
    """Starts processes for algorithms to come, so that they load while other work is done."""
    own: list[ChildProcess] = []
    try:
        with suppress(BenchFault):  # which is raised again when one is needed
            own.extend(ChildProcess("a spare", None, scratch=True) for _ in range(count))
        _spares.extend(own)
        yield
    finally:
        for each in own:
            with suppress(ValueError):  # it was taken
                _spares.remove(each)
                each.close()


def _process_for(name: str, hosted: object) -> ChildProcess:
    try:
        return _spares.pop(0).hosting(name, hosted)
    except IndexError:
        return ChildProcess(name, hosted, scratch=True)


class AlgorithmProcess:
    """A running algorithm. Its calls block, and `close` ends them from any thread.

    A crash or a hang over a sample is the algorithm's own error, so it gives Undecided.
    `has_failed` is then set, and the next sample needs a new process.
    """

    has_small_results: ClassVar[bool] = False  # of which a pipe holds many

    def __init__(self, algorithm: Algorithm[Any], hosted: object, timeout_s: float | None) -> None:
        """`hosted` is the algorithm as its process offers it."""
        self.has_failed = False
        self._timeout_s = timeout_s  # for each call once it is open
        self._hosted = hosted
        self._child = None if algorithm.simulated else _process_for(algorithm.noun, hosted)

    def open(self) -> AlgorithmIdentity:
        identity: AlgorithmIdentity = self._call("open", timeout_s=OPEN_S)
        return identity

    def check(self) -> None:
        self._call("check", timeout_s=self._timeout_s)

    def close(self) -> None:
        if self._child:
            self._child.close()

    def _each(self, method: str, samples: Sequence[Sample | str], *args: Any) -> list[Any]:
        """Returns what a method yields for each sample, under a time-out for each.

        The list ends with the Undecided of a sample that the algorithm crashed or hung over, or
        before one over which it was killed. If that is the first, it raises Killed.
        """
        made: list[Any] = []
        try:
            made.extend(self._stream(method, samples, *args))
        except (Crashed, Hung) as failure:
            made.append(self._failed(failure))
        except Killed as failure:
            if not made:
                raise
            self._failed(failure)
        return made

    def _failed(self, failure: BenchFault) -> Undecided:
        self.has_failed = True
        self.close()
        return Undecided.malfunction(str(failure))

    def _call(self, method: str, *args: Any, timeout_s: float | None) -> Any:
        if self._child:
            return self._child.call(method, *args, timeout_s=timeout_s)
        with blamed():
            return getattr(self._hosted, method)(*args)

    def _stream(self, method: str, samples: Sequence[Sample | str], *args: Any) -> Iterator[Any]:
        if self._child:
            count, limit, small = len(samples), self._timeout_s, self.has_small_results
            yield from self._child.stream(
                method, samples, *args, count=count, timeout_s=limit, are_small=small
            )
        else:
            with blamed():
                yield from getattr(self._hosted, method)(samples, *args)


def refuse_unreadable(samples: Sequence[Sample | str], results: Sequence[object]) -> None:
    """Raises if a file that gave no result cannot be read: the algorithm may have found none."""
    for sample, result in zip(samples, results, strict=False):
        if isinstance(result, Undecided) and isinstance(sample, str):
            with opened(sample) as file:
                while file.read(2**20):
                    pass
