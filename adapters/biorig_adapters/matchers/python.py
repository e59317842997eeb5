"""A vendor's Python function as a matcher."""

import math
import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, Self

from pydantic import model_validator

from biorig.plugin import WIRING, Sample, Undecided
from biorig_adapters.matchers.lines import LineEngine
from biorig_adapters.matchers.vendors import Engine, VendorMatcher, VendorOptions
from biorig_adapters.vendor.code import Code
from biorig_adapters.vendor.function import FunctionKeys, FunctionName, for_function, hosted, load
from biorig_adapters.vendor.handover import Handover
from biorig_adapters.vendor.host import as_score, told


class PythonOptions(FunctionKeys, VendorOptions):
    compare: Annotated[FunctionName | None, WIRING] = None

    @model_validator(mode="after")
    def _has_one_score(self) -> Self:
        if bool(self.metric) == bool(self.compare):
            raise ValueError(
                'give either metric = "cosine" or "euclidean", or compare = "vendor.py:compare"'
            )
        return self


class PythonMatcher(VendorMatcher[PythonOptions]):
    schema = PythonOptions

    def __init__(self, options: PythonOptions) -> None:
        super().__init__(options)
        self.sees_names = not options.nameless
        named = {"function": options.function, "compare": options.compare}
        self._functions = {key: each for key, each in named.items() if each}
        modules = (file for each in self._functions.values() for file in each.files())
        self.code = Code([*modules, *options.files])

    def start(self) -> tuple[Engine, dict[str, str]]:
        options, functions = self.options, list(self._functions.values())
        facts = {key: str(each) for key, each in self._functions.items()}
        handover = Handover(options.nameless)
        engine: Engine
        if options.python:
            program, facts["python"], modules = hosted(
                self.noun, options.python, functions, self.code
            )
            engine = LineEngine(program, handover, bool(self.metric))
        else:
            loaded, modules = load(functions, self.code)
            engine = _Functions(handover, *loaded)
        return engine, facts | self.code.freeze(modules)


class _Functions:
    """Calls the functions in this process. What `compare` is to get is kept as a pickle."""

    def __init__(
        self,
        handover: Handover,
        function: Callable[..., Any],
        compare: Callable[..., Any] | None = None,
    ) -> None:
        self._handover, self._function, self._compare = handover, function, compare

    def make(self, samples: Sequence[Sample | str], are_probes: bool) -> Iterator[Any]:
        return map(self._make, self._handover.paths(samples))

    def compare(self, probe: bytes, references: Sequence[bytes]) -> list[float]:
        return [self._score(probe, reference) for reference in references]

    def _make(self, path: str) -> Any:
        given = for_function(path)
        try:
            if (made := self._function(given)) is None:
                return Undecided("the matcher found the sample of no use")
            return pickle.dumps(made) if self._compare else made
        except BaseException as error:
            return Undecided.malfunction(f"the matcher raised {told(error)}")

    def _score(self, *pair: bytes) -> float:
        assert self._compare
        try:
            # Unpickled for each pair, since the function may alter what it is given.
            score = self._compare(*map(pickle.loads, pair))
            return as_score(score)
        except BaseException as error:
            told(error)
            return math.nan
