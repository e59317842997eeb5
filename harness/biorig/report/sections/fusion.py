"""A TOE with several modalities, as ISO/IEC 19795-2 Amd 1 has it reported."""

from collections.abc import Iterator

from biorig.method.verdict.multimodal import Row, Share, Summary
from biorig.report.blocks import Block, Cell, Column, Content, Heading, facts, table
from biorig.report.render import formatting
from biorig.report.render.formatting import percent

_MEASURES = {"matched": "Matched", "no_response": "APNRR"}
_POLICIES = {"any": "enrolled in no modality", "all": "failed to enrol in at least one"}


def fusion(found: Summary | None) -> Iterator[Block]:
    if not found:
        return
    yield Heading("The fusion of modalities")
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
    yield from table(
        [Column("MFTE (Amd 1, 4.4.2)", 60), Column("Measured", 40, numeric=True)],
        (
            [
                Cell(
                    f"Policy “{policy}”" + ", which is the TOE's" * (policy == found.enrolment),
                    f"SUBJECTs who {_POLICIES[policy]}",
                ),
                _share(share),
            ]
            for policy, share in found.mfte.items()
        ),
    )
    names = [] if found.inside else [str(each["id"]) for each in found.subsystems]
    shares = (Column(title, 24, numeric=True) for title in ("Fused", *names))
    yield from table(
        [Column("Of", 20, refers=True), Column("Rate", 11), *shares],
        (_row(row, names) for row in found.rows),
        "Shares of ATTEMPTs, each with its 95% interval, but FTE is of SUBJECTs. "
        + "The subsystems' own results cannot be seen from outside this TOE." * found.inside,
    )


def _row(row: Row, names: list[str]) -> list[Content]:
    fused, parts = _share(row.fused), [_share(row.subsystems[name]) for name in names]
    fused.strong = True
    for name, part in zip(names, parts, strict=True):
        if name in row.offered:
            part.note = f"{part.note}\ngiven: {row.offered[name]}".strip()
    measure = _MEASURES.get(row.measure, row.measure.upper())
    return [Cell(row.test or "Enrolment", row.setting or ""), measure, fused, *parts]


def _share(share: Share) -> Cell:
    if share.value is None or share.interval is None:
        return Cell("not measured", tone="quiet")
    text = f"{percent(share.value)} ({share.count:,} of {share.total:,})"
    return Cell(text, " to ".join(map(percent, share.interval)))
