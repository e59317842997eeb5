"""Reads scores that others made: a vendor's, and those that validate a synthetic corpus."""

from dataclasses import replace
from hashlib import file_digest
from pathlib import Path

import numpy as np

from biorig.errors import BadInput
from biorig.files.corpus import CorpusTable, Validation
from biorig.files.scores.comparisons import read_scores
from biorig.method.events import Algorithm
from biorig.runner.technology import score_blocks
from biorig.runner.technology.samples import details_of
from biorig.stats.comparisons import Comparisons
from biorig.stats.measure import MeasureOptions, curve_of, measure

BLOCK_ROWS = 1 << 19


def _read(file: Path, distance: bool | None) -> Comparisons:
    scores = read_scores(file).comparisons
    scores = scores if distance is None else replace(scores, distance=distance)
    if scores.pad:
        raise BadInput(f"{file}: these are scores of attack detection; give a matcher's")
    try:
        curve_of(scores)
    except BadInput as error:
        cure = error.message({"distance": "distance = true", "similarity": "false"}.__getitem__)
        raise BadInput(f"{file}: {cure}") from None
    return scores


class VendorScores:
    """A vendor's score file, in blocks. It knows only people, so each counts as one SUBJECT."""

    def __init__(self, table: CorpusTable, needs_searches: bool) -> None:
        assert table.scores
        scores = _read(table.scores, table.distance)
        if not (scores.reference and scores.probe):
            raise BadInput(f"{table.scores}: it must name each reference's and probe's person")
        if needs_searches and not scores.search:
            raise BadInput(f"{table.scores}: 1:N needs a column named search")
        known = details_of(table)
        self.people = [known.get(name, {}) for name in scores.reference.names]
        self._scores = scores[np.logical_or(*scores.classes())]
        self.distance = bool(scores.distance)
        self.blocks = -(-len(self._scores.score) // BLOCK_ROWS)
        with table.scores.open("rb") as file:
            self.digest = file_digest(file, "sha256").hexdigest()

    def block(self, number: int) -> bytes:
        rows = np.arange(len(self._scores.score))[number * BLOCK_ROWS :][:BLOCK_ROWS]
        part = self._scores[rows]
        assert part.probe
        assert part.reference
        probe, reference = part.probe.codes, part.reference.codes
        sample = part.search.codes if part.search else rows
        return score_blocks.pack(
            [score_blocks.rows(sample, probe, probe, reference, reference, part.mated, part.score)]
        )


def validated(validation: Validation, at_fmr: float) -> Algorithm:
    """Returns an algorithm's FNMR and FTA counts on the real corpus and the synthetic one."""
    counts = []
    for file in (validation.real, validation.synthetic):
        figures = measure(_read(file, validation.distance), MeasureOptions([at_fmr], bootstrap=0))
        (point,), failed = figures.operating_points, figures.mated_failures
        if not point.supported:
            raise BadInput(f"{file}: too few non-mated scores for an FMR of {at_fmr}; give more")
        counts += [(point.false_non_matches, figures.mated), (failed.errors, failed.tries)]
    return Algorithm(validation.algorithm, *counts)
