"""Reads a TEST's input: a corpus's images, a scenario TEST's samples, or others' scores."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import json

from biorig import plugin
from biorig.errors import BadInput
from biorig.files.corpus import CorpusImage, CorpusTable, Validation
from biorig.files.corpus_modalities import refuse_several_modalities
from biorig.files.corpus_people import People
from biorig.files.corpus_reading import Corpus, read_corpus
from biorig.files.formats.records import filled
from biorig.files.scores.comparisons import read_scores
from biorig.method.events import Algorithm, Attempt, Kept, Withdrawn
from biorig.method.profile.quota import Quota, by_person
from biorig.method.state.evaluation import EvaluationState
from biorig.method.verdict.oddities import Oddity
from biorig.method.vocabulary import Role
from biorig.runner.technology import score_blocks
from biorig.runner.technology.score_blocks import BLOCK_ROWS
from biorig.stats.comparisons import Comparisons
from biorig.stats.groups import groups_of_people
from biorig.stats.measure import MeasureOptions, curve_of, measure
from biorig.store import vault
from biorig.store.journal.journal import Journal


class CorpusSample(NamedTuple):
    subject: int
    person: int
    read: Callable[[], plugin.Sample]
    file: str | None = None  # that `read` reads, where it is one file on this machine


@dataclass(frozen=True)
class SampleSet:
    samples: list[CorpusSample]
    people: list[Mapping[str, str]]  # each one's details
    digest: str  # of what the samples are, and whose
    corpus: Corpus | None = None  # where they are files
    subjects: Sequence[Sequence[str]] = ()  # of kept samples: each person's pseudonyms

    @classmethod
    def of(
        cls,
        rows: Sequence[tuple[str, str, Callable[[], plugin.Sample], str | None]],
        details: Iterable[tuple[str, Mapping[str, str]]],
        marks: Sequence[object],
    ) -> "SampleSet":
        """Numbers rows of SUBJECT, person, reader and file. `marks` identify them in the digest."""
        subjects, people = (
            {name: n for n, name in enumerate(dict.fromkeys(row[side] for row in rows))}
            for side in (0, 1)
        )
        found = [
            CorpusSample(subjects[subject], people[person], read, file)
            for subject, person, read, file in rows
        ]
        listing = json.encode([[sample[:2] for sample in found], marks])
        known = by_person(sorted(details, key=lambda each: people[each[0]]))  # by their numbers
        return cls(found, known, sha256(listing).hexdigest())

    @cached_property
    def sizes(self) -> Mapping[tuple[int, int], int]:
        """How many samples each SUBJECT has, by its number and its person's."""
        return Counter(sample[:2] for sample in self.samples)

    def oddities(self, quotas: Sequence[Quota]) -> dict[Oddity, list[str]]:
        return self.corpus.oddities(quotas) if self.corpus else {}

    def refuse_changes(self, numbers: Iterable[int]) -> None:
        """Raises BadInput if one of these samples' files has been written since it was read."""
        if self.corpus:
            self.corpus.refuse_changes(filter(None, (self.samples[n].file for n in numbers)))


def of_corpus(table: CorpusTable, matcher: plugin.Matcher[Any]) -> SampleSet:
    """Returns a corpus's samples. Raises BadInput for any that this matcher could not be given."""
    corpus = read_corpus(table, lambda _: matcher.takes_pixels)
    refuse_several_modalities(table, corpus.images)
    return of_images(corpus, corpus.images)


def of_images(corpus: Corpus, images: Sequence[CorpusImage]) -> SampleSet:
    """Returns a corpus's files as samples, in the order given."""
    rows = [
        (each.subject, each.person, partial(read_sample, corpus, each.file), each.file)
        for each in images
    ]
    digests = [corpus.contents[each.file].digest for each in images]
    return replace(SampleSet.of(rows, corpus.people.details.items(), digests), corpus=corpus)


def read_sample(corpus: Corpus, file: str) -> plugin.Sample:
    return plugin.Sample.of_file(Path(file), corpus.read(file))


def of_scenario(test: str, evaluation: EvaluationState, journal: Journal) -> SampleSet:
    """Returns a TEST's bona fide samples and enrolments, except of SUBJECTs who have left."""
    roster, seated = evaluation.roster, evaluation.tests[test].panel
    kept = {event.attempt for _, event in journal.find(Kept) if event.kind == "sample"}
    kept -= {event.seq for _, event in journal.find(Withdrawn)}
    keys = journal.person_keys()

    def read(seq: int) -> plugin.Sample:
        (sealed,) = vault.read_samples(journal.store, journal.key, kind="sample", name=str(seq))
        return plugin.Sample.unpacked(sealed.opened(keys))

    def belongs(attempt: Attempt) -> bool:
        place = attempt.place
        if place.role is Role.ENROLMENT:
            return place.subject in seated.seat_of or place.subject in seated.failed_to_enrol
        return place.test == test and place.role is Role.TRIAL

    chosen = [
        (seq, attempt.place.subject)
        for seq, attempt in journal.find(Attempt)
        if seq in kept and belongs(attempt) and not roster.has_left(attempt.place.subject)
    ]
    who = journal.particulars()
    rows = [(subject, roster.person[subject], partial(read, seq), None) for seq, subject in chosen]
    details = ((person, who[subject].details) for subject, person, *_ in rows)
    subjects = [roster.subjects[person] for person in dict.fromkeys(row[1] for row in rows)]
    return replace(SampleSet.of(rows, details, [seq for seq, _ in chosen]), subjects=subjects)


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
