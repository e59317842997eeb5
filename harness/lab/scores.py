"""Figures and plots from score files, or from arrays. No store is involved."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from harness.errors import BadInput
from harness.files.scores import ScoreFile, read_classes, read_scores
from harness.stats.comparisons import Comparisons
from harness.stats.figures import Figures
from harness.stats.measure import Asked, measure, measure_each
from harness.stats.multimodal import Fused, Recipe, fuse

__all__ = [
    "Asked",
    "Comparisons",
    "Figures",
    "Fused",
    "Recipe",
    "fuse",
    "measure",
    "measure_each",
    "read",
]


def read(
    files: Sequence[str | Path] = (),
    *,
    mated: Sequence[str | Path] = (),
    non_mated: Sequence[str | Path] = (),
    true_pairs: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    distance: bool | None = None,
    note: Callable[[str], None] = lambda _: None,
) -> dict[str, Comparisons]:
    """A system for each file and for each pair of files, by the file's name."""
    paths = [Path(file) for file in (*files, *mated)]
    if len(mated) != len(non_mated) or not paths:
        raise BadInput("give a score FILE, or --mated FILE together with --non-mated FILE")
    names = [path.name for path in paths]
    if len(set(names)) < len(names):
        names = [str(path) for path in paths]
    if len(set(names)) < len(names):
        raise BadInput("a file is given twice; give each system once")
    pairs = Path(true_pairs) if true_pairs else None
    found: list[ScoreFile] = [
        *(read_scores(Path(file), columns, pairs) for file in files),
        *(read_classes(Path(a), Path(b), columns) for a, b in zip(mated, non_mated, strict=True)),
    ]
    systems = {}
    for name, (comparisons, notes) in zip(names, found, strict=True):
        for text in notes:
            note(text)
        systems[name] = comparisons if distance is None else replace(comparisons, distance=distance)
    return systems
