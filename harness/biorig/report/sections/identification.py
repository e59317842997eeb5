"""A technology TEST's 1:N searches: the CMC, and FNIR against FPIR."""

from collections.abc import Collection, Iterator

from biorig.method.status import Rate
from biorig.report import formatting
from biorig.report.blocks import Block, Cell, Column, Figure, Heading, facts, table
from biorig.report.data.corpus_rates import Identification
from biorig.report.data.search_plots import search_titles
from biorig.report.formatting import counted, percent
from biorig.report.interval_column import IntervalColumn

TITLE = "Identification (1:N)"


def section(found: Identification | None, test: str, images: Collection[str]) -> Iterator[Block]:
    if not found:
        return
    yield Heading(TITLE, 3)
    yield facts(sizes(found))
    yield from tables(found)
    captions = "Cumulative match characteristic (CMC).", "FNIR against FPIR, at every threshold."
    for title, caption in zip(search_titles(test), captions, strict=True):
        if title in images:
            yield Figure(title, caption)


def sizes(found: Identification) -> list[tuple[str, str]]:
    again = "each of a probe with its own reference out of the gallery"
    gallery = counted(found.gallery, "reference")
    if found.fewest_met:
        gallery += f", but some searches met as few as {found.fewest_met:,}, which flatters the TOE"
    return [
        ("Gallery", gallery),
        ("Mated searches", f"{found.mated_searches:,}"),
        ("Non-mated searches", f"{found.non_mated_searches:,}, {again}"),
    ]


def tables(found: Identification) -> list[Block]:
    return [*_cmc(found.cmc), *_at_fpir(found)]


def _cmc(misses: list[Rate]) -> list[Block]:
    intervals = IntervalColumn.of(misses)
    return table(
        Column("Rank", 12, numeric=True),
        Column("Mate found (CMC)", 24, numeric=True),
        Column("Missed (FNIR)", 24, numeric=True),
        Column(intervals.title, 44, numeric=True),
        rows=(
            [rate.rank or 1, percent(1 - (rate.value or 0)), _measured(rate), intervals.cell(rate)]
            for rate in misses
        ),
        caption="Searches whose mate is at that rank or better, with no threshold. A tie goes "
        "against the mate, and a probe without a score is a miss.",
    )


def _at_fpir(found: Identification) -> list[Block]:
    if not found.at_fpir:
        return []
    intervals = IntervalColumn.of(point.fnir for point in found.at_fpir)
    return table(
        Column("FPIR at most", 14, numeric=True),
        Column("Threshold", 14, numeric=True),
        Column("FPIR", 18, numeric=True),
        Column(found.at_fpir[0].fnir.name, 18, numeric=True),
        Column(intervals.title, 40, numeric=True),
        rows=(
            [
                percent(point.target_fpir),
                f"{point.fnir.threshold:g}",
                _measured(point.fpir),
                _measured(point.fnir),
                intervals.cell(point.fnir),
            ]
            for point in found.at_fpir
        ),
        caption="Each threshold is found from these searches, and the FNIR's interval takes it as "
        "given. An FPIR that allows fewer than three false positives is left out.",
    )


def _measured(rate: Rate) -> Cell:
    return Cell(formatting.value(rate).text, rate.counts_in_words)
