"""The fusion of modalities, and each subsystem's rates beside the fused ones."""

from collections.abc import Iterator

from biorig.method.verdict.multimodal import Row, Share, Summary
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Content, Heading, facts, table
from biorig.report.formatting import percent
from biorig.report.interval_column import IntervalColumn

TITLE = "The fusion of modalities"

_MEASURES = {"matched": "Matched", "no_response": "APNRR"}
_POLICIES = {"any": "enrolled in no modality", "all": "failed to enrol in at least one"}


def section(found: Summary | None) -> Iterator[Block]:
    """Yields the section on several modalities, as ISO/IEC 19795-2 Amd 1 has it reported."""
    if not found:
        return
    yield Heading(TITLE)
    where = "inside the TOE, as the supplier describes it" if found.inside else "on the bench"
    flatters = "By the lab's word. If these are the people tested, the rates flatter the TOE."
    same = "Only results with the same digest are repeats of each other (Amd 1, F.2)."
    yield facts(
        [
            ("Level", f"{found.level} level, {where}"),
            ("Function", formatting.plainly(found.function)),
            ("Fitted on", Cell(found.fitted_on, flatters) if found.fitted_on else None),
            *(
                (f"Subsystem {s['id']}", formatting.plainly(s | {"id": None}))
                for s in found.subsystems
            ),
            ("Repeatability digest", Cell(found.digest, same, mono=True)),
        ]
    )
    intervals = IntervalColumn(share.stated("fte") for share in found.mfte.values())
    yield from table(
        Column("MFTE (Amd 1, 4.4.2)", 60),
        Column("Measured", 40, numeric=True),
        rows=(
            [
                Cell(
                    f"Policy “{policy}”" + ", which is the TOE's" * (policy == found.enrolment),
                    f"SUBJECTs who {_POLICIES[policy]}",
                ),
                _fusion_share(share, "fte", intervals),
            ]
            for policy, share in found.mfte.items()
        ),
        caption=f"Under each rate is its {intervals.name}.",
    )
    rows = [row for row in found.rows if not _always_responded(row)]
    intervals = IntervalColumn(
        share.stated(row.measure) for row in rows for share in (row.fused, *row.subsystems.values())
    )
    names = [] if found.inside else [str(each["id"]) for each in found.subsystems]
    shares = (Column(title, 35, numeric=True) for title in ("Fused", *names))
    yield from table(
        Column("Of", 24, refers=True),
        Column("Rate", 14),
        *shares,
        rows=(_fusion_row(row, names, intervals) for row in rows),
        caption=f"Shares of ATTEMPTs, but FTE is of SUBJECTs. Under each is its {intervals.name}. "
        + "An APNRR that is not listed is 0%. " * (len(rows) < len(found.rows))
        + "The subsystems' own results cannot be seen from outside this TOE." * found.inside,
    )


def _always_responded(row: Row) -> bool:
    shares = row.fused, *row.subsystems.values()
    return row.measure == "no_response" and not any(share.count for share in shares)


def _fusion_row(row: Row, names: list[str], intervals: IntervalColumn) -> list[Content]:
    shares = row.fused, *(row.subsystems[name] for name in names)
    fused, *parts = (_fusion_share(share, row.measure, intervals) for share in shares)
    fused.strong = True
    for name, part in zip(names, parts, strict=True):
        if name in row.offered:
            part.note = f"{part.note}\ngiven: {row.offered[name]}".strip()
    measure = _MEASURES.get(row.measure, row.measure.upper())
    return [Cell(row.test or "Enrolment", row.setting or ""), measure, fused, *parts]


def _fusion_share(share: Share, measure: str, intervals: IntervalColumn) -> Cell:
    if share.value is None:
        return Cell("not measured", tone="quiet")
    text = f"{percent(share.value)} ({share.count:,} of {share.total:,})"
    return Cell(text, intervals.text(share.stated(measure)))
