"""The keys of [bench] that both Android adapters take, and patterns that a lab writes."""

import re
from typing import Annotated

from pydantic import AfterValidator

from biorig.method.profile.fields import Name
from biorig.plugin import WIRING, AdapterOptions, Options, Seconds
from biorig_adapters import patterns


def _is_telling(pattern: str) -> str:
    if re.search(pattern, ""):
        raise ValueError("matches even an empty line; make it stricter")
    return pattern


def _is_a_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError("should be the name of an environment variable, never the PIN itself")
    return name


def dotted_name(name: str) -> str:
    if not re.fullmatch(r"[\w.$]{1,200}", name):
        raise ValueError("should be a name such as com.example.app, or .MainActivity")
    return name


Pattern = Annotated[patterns.Pattern, AfterValidator(_is_telling)]


class Patterns(Options):
    """Each field is a meaning, and its value the pattern of a text that has it."""

    def matches(self, text: str) -> dict[str, re.Match[str]]:
        found = ((meaning, re.search(pattern, text)) for meaning, pattern in self if pattern)
        return {meaning: match for meaning, match in found if match}


class PhoneOptions(AdapterOptions):
    serial: Annotated[Name, WIRING]
    adb: Annotated[Name, WIRING] = "adb"
    pin_env: Annotated[str, AfterValidator(_is_a_name), WIRING] = "BIORIG_ANDROID_PIN"
    device_timeout_s: Annotated[Seconds, WIRING] = 45  # a removal may have to type the PIN
    reply_timeout_s: Annotated[Seconds, WIRING] = 10
    settle_s: Seconds = 1  # how long the phone is watched on, after the last sign from it
