"""The command for a TOE with several modalities."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from biorig.cli.options import Json, TheLab, command
from biorig.errors import BadInput
from biorig.lab.core.output import plain

if TYPE_CHECKING:
    from biorig.method.verdict.multimodal import Share, Summary

app = typer.Typer()

_MEASURES = {"matched": "attack ATTEMPTs that matched", "no_response": "APNRR"}


@command(app)
def multimodal(
    lab: TheLab,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Several are pooled.")],
    scores: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each modality's scores, to fit on.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the fusion, MFTE, and each subsystem's rates beside the fused ones."""
    from biorig.cli.output import json

    if scores and len(ids) > 1:
        raise BadInput("--scores takes one evaluation; give each its own folder")
    found = lab.multimodal(*ids)
    if scores:
        print("Scores:", *lab[ids[0]].export_modality_scores(scores), file=sys.stderr)
    if as_json:
        json.as_json(found)
    else:
        print("\n".join(map(plain, _lines(found))))


def _lines(found: "Summary") -> Iterator[str]:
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
    yield from (_share(f"policy {policy}", share) for policy, share in found.mfte.items())
    for row in found.rows:
        place = " > ".join(filter(None, [row.test or "Enrolment", row.setting]))
        yield f"{place}: {_MEASURES.get(row.measure, row.measure.upper())}"
        yield _share("fused", row.fused)
        for name, share in row.subsystems.items():
            if share.total or not found.inside:
                yield _share(f"{name} ({row.offered[name]})" if row.offered else name, share)
    yield "Rates are of ATTEMPTs, but FTE is of SUBJECTs. Intervals are two-sided, at 95%."


def _share(name: str, share: "Share") -> str:
    if share.value is None or share.interval is None:
        return f"  {name:24} not measured"
    low, high = share.interval
    counts = f"{share.count:,} of {share.total:,}"
    return (
        f"  {name:24} {100 * share.value:>7.3g}%  {counts:18} {100 * low:.3g}% to {100 * high:.3g}%"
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
