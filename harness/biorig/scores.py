"""Figures and plots from score files, or from arrays. No store is involved."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from biorig.errors import Argument, BadInput
from biorig.files.scores.columns import Columns
from biorig.files.scores.comparisons import ScoreFile, read_classes, read_scores
from biorig.files.scores.table import Reading
from biorig.lab.core.output import output_folder
from biorig.stats.arrays import Floats
from biorig.stats.bounds import by_pair, by_person, upper_bound
from biorig.stats.comparisons import Comparisons
from biorig.stats.crew_size import size_for
from biorig.stats.curve import Curve
from biorig.stats.fusion import DecisionFusion, ScoreFusion, fit
from biorig.stats.identification import Searches
from biorig.stats.intervals import interval
from biorig.stats.measure import MeasureOptions, curves_of, kinds, measure, measure_each
from biorig.stats.multimodal import Fused, FusionOptions, fuse
from biorig.stats.repeatability import pool
from biorig.stats.results import Figures
from biorig.stats.versions import Compared, compare

__all__ = [
    "Compared",
    "Comparisons",
    "Curve",
    "DecisionFusion",
    "Figures",
    "Fused",
    "FusionOptions",
    "MeasureOptions",
    "Reading",
    "ScoreFusion",
    "Searches",
    "by_pair",
    "by_person",
    "compare",
    "fit",
    "fuse",
    "interval",
    "measure",
    "measure_each",
    "plot",
    "pool",
    "read",
    "size_for",
    "upper_bound",
]


def read(
    files: Sequence[str | Path] = (),
    *,
    mated: Sequence[str | Path] = (),
    non_mated: Sequence[str | Path] = (),
    true_pairs: str | Path | None = None,
    key: str | Path | None = None,
    columns: Columns | None = None,
    distance: bool | None = None,
    note: Callable[[str], None] = lambda _: None,
    reading: Callable[[Reading], None] = lambda _: None,
) -> dict[str, Comparisons]:
    """Returns the scores of each file, and of each pair of files, by the file's name.

    `note` is called with each warning, and `reading` with how each file's columns were read.
    """
    if mated and (key or true_pairs):
        labels = Argument("key" if key else "true_pairs")
        raise BadInput(labels, " labels a score FILE; leave it out, or ", Argument("mated"))
    paths = [Path(file) for file in (*files, *mated)]
    if len(mated) != len(non_mated) or not paths:
        raise BadInput(
            "give a score FILE, or ",
            Argument("mated"),
            " FILE together with ",
            Argument("non_mated"),
            " FILE",
        )
    names = [path.name for path in paths]
    if len(set(names)) < len(names):
        names = [str(path) for path in paths]
    if len(set(names)) < len(names):
        raise BadInput("a file is given twice; give each system once")
    pairs, trials = (Path(file) if file else None for file in (true_pairs, key))
    found: list[ScoreFile] = [
        *(read_scores(Path(file), columns, pairs, trials) for file in files),
        *(read_classes(Path(a), Path(b), columns) for a, b in zip(mated, non_mated, strict=True)),
    ]
    systems = {}
    for name, file in zip(names, found, strict=True):
        for text in file.notes:
            note(text)
        for each in file.readings:
            reading(each)
        comparisons = file.comparisons
        systems[name] = comparisons if distance is None else replace(comparisons, distance=distance)
    return systems


def plot(
    systems: Mapping[str, Comparisons], out: str | Path, *, cmc: bool = False, rank: int = 1
) -> list[Path]:
    """Writes each plot as PNG and as SVG. PAD scores get a DET curve for each species.

    `cmc` adds the plots of 1:N searches: the CMC, and the FNIR at this rank against the FPIR.
    """
    from biorig.report.data import plots  # with matplotlib

    curves = {
        f"{name}: {species}" if species else name: curve
        for name, system in systems.items()
        for species, (_, curve) in curves_of(system).items()
    }
    figures = {
        "det": plots.det(curves, pad=all(system.pad for system in systems.values())),
        "distributions": plots.distributions({n: _classes(s) for n, s in systems.items()}),
    }
    if cmc:
        searches = {name: Searches(system) for name, system in systems.items()}
        figures["cmc"] = plots.cmc({name: each.cmc() for name, each in searches.items()})
        if open_set := {name: each for name, each in searches.items() if each.has_trade_off}:
            figures["fnir-fpir"] = plots.identification(open_set, rank)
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
