"""Prints a fusion, with each subsystem's rates beside the fused ones."""

from collections.abc import Iterator
from typing import Any

from biorig.cli.output import json
from biorig.cli.output.scores import rate_line
from biorig.lab.core.output import plain
from biorig.method.verdict.multimodal import Share, Summary

_MEASURES = {"matched": "attack ATTEMPTs that matched", "no_response": "APNRR"}


def summary(found: Summary, as_json: bool) -> None:
    if as_json:
        return json.print_json(found)
    return print("\n".join(map(plain, _lines(found))))


def _lines(found: Summary) -> Iterator[str]:
    mark = "SIMULATED. " if found.simulated else ""
    where = "inside the TOE, as declared" if found.inside else "on the bench"
    yield f"{mark}{', '.join(found.evaluations)}: fused at {found.level} level, {where}"
    yield f"Function: {_plainly(found.function)}"
    if found.fitted_on:
        yield f"Fitted on {found.fitted_on}, by the lab's word"
    for subsystem in found.subsystems:
        yield f"Subsystem {subsystem['id']}: {_plainly(subsystem | {'id': None})}"
    yield f"Repeatability digest: {found.digest}"
    yield ""
    yield f"MFTE, where the TOE's policy is {found.enrolment}"
    yield from (_share(f"policy {policy}", share, "fte") for policy, share in found.mfte.items())
    for row in found.rows:
        place = " > ".join(filter(None, [row.test or "Enrolment", row.setting]))
        yield f"{place}: {_MEASURES.get(row.measure, row.measure.upper())}"
        yield _share("fused", row.fused, row.measure)
        for name, share in row.subsystems.items():
            if share.total or not found.inside:
                yield _share(
                    f"{name} ({row.offered[name]})" if row.offered else name, share, row.measure
                )
    yield "Rates are of ATTEMPTs, but FTE is of SUBJECTs."


def _share(name: str, share: Share, measure: str) -> str:
    return rate_line(
        name, share.value, f"{share.count:,} of {share.total:,}", share.stated(measure)
    )


def _plainly(value: Any) -> str:
    if isinstance(value, list):
        return f"[{'; '.join(map(_plainly, value))}]"
    if not isinstance(value, dict):
        return str(value)
    return ", ".join(
        f"{key} ({_plainly(inner)})" if isinstance(inner, dict) else f"{key} {_plainly(inner)}"
        for key, inner in value.items()
        if inner not in (None, {}, [])
    )
