"""A vendor's Python function as a matcher."""

import json
import math
import pickle
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import PlainValidator, model_validator

from biorig.pixels import PLUG_INS, add_plug_in
from biorig.plugin import WIRING, Sample, Undecided
from biorig_adapters.matchers.lines import LineEngine
from biorig_adapters.matchers.vendors import Engine, VendorMatcher, VendorOptions
from biorig_adapters.vendor.code import Code, Files
from biorig_adapters.vendor.command import find_program, start
from biorig_adapters.vendor.function import FunctionName, host_arguments, load
from biorig_adapters.vendor.handover import Handover
from biorig_adapters.vendor.host import SamplePath, as_score, told
from biorig_adapters.vendor.program import PIPES, Program


class PythonOptions(VendorOptions):
    python: Annotated[str | None, PlainValidator(find_program), WIRING] = None
    function: FunctionName
    compare: Annotated[FunctionName | None, WIRING] = None
    files: Files = ()
    nameless: bool = False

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
            words = [options.python, *host_arguments(functions, self.code)]
            folder = self.code.here(options.function.root)
            program = Program("the matcher", start(words, folder, **PIPES))
            facts["python"] = str(program.version())
            modules = list(map(Path, json.loads(str(program.ask("modules")))))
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
        add_plug_in(PLUG_INS.get(path[path.rfind(".") :].lower()))  # for its own `Image.open`
        try:
            if (made := self._function(SamplePath(path))) is None:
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
