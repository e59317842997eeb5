"""A vendor's program as a matcher."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from biorig.method.profile.fields import any_spelling
from biorig.plugin import WIRING
from biorig_adapters.matchers.frvt import FrvtEngine
from biorig_adapters.matchers.lines import LineEngine
from biorig_adapters.matchers.vendors import Engine, VendorMatcher, VendorOptions
from biorig_adapters.vendor.code import Code, Existing, Files
from biorig_adapters.vendor.command import CommandLine
from biorig_adapters.vendor.frvt import Driver
from biorig_adapters.vendor.handover import Handover
from biorig_adapters.vendor.program import PIPES, Program

_ONLY_FOR = {"lines": {"metric", "nameless"}, "frvt": {"config", "label"}}


class CommandOptions(VendorOptions):
    command: CommandLine
    protocol: Annotated[Literal["lines", "frvt"], any_spelling()] = "lines"
    files: Files = ()
    nameless: bool = False
    config: Annotated[Existing | None, WIRING] = None  # the folder of its models
    label: Annotated[str, Field(pattern=r"^\w+$")] = "faceunknown"  # of every picture

    @model_validator(mode="after")
    def _fits_its_protocol(self) -> Self:
        for protocol, keys in _ONLY_FOR.items():
            if protocol != self.protocol and (given := keys & self.model_fields_set):
                raise ValueError(f'{min(given)} is for protocol = "{protocol}"; remove it')
        if self.protocol == "frvt" and not self.config:
            raise ValueError('this protocol needs the folder of its models: config = "config"')
        return self

    def frozen(self) -> dict[str, Any]:
        unused = _ONLY_FOR["lines" if self.protocol == "frvt" else "frvt"]
        return {key: value for key, value in super().frozen().items() if key not in unused}


class CommandMatcher(VendorMatcher[CommandOptions]):
    schema = CommandOptions

    def __init__(self, options: CommandOptions) -> None:
        super().__init__(options)
        self.sees_names = options.protocol == "lines" and not options.nameless
        self.takes_pixels = options.protocol == "frvt"
        self.code = Code(filter(None, [*options.command.files(), options.config, *options.files]))

    def start(self) -> tuple[Engine, dict[str, str]]:
        options, command = self.options, self.options.command
        facts = command.facts() | self.code.freeze()
        if options.config:
            driver = Driver("the matcher", command, options.config, self.code)
            return FrvtEngine(driver, options.label), facts
        program = Program("the matcher", command.start(self.code, **PIPES))
        if version := program.version():
            facts["version"] = version
        return LineEngine(program, Handover(options.nameless), bool(self.metric)), facts
