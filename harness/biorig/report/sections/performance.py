"""Scores, transaction times, ERRORs and OPERATORs."""

from collections.abc import Collection, Iterator

from biorig.method.profile.kinds import ruling_headings
from biorig.report import blocks, formatting
from biorig.report.blocks import Block, Cell, Column, Content, Heading, Paragraph, table
from biorig.report.data.model import Report
from biorig.report.data.pad_scores import pad_plot_titles
from biorig.report.data.rate_summary import Times, plot_titles
from biorig.report.formatting import counted, duration, percent

MAX_CAUSES = 15


def scores(report: Report, images: Collection[str]) -> Iterator[Block]:
    if not (summary := report.rates.scores):
        return
    yield Heading("Scores")
    alike = "Lower" if summary.distance else "Higher"
    meaning = "more alike" if report.traits.enrols else "more likely to be bona fide"
    words = f"These are the TOE's scores, without the controls. {alike} scores are {meaning}."
    words += " Extended TESTs are left out." * any(test.extended for test in report.status.tests)
    if summary.contradicted:
        words += (
            f" In {counted(summary.contradicted, 'ATTEMPT')} the score is on the other side of "
            "the threshold from the decision. The rates go by decisions and the curves by scores, "
            "so they differ."
        )
    if any(test.explored.logged_successes for test in report.status.tests):
        words += " A success that was logged away from the bench has no score, and is in no plot."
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
            f"are partial, and no {'DET ' * report.traits.enrols}curve is drawn."
        )
    yield Paragraph(words)
    yield from figures(images)


def figures(images: Collection[str], test: str | None = None) -> Iterator[Block]:
    captions = (
        "BPCER against the APCER of each species, and of the worst at each threshold. The dot is "
        "what the TOE's own decisions gave. The scales are logarithmic, but for the part next to "
        "zero. Non-responses have no score, and are left out.",
        "The same rates against the threshold. They decide nothing: verdicts rest on the TOE's "
        "decisions as it was set up.",
        "Score distributions, with the number of scores in each class.",
        "DET curve, on normal deviate scales. A rate of zero is off the edge.",
    )
    for title, caption in zip((*pad_plot_titles(test), *plot_titles(test)), captions, strict=True):
        if title in images:
            yield blocks.Figure(title, caption)


def times(report: Report) -> Iterator[Block]:
    rates = report.rates
    named = [("Enrolment", rates.enrolment_times), *((t.id, t.times) for t in rates.tests)]
    if not any(found for _, found in named):
        return
    what = "TRIALs" if report.detects_only else "Transactions"
    yield Heading(f"{'Durations' if report.detects_only else 'Transaction times'} and ERRORs")
    titles = "Number", "Median", "Mean", "95th percentile", "Longest"
    yield from table(
        Column(f"{what} of", 30, refers=True),
        *(Column(t, 16 if " " in t else 12, True) for t in titles),
        rows=(_times(name, found) for name, found in named if found),
        caption="As the bench measured them."
        if report.detects_only and not report.repeats_attempts
        else f"The time of a TRIAL{' or an enrolment' * report.traits.enrols} is the sum of its "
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
