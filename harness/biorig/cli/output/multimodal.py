"""Prints a fusion, with each subsystem's rates beside the fused ones."""

from collections.abc import Iterator
from typing import Any

from biorig.cli.output import json
from biorig.cli.output.scores import rate_line
from biorig.lab.core.output import plain
from biorig.method.status import FusionStatus, Rate
from biorig.method.verdict.intervals import stated
from biorig.method.verdict.multimodal import Share, Summary

_MEASURES = {"matched": "attack ATTEMPTs that matched", "no_response": "APNRR"}


def summary(found: Summary, as_json: bool) -> None:
    if as_json:
        return json.print_json(found)
    return print(*("\n".join(map(plain, _lines(each))) for each in found.each), sep="\n\n")


def of_status(fused: list[Rate], fusion: FusionStatus) -> Iterator[str]:
    """Yields the MFTE, and the main rates of each subsystem under the fused ones."""
    yield f"  Fused at {fusion.level} level. Repeatability digest: {fusion.digest}"
    named = {f"MFTE, policy {policy}": rate for policy, rate in fusion.mfte.items()}
    for name in ("FTE", "FTA", "FNMR", "FMR"):
        for whose, rates in (("fused", fused), *fusion.subsystems.items()):
            named |= {f"{name}, {whose}": rate for rate in rates if rate.name == name}
    for name, rate in named.items():
        yield rate_line(name, rate.value, rate.counts_in_words, stated(rate))


def _lines(found: Summary) -> Iterator[str]:
    mark = "SIMULATED. " if found.simulated else ""
    where = "inside the TOE, as declared" if found.inside else "on the bench"
    where = f"over the corpus of TEST {found.test}" if found.test else where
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
        yield f"{place}: {_MEASURES.get(row.measure, row.name)}"
        yield _share("fused", row.fused, row.measure)
        for name, share in row.subsystems.items():
            if share.total or not found.inside:
                yield _share(
                    f"{name} ({row.offered[name]})" if row.offered else name, share, row.measure
                )
    yield found.shares_in_words
    yield from found.limits


def _share(name: str, share: Share, measure: str) -> str:
    return rate_line(name, share.value, share.counts_in_words, share.stated(measure))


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
