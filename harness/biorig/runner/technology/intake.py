"""Takes in what a technology TEST's corpus gives it. `check` and a run both do that here."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from math import comb
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from biorig.errors import BadInput
from biorig.files.corpus import MAX_EMBEDDING_SCORES, MAX_SCORES, CorpusTable
from biorig.method.events import Algorithm
from biorig.method.profile.technology_test import TechnologyTest
from biorig.runner.technology import sources
from biorig.runner.technology.detection.files import DetectorFiles
from biorig.runner.technology.fusion.presentations import Presentations, of_fused_corpus
from biorig.runner.technology.setup import TechnologySetup
from biorig.runner.technology.sources import SampleSet

if TYPE_CHECKING:
    from biorig.runner.technology.detection.vendor import VendorDetections
    from biorig.runner.technology.vendor_scores import VendorScores

T = TypeVar("T")


class Pairs(NamedTuple):
    mated: int
    non_mated: int
    served: int  # SUBJECTs with MIN_TRIALS mated pairs


def samples(setup: TechnologySetup, test: TechnologyTest) -> SampleSet:
    """Returns the samples of a TEST's corpus of files."""
    table, choice, fused = table_of(setup, test), setup.matcher, setup.fused
    if choice:
        source = _once(setup, id(table), lambda: sources.of_corpus(table, choice.matcher))
    else:
        assert fused
        source = _once(setup, id(table), lambda: of_fused_corpus(table, fused))
    for excess in excesses(source, test, bool(choice and choice.matcher.metric)):
        raise BadInput(f"{excess}; use fewer images")
    return source


def vendor_scores(setup: TechnologySetup, test: TechnologyTest) -> "VendorScores":
    from biorig.runner.technology.vendor_scores import VendorScores  # with polars

    table, searches = table_of(setup, test), bool(test.searched_ranks)
    return _once(setup, (id(table), searches), lambda: VendorScores(table, searches))


def detector_files(setup: TechnologySetup, test: TechnologyTest) -> DetectorFiles:
    table, choice = table_of(setup, test), setup.detector
    assert choice
    return _once(setup, id(table), lambda: DetectorFiles(table, choice.detector.takes_pixels))


def vendor_detections(setup: TechnologySetup, test: TechnologyTest) -> "VendorDetections":
    from biorig.runner.technology.detection.vendor import VendorDetections  # with polars

    table = table_of(setup, test)
    return _once(setup, id(table), lambda: VendorDetections(table))


def algorithms(setup: TechnologySetup, test: TechnologyTest) -> tuple[Algorithm, ...]:
    """Returns the rates by which a TEST's corpus is validated, if it is synthetic."""
    if not (test.corpus and test.synthetic):
        return ()
    from biorig.runner.technology.vendor_scores import validated

    validation, at_fmr = table_of(setup, test).validation, test.synthetic.at_fmr
    return _once(setup, test.id, lambda: tuple(validated(v, at_fmr) for v in validation))


def table_of(setup: TechnologySetup, test: TechnologyTest) -> CorpusTable:
    assert test.corpus
    return setup.corpora[test.corpus.lower()]


def pairs_of(source: SampleSet, test: TechnologyTest) -> Pairs:
    """Returns the pairs that a TEST makes if the matcher can use every sample."""
    sizes = source.sizes
    if test.pairs == "all":
        mated = [comb(size, 2) for size in sizes.values()]
        of_person: Counter[int] = Counter()
        for (_, person), size in sizes.items():
            of_person[person] += size
        non_mated = comb(len(source.samples), 2) - sum(comb(n, 2) for n in of_person.values())
    else:
        mated = [size - 1 for size in sizes.values()]
        own = Counter(person for _, person in sizes)
        non_mated = sum((n - 1) * (len(sizes) - own[person]) for (_, person), n in sizes.items())
    return Pairs(sum(mated), non_mated, sum(each >= test.min_trials for each in mated))


def excesses(source: SampleSet, test: TechnologyTest, as_matrix: bool) -> Iterator[str]:
    """Yields each limit on scores that is passed. Mated ones are all kept, even of embeddings."""
    pairs, most = pairs_of(source, test), MAX_EMBEDDING_SCORES if as_matrix else MAX_SCORES
    each_pair = 1 + len(source.toe.subsystems) if isinstance(source, Presentations) else 1
    for count, kind, limit in (
        (each_pair * (pairs.mated + pairs.non_mated), "scores", most),
        (pairs.mated, "mated scores", MAX_SCORES),
    ):
        if count > limit:
            yield (
                f"technology TEST {test.id!r} would give {count:,} {kind}, which is more than the "
                f"limit of {limit:,} for this matcher"
            )


def _once(setup: TechnologySetup, key: Hashable, read: Callable[[], T]) -> T:
    if key not in setup.already_read:
        setup.already_read[key] = read()
    found: T = setup.already_read[key]
    return found
