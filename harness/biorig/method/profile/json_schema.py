"""The JSON Schema by which editors complete a profile. `biorig check` has the last word."""

import re
from typing import Any

from biorig.method.profile.fields import spelt
from biorig.method.profile.profile import Profile


def json_schema() -> dict[str, Any]:
    schema = Profile.model_json_schema()
    for node in (schema, *schema["$defs"].values()):
        _as_people_write(node)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _as_people_write(node: dict[str, Any]) -> None:
    """Makes a node offer the standard's spelling, and take the others that biorig reads."""
    if words := node.pop("enum", None):
        node["anyOf"] = [{"enum": words}, {"pattern": _any_spelling(words)}]
    if "properties" not in node:
        return
    keys = node["properties"]
    for inner in keys.values():
        inner.pop("title", None)
        _as_people_write(inner)
    node["properties"] = {spelt(key): inner for key, inner in keys.items()}
    node["patternProperties"] = {f"^{_any_case(key)}$": inner for key, inner in keys.items()}
    node["additionalProperties"] = False
    if required := node.pop("required", None):
        node["allOf"] = [
            {"anyOf": [{"required": [spelling]} for spelling in (key, key.upper(), key.title())]}
            for key in required
        ]


def _any_spelling(words: list[str]) -> str:
    joined = ("[-_, ]+".join(map(_any_case, re.split("[-_]", word))) for word in words)
    return f"^({'|'.join(joined)})$"


def _any_case(word: str) -> str:
    """Returns a pattern for a word in any case, for which JSON Schema has no flag."""
    return "".join(f"[{letter}{letter.upper()}]" if letter.isalpha() else letter for letter in word)
