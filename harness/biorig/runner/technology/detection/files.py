"""Reads a corpus of bona fide files and attacks, for a detector."""

from collections.abc import Sequence

from biorig.files.corpus import CorpusTable
from biorig.files.corpus_reading import read_corpus
from biorig.method.profile.quota import Quota
from biorig.method.verdict.oddities import Oddity
from biorig.plugin import Sample
from biorig.runner.technology.detection.roll import Roll
from biorig.runner.technology.sources import read_sample


class DetectorFiles:
    """Making one raises BadInput for any file that the detector could not be given."""

    def __init__(self, table: CorpusTable, takes_pixels: bool) -> None:
        self.corpus = corpus = read_corpus(table, lambda _: takes_pixels, of_attacks=True)
        self.roll = Roll.of_files(corpus.images, corpus.people)
        self.people = self.roll.people
        self.size = sum(each.size for each in corpus.contents.values())  # in bytes
        self.files = [each.file for each in corpus.images]
        digests = [corpus.contents[file].digest for file in self.files]
        self.roll.mark_copies(digests)
        self.digest = self.roll.digest(b"".join(digests))

    def read(self, number: int) -> Sample:
        return read_sample(self.corpus, self.files[number])

    def oddities(self, quotas: Sequence[Quota]) -> dict[Oddity, Sequence[str]]:
        return {**self.roll.oddities(), **self.corpus.oddities(quotas)}  # which names the copies
