"""Finds the matcher that technology TESTs run, or the several that are fused; and the detector."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from biorig.files.formats.toml import validate
from biorig.method.profile.fields import Schema, lower_keys
from biorig.plugin.detector import DetectorChoice, DetectorTable
from biorig.plugin.matcher import MatcherChoice, MatcherTable

if TYPE_CHECKING:
    from biorig.runner.technology.fusion.matchers import FusedMatchers


class _Chosen(Schema):
    matcher: MatcherTable


class _ChosenDetector(Schema):
    detector: DetectorTable


def choose_detector(table: Any, path: Path, *within: str) -> DetectorChoice | None:
    if table is None:
        return None
    return validate(_ChosenDetector, {"detector": table}, path, *within).detector


def choose_matcher(
    table: Any, path: Path, *within: str
) -> "tuple[MatcherChoice | None, FusedMatchers | None]":
    """Returns the one matcher that a table gives, or else its fusion. No table gives neither."""
    if table is None:
        return None, None
    given = table if isinstance(table, dict) else {}
    order = {key: value for key, value in given.items() if key.lower() == "modalities"}
    if any(key.lower() == "kind" and str(kind).lower() == "fused" for key, kind in given.items()):
        from biorig.runner.technology.fusion.matchers import FusedTable

        return None, validate(FusedTable, table, path, *within, "matcher").matchers
    own = {key: value for key, value in given.items() if key not in order} if order else table
    choice = validate(_Chosen, {"matcher": own}, path, *within).matcher
    if not (choice.matcher.fuses or order):
        return choice, None
    from biorig.runner.technology.fusion.matchers import FusingTable

    return None, validate(
        FusingTable, {"whole": choice, **order}, path, *within, "matcher"
    ).matchers


def matcher_of_parts(bench: dict[str, Any]) -> dict[str, Any] | None:
    """Returns a valid fused bench as a [matcher] table, unless a part matches inside its device."""
    if str(bench.get("adapter")).lower() != "fused":
        return None
    fusion = lower_keys(bench["fusion"])
    if whole := fusion.get("matcher"):
        return {**whole, "modalities": list(bench["parts"])}
    parts = {name: lower_keys(part).get("matcher") for name, part in bench["parts"].items()}
    return {"kind": "fused", **fusion, "parts": parts} if all(parts.values()) else None
