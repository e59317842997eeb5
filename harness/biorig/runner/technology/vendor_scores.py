"""Reads the scores that a matcher gave elsewhere: a vendor's, or those that validate a corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import file_digest, sha256
from pathlib import Path

import numpy as np
from msgspec import json

from biorig.errors import BadInput
from biorig.files.corpus import CorpusTable, Validation
from biorig.files.corpus_people import People
from biorig.files.formats.records import filled
from biorig.files.scores.comparisons import read_scores
from biorig.method.events import Algorithm
from biorig.method.profile.quota import Quota
from biorig.method.verdict.oddities import Oddity
from biorig.runner.technology import score_blocks
from biorig.runner.technology.block_store import BLOCK_ROWS
from biorig.stats.comparisons import Comparisons
from biorig.stats.groups import groups_of_people
from biorig.stats.measure import MeasureOptions, curve_of, measure


def _of_matcher(file: Path, scores: Comparisons, distance: bool | None) -> Comparisons:
    """Returns a file's scores in their direction. Refuses those that give a matcher no rates."""
    scores = scores if distance is None else replace(scores, distance=distance)
    if scores.pad:
        raise BadInput(f"{file}: these are scores of attack detection; give a matcher's")
    if scores.origin and scores.origin.simulated:
        raise BadInput(f"{file}: these scores are SIMULATED; give a real matcher's")
    try:
        curve_of(scores)
    except BadInput as error:
        cure = error.message({"distance": "distance = true", "similarity": "false"}.__getitem__)
        raise BadInput(f"{file}: {cure}") from None
    return scores


def _with_groups(scores: Comparisons) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Yields each person as a SUBJECT, with the groups that the score file gives them."""
    assert scores.reference
    columns = {name.lower(): groups_of_people(scores, each) for name, each in scores.groups.items()}
    for code, person in enumerate(scores.reference.names):
        groups = {name: each.names[each.codes[code]] for name, each in columns.items() if each}
        yield person, person, filled(groups)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


class VendorScores:
    """A vendor's score file, in blocks. It knows only people, so each counts as one SUBJECT."""

    source = "vendor"

    def __init__(self, table: CorpusTable, needs_searches: bool) -> None:
        assert table.scores
        try:
            file = read_scores(table.scores, table.columns, key=table.key)
        except BadInput as error:  # whose cures are keys of the table, and not options
            raise BadInput(error.message()) from None
        self.readings, self.notes = file.readings, file.notes
        for path in filter(None, (table.scores, table.key)):
            self.notes = [note.replace(str(path), path.name) for note in self.notes]
        scores = _of_matcher(table.scores, file.comparisons, table.distance)
        if scores.rest:
            raise BadInput(
                f"{table.scores}: these are thinned scores, which lack most non-mated rows; "
                "give every score, or test the matcher on the samples"
            )
        if not (scores.reference and scores.probe):
            raise BadInput(
                f"{table.scores}: it must name the person of each reference and probe; if its ids "
                "are samples', add the columns reference_person and probe_person to it or its key"
            )
        if needs_searches and not scores.search:
            raise BadInput(f"{table.scores}: 1:N needs a column named search, for each probe's id")
        if table.people and scores.groups:  # or a vendor could move people to another group
            self.notes.append(f"its groups are not used, as {table.people.name} gives them")
        grouped = replace(scores, groups={}) if table.people else scores
        self._people = People.of(table, _with_groups(grouped))
        self.people = list(self._people.details.values())
        self._linked = list(scores.reference.names) if scores.is_linked else []
        self._scores = scores[np.logical_or(*scores.classes())]
        if attacks := len(scores.score) - len(self._scores.score):
            self.notes.append(f"rows of attacks, which a matcher's rates leave out: {attacks:,}")
        self.threshold, self.distance = table.threshold, bool(scores.distance)
        self.blocks = -(-len(self._scores.score) // BLOCK_ROWS)
        self.digest = _digest(table.scores)
        if table.key or table.columns:  # which decide as much as the scores do
            read_by = self.digest, table.key and _digest(table.key), table.columns
            self.digest = sha256(json.encode(read_by, order="sorted")).hexdigest()

    def oddities(self, quotas: Sequence[Quota]) -> dict[Oddity, list[str]]:
        return {Oddity.LINKED: self._linked} | self._people.oddities(quotas)

    def counts(self, min_trials: int) -> tuple[int, int, int]:
        """Returns the mated rows, the others, and the people with that many mated scores."""
        scores = self._scores
        assert scores.probe
        mated = int(scores.mated.sum())
        each = np.bincount(scores.probe.codes[scores.mated & np.isfinite(scores.score)])
        return mated, len(scores.score) - mated, int((each >= min_trials).sum())

    def block(self, number: int) -> bytes:
        rows = np.arange(len(self._scores.score))[number * BLOCK_ROWS :][:BLOCK_ROWS]
        part = self._scores[rows]
        assert part.probe
        assert part.reference
        probe, reference = part.probe.codes, part.reference.codes
        sample = part.search.codes if part.search else rows
        columns = sample, probe, probe, reference, reference, part.mated, part.score
        return score_blocks.pack([score_blocks.rows(*columns)])


def validated(validation: Validation, at_fmr: float) -> Algorithm:
    """Returns an algorithm's FNMR and FTA counts on the real corpus and the synthetic one."""
    counts = []
    for file in (validation.real, validation.synthetic):
        scores = _of_matcher(file, read_scores(file).comparisons, validation.distance)
        figures = measure(scores, MeasureOptions([at_fmr], bootstrap=0))
        (point,), failed = figures.operating_points, figures.mated_failures
        if not point.supported:
            raise BadInput(f"{file}: too few non-mated scores for an FMR of {at_fmr}; give more")
        counts += [(point.false_non_matches, figures.mated), (failed.errors, failed.tries)]
    return Algorithm(validation.algorithm, *counts)
