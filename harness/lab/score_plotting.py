"""Writing the plots of one system or of several."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from harness.lab.output import output_folder
from harness.report import score_plots
from harness.stats.arrays import Floats
from harness.stats.breakdown import kinds
from harness.stats.comparisons import Comparisons
from harness.stats.identification import Searches
from harness.stats.measure import curves_of


def plot(systems: Mapping[str, Comparisons], out: str | Path, *, cmc: bool = False) -> list[Path]:
    """Each plot as PNG and as SVG. PAD scores get a DET curve for each species."""
    curves = {
        f"{name}: {species}" if species else name: curve
        for name, system in systems.items()
        for species, (_, curve) in curves_of(system).items()
    }
    figures = {
        "det": score_plots.det(curves, pad=all(system.pad for system in systems.values())),
        "distributions": score_plots.distributions({n: _classes(s) for n, s in systems.items()}),
    }
    if cmc:
        figures["cmc"] = score_plots.cmc({n: Searches(s).cmc() for n, s in systems.items()})
    written = []
    with output_folder(out) as folder:
        for name, figure in figures.items():
            for kind in ("png", "svg"):
                written.append(folder / f"{name}.{kind}")
                figure.savefig(written[-1], dpi=150)
    return written


def _classes(system: Comparisons) -> dict[str, Floats]:
    mated, non_mated = system.classes()
    attacks = {f"attack: {name}": rows for name, rows in kinds(system.species, "species").items()}
    if system.pad:
        classes = {"bona fide": mated} | (attacks or {"attacks": non_mated})
    else:
        classes = {"mated": mated, "non-mated": non_mated} | attacks
    usable = np.isfinite(system.score)
    return {
        name: system.score[rows & usable] for name, rows in classes.items() if usable[rows].any()
    }
