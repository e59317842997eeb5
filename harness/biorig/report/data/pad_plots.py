"""Plots of APCER and BPCER: against each other, and against the threshold."""

from collections.abc import Callable
from math import floor, log10
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from biorig.plugin.results import PadScale
from biorig.report.blocks import cut
from biorig.report.data.plots import legend, new_figure
from biorig.stats.arrays import Floats
from biorig.stats.attacks import ErrorCurves

WIDTH = 0.7  # of the figure, up to the legend
MAX_NAMED = 9  # species, which is as many as the colours that are left

_WORST = {"color": "#1b2430", "linewidth": 4, "alpha": 0.25, "solid_joinstyle": "miter"}
_OWN: dict[str, Any] = {"color": "#1b2430", "zorder": 3}


def trade_off(curves: ErrorCurves, apcer: float, bpcer: float) -> Figure:
    """Plots BPCER against each species' APCER and the worst, and marks the TOE's own point."""
    figure, (axes,) = new_figure()
    names = _species(curves, lambda rates, **style: axes.plot(rates, 100 * curves.bpcer, **style))
    axes.plot(100 * apcer, 100 * bpcer, "o", markersize=5, **_OWN)
    _as_rates(axes, axes.xaxis, "APCER (%)", curves.most_attacks)
    _as_rates(axes, axes.yaxis, "BPCER (%)", curves.bona_fide)
    _beside(axes, [*names, "as tested"])
    return figure


def by_threshold(curves: ErrorCurves, scale: PadScale) -> Figure:
    """Plots both rates against the threshold, in the TOE's own numbers."""
    figure, (axes,) = new_figure()

    def draw(rates: Floats, **style: Any) -> None:
        axes.step(curves.thresholds, rates, where="pre", **style)

    names = _species(curves, draw, "APCER, ")
    draw(100 * curves.bpcer, color="C0", linewidth=2)
    names.append("BPCER")
    if scale.threshold is not None:
        axes.axvline(scale.threshold, linestyle="--", linewidth=1, **_OWN)
        names.append(f"threshold as tested, {scale.threshold:g}")
    side = "above" if scale.sign > 0 else "below"
    axes.set_xlabel(f"Threshold (a score at it or {side} is taken for bona fide)")
    _as_rates(axes, axes.yaxis, "Error rate (%)", max(curves.most_attacks, curves.bona_fide))
    _beside(axes, names)
    return figure


def _species(curves: ErrorCurves, draw: Callable[..., object], of: str = "") -> list[str]:
    """Draws the APCER of the worst species and of each, and returns the names for the legend."""
    if len(curves.apcer) == 1:
        ((name, rates),) = curves.apcer.items()
        draw(100 * rates, color="C1")
        return [of + cut(name, 22)]
    draw(100 * curves.worst, **_WORST)
    are_named = len(curves.apcer) <= MAX_NAMED
    for number, rates in enumerate(curves.apcer.values(), 1):
        style = {"color": f"C{number if are_named else 1}", "linewidth": 1 if are_named else 0.4}
        draw(100 * rates, gid=None if are_named or number == 1 else "unnamed", **style)
    each = [cut(name, 28) for name in curves.apcer] if are_named else ["each species"]
    return [f"{of}the worst species", *each]


def _as_rates(axes: Axes, axis: Axis, label: str, count: int) -> None:
    """Makes an axis logarithmic down to about one error, and linear from there to zero."""
    least = 10.0 ** min(floor(log10(100 / count)), 0)
    is_x = axis is axes.xaxis
    (axes.set_xscale if is_x else axes.set_yscale)("symlog", linthresh=least, linscale=0.4)
    (axes.set_xlim if is_x else axes.set_ylim)(-0.15 * least, 125)
    axis.set_major_formatter("{x:g}")
    axis.set_label_text(label)


def _beside(axes: Axes, names: list[str]) -> None:
    lines = [line for line in axes.lines if line.get_gid() != "unnamed"]
    legend(axes, names, lines, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
