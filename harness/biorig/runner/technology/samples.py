"""Lists a TEST's samples: images from a corpus, or those that a scenario TEST kept."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from msgspec import json

from biorig import plugin
from biorig.files.corpus import CorpusTable, list_images
from biorig.files.crew import read_crew
from biorig.files.formats.image import read_image
from biorig.files.formats.text import MIB, read_bytes
from biorig.method.events import Attempt, Kept, Withdrawn
from biorig.method.profile.quota import by_person
from biorig.method.state.evaluation import EvaluationState
from biorig.method.vocabulary import Role
from biorig.store.journal.journal import Journal
from biorig.store.vault import samples

MAX_IMAGE_BYTES = 64 * MIB


class CorpusSample(NamedTuple):
    subject: int
    person: int
    read: Callable[[], bytes]


@dataclass(frozen=True)
class SampleSet:
    samples: list[CorpusSample]
    people: list[Mapping[str, str]]  # each one's details
    digest: str  # of what the samples are, and whose

    @classmethod
    def of(
        cls,
        rows: Sequence[tuple[str, str, Callable[[], bytes]]],
        details: Iterable[tuple[str, Mapping[str, str]]],
        marks: Sequence[object],
    ) -> "SampleSet":
        """Numbers rows of SUBJECT, person and reader. `marks` identify them in the digest."""
        subjects, people = (
            {name: n for n, name in enumerate(dict.fromkeys(row[side] for row in rows))}
            for side in (0, 1)
        )
        found = [
            CorpusSample(subjects[subject], people[person], read) for subject, person, read in rows
        ]
        listing = json.encode([[sample[:2] for sample in found], marks])
        return cls(found, by_person(details), sha256(listing).hexdigest())


def of_corpus(table: CorpusTable) -> SampleSet:
    listed, known = list_images(table), details_of(table)
    rows = [
        (each.subject, each.person, partial(read_bytes, each.path, MAX_IMAGE_BYTES))
        for each in listed
    ]
    details = (
        (each.person, {**known.get(each.person, {}), **known.get(each.subject, {}), **each.details})
        for each in listed
    )
    contents = [sha256(read_image(each.path, MAX_IMAGE_BYTES)).digest() for each in listed]
    return SampleSet.of(rows, details, contents)


def details_of(table: CorpusTable) -> dict[str, dict[str, str]]:
    """Returns the details of a corpus's people by id, for the quotas."""
    return {row.id: row.details for row in read_crew(table.people)} if table.people else {}


def of_scenario(test: str, evaluation: EvaluationState, journal: Journal) -> SampleSet:
    """Returns a TEST's bona fide samples and enrolments, except of SUBJECTs who have left."""
    roster, seated = evaluation.roster, evaluation.tests[test].panel
    kept = {event.attempt for _, event in journal.find(Kept) if event.kind == "sample"}
    kept -= {event.seq for _, event in journal.find(Withdrawn)}
    keys = journal.person_keys()

    def read(seq: int) -> bytes:
        with journal.store.connection() as connection:
            (sealed,) = samples.read(connection, journal.key, kind="sample", name=str(seq))
        return plugin.Sample.unpacked(sealed.opened(keys)).data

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
    rows = [(subject, roster.person[subject], partial(read, seq)) for seq, subject in chosen]
    details = ((person, who[subject].details) for subject, person, _ in rows)
    return SampleSet.of(rows, details, [seq for seq, _ in chosen])
