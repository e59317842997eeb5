"""A vendor's program as a detector."""

import subprocess
from collections import deque
from functools import partial
from typing import Annotated, ClassVar, Literal

from biorig.method.profile.fields import any_spelling
from biorig.plugin import BenchFault, Undecided
from biorig.plugin.detector import NO_RESPONSE
from biorig.plugin.isolation import Crashed, ending
from biorig_adapters.detectors.frvt import FrvtEngine
from biorig_adapters.detectors.vendors import (
    Engine,
    VendorDetector,
    by_lines,
    number_in,
    over_files,
)
from biorig_adapters.vendor.command import CommandKeys
from biorig_adapters.vendor.frvt import Driver
from biorig_adapters.vendor.handover import Handover
from biorig_adapters.vendor.program import MAX_LINE_BYTES, PIPES, Program, Unready


class CommandOptions(CommandKeys):
    only_for: ClassVar = CommandKeys.only_for | {"intent": ("frvt",), "nameless": ("lines", "file")}

    protocol: Annotated[Literal["lines", "file", "frvt"], any_spelling()] = "lines"
    intent: Annotated[Literal["impersonation", "evasion"], any_spelling()] = "impersonation"


class CommandDetector(VendorDetector[CommandOptions]):
    schema = CommandOptions

    def __init__(self, options: CommandOptions) -> None:
        super().__init__(options)
        self.sees_names = options.protocol != "frvt" and not options.nameless
        self.higher = "attack" if options.protocol == "frvt" else None
        self.code = options.code()

    def start(self) -> tuple[Engine, dict[str, str]]:
        options, command = self.options, self.options.command
        facts = command.facts() | self.code.freeze()
        if options.config:
            driver = Driver(self.noun, command, options.config, self.code)
            return FrvtEngine(driver, options.intent, options.label), facts
        handover = Handover(options.nameless)
        if options.protocol == "file":
            return over_files(self._run_for, handover), facts
        program = Program(self.noun, command.start(self.code, **PIPES))
        try:
            return by_lines(program, handover), facts | program.facts()
        except Unready as fault:
            raise BenchFault(f'{fault}; if it takes one file, set protocol = "file"') from None

    def _run_for(self, path: str) -> float | Undecided:
        """Runs the program over one file. The last line that it prints is the score, or none."""
        self.code.check()  # it is loaded afresh each time
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        with self.options.command.start(self.code, path, **streams) as process:
            assert process.stdout
            lines = iter(partial(process.stdout.readline, MAX_LINE_BYTES), b"")
            last = b"".join(deque(filter(None, map(bytes.strip, lines)), maxlen=1))
        if process.returncode:
            if not isinstance(fault := ending(self.noun, process), Crashed):
                raise fault
            return Undecided.malfunction(str(fault))
        return NO_RESPONSE if last.lower() == b"none" else number_in(last.decode(errors="replace"))
