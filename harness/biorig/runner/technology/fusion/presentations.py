"""Reads a corpus whose every sample is a presentation of several modalities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

from msgspec import json

from biorig.files.corpus import CorpusTable
from biorig.files.corpus_modalities import modalities_of, presentations_of
from biorig.files.corpus_reading import read_corpus
from biorig.plugin import Sample
from biorig.plugin.matcher import bundle
from biorig.runner.technology.fusion.matchers import FusedMatchers
from biorig.runner.technology.sources import CorpusSample, SampleSet, of_images


@dataclass(frozen=True, kw_only=True)
class Presentations(SampleSet):
    """Its samples are bundles, each with one file of every modality."""

    toe: FusedMatchers  # with its modalities, even if it left them to the corpus
    of_modalities: list[SampleSet]  # the same presentations, by their files of one modality


def of_fused_corpus(table: CorpusTable, toe: FusedMatchers) -> Presentations:
    """Returns a corpus's presentations. Raises BadInput unless they fit the TOE."""
    corpus = read_corpus(table, toe.takes_pixels)
    modalities = modalities_of(table, corpus.images, toe.modalities)
    found = presentations_of(table, corpus.images, modalities)
    files, count = of_images(corpus, [image for each in found for image in each]), len(modalities)
    own = [replace(files, samples=files.samples[n::count]) for n in range(count)]
    whole = replace(
        bundled(own), digest=sha256(json.encode([files.digest, modalities])).hexdigest()
    )
    return Presentations(**vars(whole), toe=replace(toe, modalities=modalities), of_modalities=own)


def bundled(modalities: Sequence[SampleSet]) -> SampleSet:
    """Returns those modalities' files as the samples that a fusing matcher takes."""
    together = zip(*(each.samples for each in modalities), strict=True)
    return replace(modalities[0], samples=list(map(_bundle, together)))


def _bundle(files: Sequence[CorpusSample]) -> CorpusSample:
    def read() -> Sample:  # without their names, which may tell whose they are
        return bundle([replace(each.read(), path=None) for each in files])

    return files[0]._replace(read=read, file=None)
