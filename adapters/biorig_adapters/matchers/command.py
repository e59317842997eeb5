"""A vendor's program as a matcher."""

from typing import Annotated, ClassVar, Literal

from biorig.method.profile.fields import any_spelling
from biorig_adapters.matchers.frvt import FrvtEngine
from biorig_adapters.matchers.lines import LineEngine
from biorig_adapters.matchers.vendors import Engine, VendorMatcher, VendorOptions
from biorig_adapters.vendor.command import CommandKeys
from biorig_adapters.vendor.frvt import Driver
from biorig_adapters.vendor.handover import Handover
from biorig_adapters.vendor.program import PIPES, Program


class CommandOptions(CommandKeys, VendorOptions):
    only_for: ClassVar = CommandKeys.only_for | {"metric": ("lines",), "nameless": ("lines",)}

    protocol: Annotated[Literal["lines", "frvt"], any_spelling()] = "lines"


class CommandMatcher(VendorMatcher[CommandOptions]):
    schema = CommandOptions

    def __init__(self, options: CommandOptions) -> None:
        super().__init__(options)
        self.sees_names = options.protocol == "lines" and not options.nameless
        self.takes_pixels = options.protocol == "frvt"
        self.code = options.code()

    def start(self) -> tuple[Engine, dict[str, str]]:
        options, command = self.options, self.options.command
        facts = command.facts() | self.code.freeze()
        if options.config:
            driver = Driver(self.noun, command, options.config, self.code)
            return FrvtEngine(driver, options.label), facts
        program = Program(self.noun, command.start(self.code, **PIPES))
        facts |= program.facts()
        return LineEngine(program, Handover(options.nameless), bool(self.metric)), facts
