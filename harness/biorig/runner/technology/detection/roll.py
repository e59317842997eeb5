"""What each presentation of a corpus is, and whose, apart from any score."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

import numpy as np
from msgspec import json

from biorig.files.corpus import CorpusImage
from biorig.files.corpus_people import People
from biorig.files.corpus_species import UNNAMED
from biorig.method.profile.technology_test import TechnologyTest, species_key
from biorig.method.status import FileCounts
from biorig.method.verdict.oddities import Oddity
from biorig.runner.technology.detection import blocks
from biorig.runner.technology.detection.blocks import BONA_FIDE, NONE, Rows
from biorig.stats.arrays import Flags, Numbers
from biorig.stats.comparisons import Labels


@dataclass(frozen=True)
class Roll:
    rows: Rows
    species: tuple[str, ...]
    # The details of those with bona fide files, who have the first numbers. Without any: of all.
    people: list[Mapping[str, str]]

    @classmethod
    def of_files(cls, files: Sequence[CorpusImage], people: People) -> Self:
        columns = zip(*((f.subject, f.person, f.species, f.instrument) for f in files), strict=True)
        subjects, persons, species, instruments = map(_labels, columns)
        return cls.of(subjects, persons, species, people, instruments)

    @classmethod
    def of(
        cls,
        subjects: Labels,
        persons: Labels,
        species: Labels,
        people: People,
        instruments: Labels | None = None,
    ) -> Self:
        """Numbers the names of each row. An empty one is none; for the species, bona fide."""
        rows = blocks.blank(len(species))
        keys = [*map(species_key, species.names)]
        spelt = dict(zip(keys[::-1], species.names[::-1], strict=True))  # as each is first spelt
        order = ["", *sorted(filter(None, spelt))]
        rows["species"] = np.array([*map(order.index, keys)])[species.codes]
        rows["subject"] = _named_codes(subjects)
        rows["instrument"] = _named_codes(instruments) if instruments else NONE
        first = np.unique(persons.codes[rows["species"] == BONA_FIDE])
        codes = np.concatenate([first, np.setdiff1d(persons.codes, first)])
        number = np.zeros(len(persons.names), np.int32)
        number[codes] = np.arange(len(codes))
        rows["person"] = number[persons.codes]
        described = (persons.names[code] for code in (first if len(first) else codes))
        details = [people.details.get(name, {}) for name in described]
        return cls(rows, tuple(spelt[key] for key in order[1:]), details)

    def mark_copies(self, contents: Iterable[Hashable]) -> None:
        """Notes the rows whose content has come before in their species."""
        firsts: dict[Hashable, int] = {}
        labelled = enumerate(zip(self.rows["species"].tolist(), contents, strict=True))
        self.rows["is_copy"] = [firsts.setdefault(each, n) != n for n, each in labelled]

    def digest(self, *marks: object) -> str:
        """Returns a digest of the labels, and of the `marks` that identify files or scores."""
        listing = self.rows.tobytes(), [*map(species_key, self.species)], marks
        return sha256(json.encode(listing, order="sorted")).hexdigest()

    def spelt_for(self, test: TechnologyTest) -> tuple[str, ...]:
        """Returns the species, as the TEST spells those that it names."""
        named = {species_key(name): name for name in test.species or ()}
        return tuple(named.get(species_key(name), name) for name in self.species)

    def oddities(self) -> dict[Oddity, Sequence[str]]:
        """Returns the presentations that each concerns, by their place in the corpus."""
        rows = self.rows
        unnamed = self.species.index(UNNAMED) + 1 if UNNAMED in self.species else NONE
        return {
            Oddity.COPIED: _places(rows["is_copy"]),
            Oddity.NO_SPECIES: _places(rows["species"] == unnamed),
            Oddity.NOBODYS: _places(rows["subject"] == NONE),
        }


def served(rows: Rows, test: TechnologyTest) -> tuple[int, int]:
    """Returns how many SUBJECTs have MIN_TRIALS presentations, and how many people they are.

    Only bona fide ones count, if those are judged. All that are nobody's are one SUBJECT's at most.
    """
    own = rows[rows["species"] == BONA_FIDE] if test.judges_bona_fide else rows
    subjects, firsts, counts = np.unique(own["subject"], return_index=True, return_counts=True)
    has_enough = counts >= test.min_trials
    if (named := has_enough & (subjects != NONE)).any():
        has_enough = named
    return int(has_enough.sum()), len(np.unique(own["person"][firsts[has_enough]]))


def counts_of(species: str | None, rows: Rows, errors: int = 0) -> FileCounts:
    """Returns the counts of some rows. Two species may number their instruments alike."""
    answered, made = np.isfinite(rows["score"]), rows[rows["instrument"] != NONE]
    seconds = rows["seconds"][np.isfinite(rows["seconds"])]
    return FileCounts(
        species,
        files=len(rows),
        errors=errors,
        non_responses=int((~answered).sum()),
        subjects=len(np.setdiff1d(rows["subject"], [NONE])),
        instruments=len(np.unique(made[["species", "instrument"]])),
        mean_duration_s=round(float(seconds.mean(dtype=float)), 6) if len(seconds) else None,
        copies=int(rows["is_copy"].sum()),
    )


def _labels(names: Iterable[str]) -> Labels:
    codes: dict[str, int] = {}
    numbers = np.fromiter((codes.setdefault(name, len(codes)) for name in names), np.int32)
    return Labels(numbers, list(codes))


def _named_codes(labels: Labels) -> Numbers:
    return np.where(labels.named(), labels.codes, NONE)


def _places(flags: Flags) -> list[str]:
    return [f"number {place}" for place in (np.flatnonzero(flags) + 1).tolist()]
