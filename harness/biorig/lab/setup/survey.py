"""Reads the corpora of an evaluation's technology TESTs, and says what they hold and lack."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from biorig.files.corpus_folder import NAMED, printable, some_of, suffix_of
from biorig.files.corpus_reading import Corpus
from biorig.lab.setup.found_corpus import FoundCorpus, Survey
from biorig.method.profile.profile import Profile
from biorig.method.profile.quota import make_up
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.verdict.technology_pad import shortfalls
from biorig.method.verdict.technology_test import ALGORITHMS, MUST_AGREE, agrees
from biorig.method.vocabulary import counted
from biorig.runner.technology import census, intake
from biorig.runner.technology.detection.blocks import NONE
from biorig.runner.technology.detection.roll import Roll, served
from biorig.runner.technology.freezing import Source
from biorig.runner.technology.intake import Pairs
from biorig.runner.technology.setup import TechnologySetup

if TYPE_CHECKING:
    from biorig.files.scores.table import Reading

_FORMATS = {"JPEG2000": "JPEG 2000", "PPM": "PNM", "WEBP": "WebP", "HEIF": "HEIC"}


@dataclass
class _Read:
    """One TEST's corpus."""

    source: Source
    facts: dict[str, Any]  # the fields of a FoundCorpus that are of its kind
    notes: Sequence[str]
    lacks: Iterable[str]
    pairs: Pairs | None = None


def survey(setup: TechnologySetup, profile: Profile, tests: list[TechnologyTest]) -> Survey:
    """Reads these TESTs' corpora. Raises BadInput for whatever a run of them would refuse."""
    found = Survey()
    for test in tests:
        read = (_for_detector if test.judges_pad else _for_matcher)(setup, test)
        census.refuse_gaps(profile, test, read.source.people)
        name = (test.corpus or "").lower()
        if name not in (each.name for each in found.corpora):
            found.corpora.append(corpus := _described(name, read, profile))
            found.cautions += [f"Corpus {name}: {c}." for c in _cautions(read, corpus, profile)]
        if read.pairs:
            found.pairs[test.id] = read.pairs.mated, read.pairs.non_mated
        found.cautions += [f"TEST {test.id} cannot pass: {each}." for each in read.lacks]
    return found


def _for_matcher(setup: TechnologySetup, test: TechnologyTest) -> _Read:
    if intake.table_of(setup, test).scores:
        scores = intake.vendor_scores(setup, test)
        pairs = Pairs(*scores.counts(test.min_trials))
        lacks = _shortfalls(setup, test, pairs, len(scores.people))
        return _Read(scores, _of_scores(scores.readings), scores.notes, lacks, pairs)
    source = intake.samples(setup, test)
    assert source.corpus
    pairs, sizes = intake.pairs_of(source, test), source.sizes.values()
    facts = {"subjects": len(sizes), "fewest_samples": min(sizes), "most_samples": max(sizes)}
    lacks = _shortfalls(setup, test, pairs, len(source.people))
    aside = source.corpus.aside
    notes = [f"left aside, as no samples: {some_of(aside)}"] if aside else []
    return _Read(source, facts | _of_files(source.corpus), notes, lacks, pairs)


def _for_detector(setup: TechnologySetup, test: TechnologyTest) -> _Read:
    if intake.table_of(setup, test).scores:
        scores = intake.vendor_detections(setup, test)
        facts = _of_roll(scores.roll) | _of_scores(scores.readings)
        return _Read(scores, facts, scores.notes, _lacking_attacks(test, scores.roll))
    files = intake.detector_files(setup, test)
    facts = _of_roll(files.roll) | _of_files(files.corpus)
    return _Read(files, facts, (), _lacking_attacks(test, files.roll))


def _described(name: str, read: _Read, profile: Profile) -> FoundCorpus:
    people = read.source.people
    columns = list(dict.fromkeys(printable(column) for each in people for column in each))
    shares = list(make_up(profile.quota, list(people)))
    return replace(FoundCorpus(name, len(people), len(people), columns, shares), **read.facts)


def _of_scores(readings: Sequence["Reading"]) -> dict[str, Any]:
    return {"read": [printable(each.in_words) for each in readings]}


def _of_files(corpus: Corpus) -> dict[str, Any]:
    formats = Counter(
        each.form or printable(suffix_of(file)) or "no suffix"
        for file, each in corpus.contents.items()
    )
    return {
        "images": len(corpus.images),
        "formats": {_FORMATS.get(form, form): count for form, count in formats.most_common()},
        "modalities": dict(Counter(printable(i.modality) for i in corpus.images if i.modality)),
        "left_aside": len(corpus.aside),
        "first_left_aside": list(map(printable, corpus.aside[:NAMED])),
    }


def _of_roll(roll: Roll) -> dict[str, Any]:
    bona_fide, *attacks = np.bincount(roll.rows["species"]).tolist()
    named = roll.rows[roll.rows["subject"] != NONE]
    return {
        "subjects": len(np.unique(named["subject"])),
        "people": len(np.unique(named["person"])),
        "bona_fide": bona_fide,
        "species": dict(zip(map(printable, roll.species), attacks, strict=True)),
    }


def _cautions(read: _Read, corpus: FoundCorpus, profile: Profile) -> Iterator[str]:
    for oddity, names in read.source.oddities(profile.quota).items():
        if names:
            yield f"{oddity.in_words(len(names))} ({some_of(names)})"
    yield from read.notes
    for share in (share for share in corpus.make_up if not share.is_met):
        yield f"it misses a quota, so its TESTs cannot pass. It has {share.in_words}"


def _lacking_attacks(test: TechnologyTest, roll: Roll) -> Iterator[str]:
    bona_fide, *attacks = np.bincount(roll.rows["species"][~roll.rows["is_copy"]]).tolist()
    subjects, people = served(roll.rows, test)
    species = dict(zip(roll.spelt_for(test), attacks, strict=True))
    yield from (rule.reason for rule in shortfalls(test, bona_fide, species, subjects))
    if subjects and people < test.min_people:
        yield f"it needs {test.min_people:,} people, and its corpus has {people:,}"


def _shortfalls(
    setup: TechnologySetup, test: TechnologyTest, pairs: Pairs, people: int
) -> Iterator[str]:
    if pairs.served < test.min_subjects:
        yield (
            f"MIN_SUBJECTS is {test.min_subjects:,}, and its corpus has "
            f"{counted(pairs.served, 'SUBJECT')} with {test.min_trials:,} or more mated pairs"
        )
    if people < test.min_people:
        yield f"it needs {test.min_people:,} people, and its corpus has {people:,}"
    if test.needs_non_mated and not pairs.non_mated:
        yield "its corpus gives no pair of different people"
    if test.synthetic and (algorithms := intake.algorithms(setup, test)):
        agreeing = sum(agrees(each, test.synthetic) for each in algorithms)
        if agreeing < MUST_AGREE:
            yield (
                f"its synthetic corpus behaves like the real one for {agreeing} of {ALGORITHMS} "
                f"algorithms, and {MUST_AGREE} must"
            )
