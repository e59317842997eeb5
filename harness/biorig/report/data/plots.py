"""DET, score distribution and 1:N plots, with several systems on each."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from biorig.stats.arrays import Floats
from biorig.stats.curve import Curve
from biorig.stats.identification import Searches
from biorig.stats.words import percent

BINS = 80
_TICKS = (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8)
_CROWDED = (1e-8, 1e-6)  # their labels would run into their neighbours'
_MOST = 0.8

_deviates = np.vectorize(NormalDist().inv_cdf, otypes=[float])


def det(curves: Mapping[str, Curve], pad: bool = False) -> Figure:
    """Plots DET curves on normal deviate scales. A rate of zero runs off the edge."""
    figure, (axes,) = new_figure()
    least_fmr = _tick_below(max(curve.non_mated_count for curve in curves.values()))
    least_fnmr = _tick_below(max(len(curve.mated) for curve in curves.values()))
    for curve in curves.values():
        _, fmr, fnmr = curve.det()
        points = np.clip([fmr, fnmr], 1e-12, 1 - 1e-12)
        # Points that the eye cannot tell apart are left out, so that the file stays small.
        seen = np.append(True, np.diff(np.round(np.log(points) * 300)).any(axis=0))
        axes.plot(*_deviates(points[:, seen]))
    for axis, least, name in (
        (axes.xaxis, least_fmr, "APCER" if pad else "FMR"),
        (axes.yaxis, least_fnmr, "BPCER" if pad else "FNMR"),
    ):
        ticks = [tick for tick in _TICKS if tick >= least]
        labels = [np.format_float_positional(round(100 * tick, 8), trim="-") for tick in ticks]
        if axis is axes.xaxis:
            labels = [
                "" if t in _CROWDED else label for t, label in zip(ticks, labels, strict=True)
            ]
        axis.set_ticks(_deviates(ticks), labels)
        axis.set_label_text(f"{name} (%)")
    axes.set(xlim=_deviates([least_fmr, _MOST]), ylim=_deviates([least_fnmr, _MOST]))
    legend(axes, [f"{name} (EER {percent(curve.eer())})" for name, curve in curves.items()])
    return figure


def distributions(systems: Mapping[str, Mapping[str, Floats]]) -> Figure:
    """Plots a panel for each system, from the finite scores of each of its classes."""
    figure, panels = new_figure(len(systems))
    for axes, (name, classes) in zip(panels, systems.items(), strict=True):
        ends = [end(scores) for scores in classes.values() for end in (np.min, np.max)]
        for scores in classes.values():
            counts, edges = np.histogram(scores, BINS, (min(ends), max(ends)))
            axes.stairs(100 * counts / len(scores), edges, fill=True, alpha=0.55)
        axes.set_title(name, parse_math=False)
        axes.set(xlabel="Score", ylabel="Share of the class (%)")
        legend(axes, [f"{kind} ({len(scores):,})" for kind, scores in classes.items()])
    return figure


def cmc(systems: Mapping[str, Floats]) -> Figure:
    figure, (axes,) = new_figure()
    for found in systems.values():
        axes.step(
            np.arange(1, len(found) + 1),
            100 * found,
            "o-" if len(found) <= 30 else "-",
            where="post",
            markersize=3,
        )
    if max(map(len, systems.values())) > 30:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,.0f}")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Rank", ylabel="Mates at this rank or better (%)")
    legend(axes, list(systems))
    return figure


def identification(systems: Mapping[str, Searches], rank: int) -> Figure:
    """Plots FNIR against FPIR, from an FPIR of one search up."""
    figure, (axes,) = new_figure()
    least = 1 / max(2, *(searches.counts.non_mated for searches in systems.values()))
    for searches in systems.values():
        fpir, fnir = searches.trade_off(rank)
        # Of the corners without a false positive, only the best is worth the room.
        shown = np.count_nonzero(fpir) + 1
        axes.plot(100 * np.maximum(fpir[:shown], least / 2), 100 * fnir[:shown])
    axes.set(xscale="log", xlim=(100 * least, 100), xlabel="FPIR (%)")
    axes.set(ylim=(-0.02 * axes.get_ylim()[1], None), ylabel=f"FNIR at rank {rank} (%)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    legend(axes, list(systems))
    return figure


@contextmanager
def in_a_report() -> Iterator[None]:
    """Sets the style in which a report's plots are drawn and saved."""
    with rc_context({"font.size": 8, "svg.hashsalt": "biorig"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the tables have each name in full
        yield


def as_svg(figure: Figure, right: float = 0.98) -> bytes:
    """Returns a plot at a report's size, with fixed margins: finding them doubles the time."""
    figure.set(size_inches=(6.5, 2.8), layout_engine=None)
    figure.subplots_adjust(left=0.11, right=right, bottom=0.15, top=0.97)
    figure.savefig(svg := BytesIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()


def _tick_below(count: int) -> float:
    return max((tick for tick in _TICKS if tick <= min(0.01, 1 / count)), default=_TICKS[0])


def new_figure(panels: int = 1) -> tuple[Figure, list[Axes]]:
    figure = Figure((7, 2.6 + 2.4 * panels), layout="constrained")
    for axes in figure.subplots(panels, squeeze=False).flat:
        axes.grid(alpha=0.3)
    return figure, figure.axes


def legend(axes: Axes, names: list[str], of: Sequence[Artist] = (), **placing: Any) -> None:
    """Adds a legend whose names stay text, also with dollar signs or a leading underscore."""
    box = axes.legend(of or [*axes.lines, *axes.patches], ["."] * len(names), **placing)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)
