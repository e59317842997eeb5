"""Keeps each subsystem's scores in a block, as columns beside the fused one."""

from typing import NamedTuple

import numpy as np
import polars as pl

from biorig.method.events import Prepared
from biorig.runner.technology.score_blocks import Columns
from biorig.stats.arrays import Flags, Floats


class Scale(NamedTuple):
    """How a subsystem's scores are read."""

    threshold: float | None  # the least alike score that matches
    is_distance: bool

    def facts(self, modality: str) -> dict[str, str]:
        own = {"score": "distance" if self.is_distance else "similarity"}
        own |= {} if self.threshold is None else {"threshold": repr(self.threshold)}
        return {f"{modality}.{name}": fact for name, fact in own.items()}

    def votes(self, scores: Floats) -> Floats:
        """Returns 1 for a match, 0 for none, and NaN for no score."""
        assert self.threshold is not None
        matched = scores <= self.threshold if self.is_distance else scores >= self.threshold
        return np.where(np.isnan(scores), np.nan, matched)


def scale_of(prepared: Prepared, modality: str) -> Scale:
    """Returns the scale of a modality's own matcher, or else of the one that fuses."""
    if prepared.fusion["level"] not in ("decision", "score"):
        return Scale(prepared.threshold, prepared.distance)
    threshold = prepared.facts.get(f"{modality}.threshold")
    is_distance = prepared.facts[f"{modality}.score"] == "distance"
    return Scale(None if threshold is None else float(threshold), is_distance)


def columns(modality: str, scores: Floats, quality: float, asked: Flags) -> Columns:
    """`asked` is false against a reference that lacks this modality, which is no failure."""
    return {
        f"score of {modality}": scores,
        f"quality of {modality}": np.full(len(scores), quality),
        f"asked of {modality}": asked,
    }


def of_modality(frame: pl.DataFrame, modality: str) -> pl.DataFrame:
    """Returns the rows that a subsystem was asked for, with its own `score` and `quality`."""
    if frame.is_empty():  # perhaps of no block, and so without those columns
        return frame.with_columns(quality=pl.col("score"))
    own = {name: f"{name} of {modality}" for name in ("score", "quality")}
    return frame.filter(f"asked of {modality}").with_columns(**own)
