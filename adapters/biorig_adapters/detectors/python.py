"""A vendor's Python function as a detector."""

from collections.abc import Callable
from functools import partial
from typing import Any

from biorig.plugin import Undecided
from biorig_adapters.detectors.vendors import Engine, VendorDetector, by_lines, over_files
from biorig_adapters.vendor.code import Code
from biorig_adapters.vendor.function import FunctionKeys, for_function, hosted, load
from biorig_adapters.vendor.handover import Handover
from biorig_adapters.vendor.host import told, unwrapped


class PythonDetector(VendorDetector[FunctionKeys]):
    schema = FunctionKeys

    def __init__(self, options: FunctionKeys) -> None:
        super().__init__(options)
        self.sees_names = not options.nameless
        self.code = Code([*options.function.files(), *options.files])

    def start(self) -> tuple[Engine, dict[str, str]]:
        options, handover = self.options, Handover(self.options.nameless)
        facts = {"function": str(options.function)}
        if options.python:
            program, facts["python"], modules = hosted(
                self.noun, options.python, [options.function], self.code
            )
            engine = by_lines(program, handover)
        else:
            (function,), modules = load([options.function], self.code)
            engine = over_files(partial(_detect, function), handover)
        return engine, facts | self.code.freeze(modules)


def _detect(function: Callable[..., Any], path: str) -> Any:
    given = for_function(path)
    try:
        return unwrapped(function(given))
    except BaseException as error:
        return Undecided.malfunction(f"the detector raised {told(error)}")
