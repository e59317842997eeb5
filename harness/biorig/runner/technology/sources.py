"""Reads a TEST's input: a corpus's images, or a scenario TEST's samples."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import json

from biorig import plugin
from biorig.files.corpus import CorpusImage, CorpusTable
from biorig.files.corpus_modalities import refuse_several_modalities
from biorig.files.corpus_reading import Corpus, read_corpus
from biorig.method.events import Attempt, Kept, Withdrawn
from biorig.method.profile.quota import Quota, by_person
from biorig.method.state.evaluation import EvaluationState
from biorig.method.verdict.oddities import Oddity
from biorig.method.vocabulary import Role
from biorig.runner.kept_sample import KeptSample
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
    kept = {
        event.attempt for _, event in journal.find(Kept) if event.kind == "sample" and event.digest
    }
    kept -= {event.seq for _, event in journal.find(Withdrawn)}
    keys = journal.person_keys()

    def read(seq: int) -> plugin.Sample:
        (sealed,) = vault.read_samples(journal.store, journal.key, kind="sample", name=str(seq))
        return KeptSample.of(journal, sealed, keys).whole()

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
