"""The plots of a technology TEST's 1:N searches."""

from biorig.stats.comparisons import Comparisons
from biorig.stats.identification import Searches

_LEGEND = "As tested"


def search_titles(test: str) -> tuple[str, str]:
    return f"CMC of TEST {test}", f"FNIR against FPIR of TEST {test}"


def search_plots(scores: Comparisons, test: str, rank: int) -> dict[str, bytes]:
    """Returns the plots as SVG, by title. The FNIR is that at this rank."""
    from biorig.report.data import plots  # with matplotlib

    searches = Searches(scores, remove_mates=True)
    with plots.in_a_report():
        figures = [plots.cmc({_LEGEND: searches.cmc()})]
        if searches.has_trade_off:
            figures.append(plots.identification({_LEGEND: searches}, rank))
        return dict(zip(search_titles(test), map(plots.as_svg, figures), strict=False))
