"""Reads a vendor's PAD scores, with their own labels or with those of the lab's manifest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from biorig.errors import BadInput
from biorig.files.corpus import CorpusTable, list_corpus
from biorig.files.corpus_people import People
from biorig.files.corpus_species import UNNAMED, names_nothing
from biorig.files.formats.records import filled, read_name
from biorig.files.scores.comparisons import read_listed, read_scores
from biorig.files.scores.table import Reading
from biorig.method.profile.quota import Quota
from biorig.method.verdict.oddities import Oddity
from biorig.runner.technology.block_store import BLOCK_ROWS
from biorig.runner.technology.detection import blocks
from biorig.runner.technology.detection.roll import Roll
from biorig.stats.comparisons import Comparisons, Labels


class VendorDetections:
    source = "vendor"

    def __init__(self, table: CorpusTable) -> None:
        assert table.scores
        self._table, self.threshold = table, table.threshold
        try:
            read = self._with_manifest if table.manifest else self._as_labelled
            self.roll, self._people, self.readings, is_for_attacks = read(table.scores)
        except BadInput as error:  # whose cures are keys of the table, and not options
            raise BadInput(error.message()) from None
        self.notes = [note for reading in self.readings for note in reading.notes]
        for path in filter(None, (table.scores, table.key, table.manifest)):
            self.notes = [note.replace(str(path), path.name) for note in self.notes]
        self.distance = table.higher == "attack" if table.higher else is_for_attacks
        self.people, self.digest = self.roll.people, self.roll.digest()
        self.blocks = -(-len(self.roll.rows) // BLOCK_ROWS)

    def _with_manifest(self, path: Path) -> tuple[Roll, People, list[Reading], bool]:
        table = self._table
        assert table.manifest
        files = list_corpus(table, of_attacks=True).images
        people = People.of(table, ((each.subject, each.person, each.details) for each in files))
        roll, names = Roll.of_files(files, people), [each.file for each in files]
        scores, absent, read = read_listed(path, table.columns, table.manifest, names)
        roll.rows["score"], roll.rows["is_absent"] = scores, absent
        return roll, people, [read.reading(True, read.notes)], read.distance

    def _as_labelled(self, path: Path) -> tuple[Roll, People, list[Reading], bool]:
        table = self._table
        file = read_scores(path, table.columns, key=table.key, of_attacks=True)
        if not (scores := file.comparisons).pad:
            raise BadInput(
                f"{path}: these do not seem to be scores of attack detection; label the rows "
                'bonafide and attack, or name that column, as in columns = { bona_fide = "label" }'
            )
        if scores.origin and scores.origin.simulated:
            raise BadInput(f"{path}: these scores are SIMULATED; give a real detector's")
        species = scores.species or Labels((~scores.mated).astype(np.int32), ["", UNNAMED])
        species = species if not scores.mated.all() else _nobody(scores)
        species.kinds("species")  # which refuses too many
        try:
            species = replace(species, names=[n and read_name("species", n) for n in species.names])
        except ValueError as error:
            raise BadInput(f"{table.key or path}: {error}") from None
        whose = scores.reference or _nobody(scores)
        whose = replace(whose, names=["" if names_nothing(name) else name for name in whose.names])
        # The lab's table comes first, or a vendor could move people to another group.
        grouped = replace(scores, groups={}) if table.people else scores
        people = People.of(table, _with_groups(grouped, whose))
        roll = Roll.of(whose, whose, species, people)
        roll.rows["score"] = scores.score
        if scores.search:  # which may number each person's samples anew
            columns = whose.codes, scores.search.codes, scores.score
            roll.mark_copies(zip(*(each.tolist() for each in columns), strict=True))
        return roll, people, file.readings, bool(scores.distance)

    def oddities(self, quotas: Sequence[Quota]) -> Mapping[Oddity, Sequence[str]]:
        table = self._table
        assert table.scores
        unlisted = [] if table.manifest or table.key else [table.scores.name]
        return {Oddity.UNLISTED: unlisted, **self.roll.oddities(), **self._people.oddities(quotas)}

    def block(self, number: int) -> bytes:
        return blocks.pack(self.roll.rows[number * BLOCK_ROWS :][:BLOCK_ROWS])


def _nobody(scores: Comparisons) -> Labels:
    return Labels(np.zeros(len(scores.score), np.int32), [""])


def _with_groups(scores: Comparisons, whose: Labels) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Yields each person as a SUBJECT, and again with the groups of their bona fide rows."""
    yield from ((name, name, {}) for name in whose.names)
    for column, grouping in scores.groups.items():
        if labels := grouping.of_rows:
            pairs = np.column_stack([whose.codes, labels.codes])[scores.mated]
            for person, group in np.unique(pairs, axis=0).tolist():
                name = whose.names[person]
                yield name, name, filled({column.lower(): labels.names[group]})
