"""Reads the corpora of an evaluation's technology TESTs, and says what they hold and lack."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from biorig.files.corpus_folder import NAMED, printable, some_of, suffix_of
from biorig.lab.setup.found_corpus import FoundCorpus, Survey
from biorig.method.profile.profile import Profile
from biorig.method.profile.quota import make_up
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.verdict.technology_test import ALGORITHMS, MUST_AGREE, agrees
from biorig.method.vocabulary import counted
from biorig.runner.technology import census, intake
from biorig.runner.technology.intake import Pairs
from biorig.runner.technology.setup import TechnologySetup
from biorig.runner.technology.sources import SampleSet, VendorScores

_FORMATS = {"JPEG2000": "JPEG 2000", "PPM": "PNM", "WEBP": "WebP", "HEIF": "HEIC"}


def survey(setup: TechnologySetup, profile: Profile, tests: list[TechnologyTest]) -> Survey:
    """Reads these TESTs' corpora. Raises BadInput for whatever a run of them would refuse."""
    found = Survey()
    source: SampleSet | VendorScores
    for test in tests:
        if intake.table_of(setup, test).scores:
            source = intake.vendor_scores(setup, test)
            pairs = Pairs(*source.counts(test.min_trials))
        else:
            source = intake.samples(setup, test)
            pairs = intake.pairs_of(source, test)
        census.refuse_gaps(profile, test, source.people)
        name = (test.corpus or "").lower()
        if name not in (each.name for each in found.corpora):
            found.corpora.append(corpus := _described(name, source, profile))
            found.cautions += [f"Corpus {name}: {c}." for c in _cautions(source, corpus, profile)]
        found.pairs[test.id] = pairs.mated, pairs.non_mated
        lacks = _shortfalls(setup, test, pairs, len(source.people))
        found.cautions += [f"TEST {test.id} cannot pass: {each}." for each in lacks]
    return found


def _described(name: str, source: SampleSet | VendorScores, profile: Profile) -> FoundCorpus:
    people = source.people
    columns = list(dict.fromkeys(printable(column) for each in people for column in each))
    shares = list(make_up(profile.quota, list(people)))
    found = FoundCorpus(name, len(people), len(people), columns, shares)
    if isinstance(source, VendorScores):
        return replace(found, read=[printable(each.in_words) for each in source.readings])
    if not (corpus := source.corpus):
        return found
    formats = Counter(
        each.form or printable(suffix_of(file)) or "no suffix"
        for file, each in corpus.contents.items()
    )
    return replace(
        found,
        subjects=len(source.sizes),
        images=len(corpus.images),
        formats={_FORMATS.get(form, form): count for form, count in formats.most_common()},
        modalities=dict(Counter(printable(i.modality) for i in corpus.images if i.modality)),
        fewest_samples=min(source.sizes.values()),
        most_samples=max(source.sizes.values()),
        left_aside=len(corpus.aside),
        first_left_aside=list(map(printable, corpus.aside[:NAMED])),
    )


def _cautions(
    source: SampleSet | VendorScores, corpus: FoundCorpus, profile: Profile
) -> Iterator[str]:
    yield from source.notes if isinstance(source, VendorScores) else ()
    for oddity, names in source.oddities(profile.quota).items():
        if names:
            yield f"{oddity.in_words(len(names))} ({some_of(names)})"
    if isinstance(source, SampleSet) and source.corpus and source.corpus.aside:
        yield f"left aside, as no samples: {some_of(source.corpus.aside)}"
    for share in (share for share in corpus.make_up if not share.is_met):
        yield f"it misses a quota, so its TESTs cannot pass. It has {share.in_words}"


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
