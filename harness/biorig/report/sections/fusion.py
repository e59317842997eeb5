"""The fusion of modalities, and each subsystem's rates beside the fused ones."""

from collections.abc import Iterator

from biorig.method.verdict.multimodal import Row, Share, Summary
from biorig.report import formatting
from biorig.report.blocks import (
    Block,
    Cell,
    Column,
    Content,
    Heading,
    Paragraph,
    Table,
    facts,
    table,
)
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
    for each in found.each:
        yield _scheme(each)
        yield from _enrolment(each)
        yield from _subsystems(each)
        yield from map(Paragraph, each.limits)


def tables(found: Summary | None) -> Iterator[tuple[str, Table, list[str]]]:
    """Yields the section's tables for a page, each with a title and what to say below it."""
    for each in found.each if found else ():
        of = f", in {each.test}" if each.test else ""
        scheme = f"Fused at {each.level} level. Repeatability digest: {each.digest}"
        for title, blocks, notes in (
            ("Enrolment in several modalities", _enrolment(each), []),
            ("Each modality", _subsystems(each), [*each.limits, scheme]),
        ):
            yield from ((title + of, one, notes) for one in blocks if isinstance(one, Table))


def _scheme(found: Summary) -> Block:
    where = "inside the TOE, as the supplier describes it" if found.inside else "on the bench"
    where = f"over the corpus of TEST {found.test}" if found.test else where
    flatters = "By the lab's word. If these are the people tested, the rates flatter the TOE."
    same = "Only results with the same digest are repeats of each other (Amd 1, F.2)."
    return facts(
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


def _enrolment(found: Summary) -> Iterator[Block]:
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


def _subsystems(found: Summary) -> Iterator[Block]:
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
        caption=f"{found.shares_in_words} Under each is its {intervals.name}. "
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
    measure = _MEASURES.get(row.measure, row.name)
    return [Cell(row.test or "Enrolment", row.setting or ""), measure, fused, *parts]


def _fusion_share(share: Share, measure: str, intervals: IntervalColumn) -> Cell:
    if share.value is None:
        return Cell("not measured", tone="quiet")
    text = percent(share.value) + f" ({share.counts_in_words})" * bool(share.total)
    return Cell(text, intervals.text(share.stated(measure)))
