"""The keys of [bench] for a TOE that speaks in lines."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from biorig.method.profile.fields import Whole, any_spelling
from biorig.plugin import WIRING, AdapterOptions, Options, Seconds
from biorig_adapters.patterns import Pattern, names_in, refuse_unknown

ENDINGS = {"crlf": "\r\n", "lf": "\n", "cr": "\r", "none": ""}

_Text = Annotated[str, Field(min_length=1, max_length=1000)]


class Patterns(Options):
    """What each line means. A pattern must fit a whole line, so MATCH never fits NO MATCH."""

    accept: Pattern
    reject: Pattern | None = None  # without it, the tester says when the TOE has rejected
    attack: Pattern | None = None
    error: Pattern | None = None
    score: Pattern | None = None  # on a line of its own
    who: Pattern | None = None  # likewise
    alive: Pattern | None = None
    armed: Pattern | None = None
    lift: Pattern | None = None
    again: Pattern | None = None
    enrolled: Pattern | None = None
    removed: Pattern | None = None
    absent: Pattern | None = None
    ignore: Pattern | None = None

    def groups(self, *kinds: str) -> set[str]:
        patterns = filter(None, (getattr(self, kind) for kind in kinds))
        return {group for pattern in patterns for group in re.compile(pattern).groupindex}

    @model_validator(mode="after")
    def _groups_are_known(self) -> Self:
        for kind in type(self).model_fields.keys() - {"alive", "ignore"}:
            if unknown := self.groups(kind) - {"who", "score", "token", "reason"}:
                raise ValueError(
                    f"{kind}: the group {min(unknown)!r} means nothing; "
                    "use who, score, token or reason"
                )
        for kind in ("score", "who"):
            if getattr(self, kind) and kind not in self.groups(kind):
                raise ValueError(f"{kind}: mark the value with a group, as in (?P<{kind}>\\d+)")
        return self


class Commands(Options):
    check: _Text | None = None
    arm: _Text | None = None
    enrol: _Text | None = None
    remove: _Text | None = None

    @model_validator(mode="after")
    def _placeholders_are_known(self) -> Self:
        known = {"check": [], "arm": ["id", "token"], "enrol": ["id"], "remove": ["id"]}
        for name, command in self:
            refuse_unknown(names_in(command or ""), known[name], name)
        return self


class SerialLinesOptions(AdapterOptions):
    port: Annotated[str, Field(min_length=1), WIRING]
    baud: Annotated[int, Field(ge=50, le=12_000_000), WIRING] = 9600
    line_ending: Annotated[Literal["crlf", "lf", "cr", "none"], any_spelling(""), WIRING] = "crlf"
    prompt: Annotated[str, WIRING] = ""
    reply_timeout_s: Annotated[Seconds, WIRING] = 2
    settle_s: Seconds = 0.3  # of quiet before a presentation, and of listening after its result
    numbers: tuple[Whole, Whole] | None = None  # the first and last that references may be given
    holds_one: bool = False
    patterns: Patterns
    commands: Commands = Field(default_factory=Commands)

    @property
    def arm_takes(self) -> set[str]:
        return names_in(self.commands.arm or "")

    @property
    def tells_who(self) -> bool:
        return "who" in self.patterns.groups("accept", "who")

    @property
    def names_references(self) -> bool:
        """Whether the TOE will be asked for a reference, or say one."""
        return bool(
            self.tells_who or "id" in self.arm_takes or self.commands.remove or self.numbers
        )

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for command, reply in ("check", "alive"), ("enrol", "enrolled"), ("remove", "removed"):
            if getattr(self.commands, command) and not getattr(self.patterns, reply):
                raise ValueError(f"the command {command} needs its reply; add {reply} to patterns")
        if ("token" in self.arm_takes) != ("token" in self.patterns.groups("accept")):
            raise ValueError(
                "{token} in the command arm and (?P<token>...) in the pattern accept go together; "
                "give both or neither"
            )
        if self.numbers and self.numbers[0] > self.numbers[1]:
            raise ValueError("numbers: give the first, then the last, as in [1, 127]")
        if self.settle_s >= self.timeout_s:
            raise ValueError("settle_s must be shorter than timeout_s; lower it")
        return self
