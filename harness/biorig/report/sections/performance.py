"""Scores, transaction times, ERRORs, OPERATORs, and the fusion of modalities."""

from collections.abc import Collection, Iterator

from biorig.method.profile.kinds import ruling_headings
from biorig.method.verdict.multimodal import Row, Share, Summary
from biorig.report import blocks, formatting
from biorig.report.blocks import Block, Cell, Column, Content, Heading, Paragraph, facts, table
from biorig.report.data.model import Report
from biorig.report.data.rate_summary import Times, plot_titles
from biorig.report.formatting import counted, duration, percent
from biorig.report.interval_column import IntervalColumn

FUSION = "The fusion of modalities"

MAX_CAUSES = 15

_MEASURES = {"matched": "Matched", "no_response": "APNRR"}
_POLICIES = {"any": "enrolled in no modality", "all": "failed to enrol in at least one"}


def scores(report: Report, images: Collection[str]) -> Iterator[Block]:
    if not (summary := report.rates.scores):
        return
    yield Heading("Scores")
    alike = "Lower" if summary.distance else "Higher"
    meaning = "more alike" if report.traits.enrols else "more likely to be bona fide"
    words = f"These are the scores that the TOE gave in TRIALs. {alike} scores are {meaning}."
    words += " Extended TESTs are left out." * any(test.extended for test in report.status.tests)
    if summary.eer == 0:
        words += " The mated and non-mated scores do not overlap, so there is no DET curve to draw."
    elif summary.eer:
        words += (
            f" The equal error rate, where the DET curve meets the diagonal, is "
            f"{percent(summary.eer)}. It decides nothing: verdicts rest on the TOE's own decisions."
        )
    elif summary.unscored:
        words += (
            f" {counted(summary.unscored, 'decision')} came without a score, so the distributions "
            "are partial, and no DET curve is drawn."
        )
    yield Paragraph(words)
    yield from figures(images)


def figures(images: Collection[str], test: str | None = None) -> Iterator[Block]:
    captions = (
        "Score distributions, with the number of scores in each class.",
        "DET curve, on normal deviate scales. A rate of zero is off the edge.",
    )
    for title, caption in zip(plot_titles(test), captions, strict=True):
        if title in images:
            yield blocks.Figure(title, caption)


def times(report: Report) -> Iterator[Block]:
    rates = report.rates
    named = [("Enrolment", rates.enrolment_times), *((t.id, t.times) for t in rates.tests)]
    if not any(found for _, found in named):
        return
    yield Heading("Transaction times and ERRORs")
    titles = "Number", "Median", "Mean", "95th percentile", "Longest"
    yield from table(
        Column("Transactions of", 30, refers=True),
        *(Column(t, 16 if " " in t else 12, True) for t in titles),
        rows=(_times(name, found) for name, found in named if found),
        caption=f"The time of a TRIAL{' or an enrolment' * report.traits.enrols} is the sum of its "
        "ATTEMPTs', as the bench measured them.",
    )
    yield from table(
        Column("Cause of ERROR", 58),
        Column("TEST", 28, refers=True),
        Column("ATTEMPTs", 14, numeric=True),
        rows=(
            [e.reason or formatting.NOT_STATED, e.test, e.count] for e in report.errors[:MAX_CAUSES]
        ),
        caption="The commonest causes; report.json has all." * (len(report.errors) > MAX_CAUSES),
    )


def _times(name: str, found: Times) -> list[Content]:
    figures = found.median_ms, found.mean_ms, found.p95_ms, found.longest_ms
    return [name, found.count, *map(duration, figures)]


def operators(report: Report) -> Iterator[Block]:
    if not report.rates.operators:
        return
    yield Heading("OPERATORs")
    headings = ruling_headings({test.presentation for test in report.status.tests})
    yield from table(
        Column("OPERATOR", 24),
        *(Column(title, 19, numeric=True) for title in (*headings.values(), "Overruled the TOE")),
        rows=(
            [
                each.name,
                *(_share(*each.wrong(group)) for group in headings),
                _share(each.overruled, each.mated + each.non_mated + each.attacks),
            ]
            for each in report.rates.operators
        ),
        caption="Of the TRIALs that each one ruled on.",
    )


def _share(count: int, total: int) -> Cell:
    if not total:
        return Cell("not measured", tone="quiet")
    return Cell(percent(count / total), f"{count:,} of {total:,}")


def fusion(found: Summary | None) -> Iterator[Block]:
    """Yields the section on several modalities, as ISO/IEC 19795-2 Amd 1 has it reported."""
    if not found:
        return
    yield Heading(FUSION)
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
