"""The task that scores presentations. Each matcher has a process of its own, and fails alone."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biorig.plugin import Sample, Template
from biorig.runner.technology import score_blocks
from biorig.runner.technology.fusion import subsystem_scores
from biorig.runner.technology.fusion.subsystem_scores import Scale
from biorig.runner.technology.match_tasks import MatchJob
from biorig.runner.technology.workers import Batch, borrow
from biorig.stats import embeddings
from biorig.stats.arrays import Flags, Floats, Numbers
from biorig.stats.fusion import DecisionFusion, ScoreFusion


class Presentation(NamedTuple):
    number: int
    subject: int
    person: int
    samples: list[Sample | str]  # for each channel


class References:
    """One channel's templates, with None where a reference has none."""

    def __init__(self, job: MatchJob, templates: Sequence[bytes | None]) -> None:
        self.job = job
        self.held = np.array([each is not None for each in templates], bool)
        self._templates = templates
        self._vectors = _stacked(templates) if job.matcher.metric else np.empty((0, 0))

    def extract(self, samples: Sequence[Sample | str]) -> list[Template | None]:
        with borrow(self.job) as worker:
            return worker.whole_templates(samples, are_probes=True)

    def scores(self, probe: Template | None, wanted: Flags) -> Floats:
        """Returns a score for each reference. It is NaN where there is none, or none is wanted."""
        scores, rows = np.full(len(wanted), np.nan), np.flatnonzero(wanted & self.held)
        if not (probe and len(rows)):
            return scores
        if not (metric := self.job.matcher.metric):
            templates = [
                each for row in rows.tolist() if (each := self._templates[row]) is not None
            ]
            with borrow(self.job) as worker:
                scores[rows] = worker.scores(probe.data, templates)
        elif len(vector := np.frombuffer(probe.data, embeddings.NUMBER)) == self._vectors.shape[1]:
            scores[rows] = embeddings.scores(metric, vector, self._vectors[: rows[-1] + 1])[rows]
        return scores


def _stacked(templates: Sequence[bytes | None]) -> Floats:
    """Returns the vectors as rows. One that is missing, or of an odd length, is all NaN."""
    vectors = [np.frombuffer(each or b"", embeddings.NUMBER) for each in templates]
    lengths = Counter(len(each) for each in vectors if len(each))
    blank = np.full(max(lengths, key=lengths.__getitem__, default=0), np.nan)
    return np.array([each if len(each) == len(blank) else blank for each in vectors], float)


@dataclass(frozen=True)
class FusedGallery:
    """The references of every channel, whose each is, and how the channels' scores are fused."""

    channels: list[References]
    samples: Numbers
    subjects: Numbers
    people: Numbers
    enrolled: Flags  # under the TOE's policy; where every pair is compared, not all are
    every_pair: bool
    scales: dict[str, Scale]  # of the subsystems, which are the first channels
    function: DecisionFusion | ScoreFusion | None  # without one, the last channel has fused them

    def fuse(self, scores: Floats, qualities: Sequence[float]) -> Floats:
        """Returns the TOE's scores. Those of a vote are 1 and 0."""
        if isinstance(self.function, ScoreFusion):
            return self.function(scores, np.array([qualities]))
        if isinstance(self.function, DecisionFusion):
            own = zip(self.scales.values(), scores.T, strict=True)
            return self.function(np.column_stack([scale.votes(each) for scale, each in own]))
        return scores[:, -1]


def score(gallery: FusedGallery, batch: Batch[Presentation]) -> bytes:
    """Returns a block of fused scores, with each subsystem's beside them."""
    made = [
        channel.extract([each.samples[n] for each in batch.items])
        for n, channel in enumerate(gallery.channels)
    ]
    probes = zip(batch.items, *made, strict=True)
    return score_blocks.pack([_rows(gallery, probe, templates) for probe, *templates in probes])


def _rows(
    gallery: FusedGallery, probe: Presentation, templates: Sequence[Template | None]
) -> score_blocks.Columns:
    mated = gallery.subjects == probe.subject
    wanted = mated | (gallery.people != probe.person)
    if gallery.every_pair:
        wanted &= gallery.samples < probe.number
    own = zip(gallery.channels, templates, strict=True)
    scores = np.column_stack([channel.scores(template, wanted) for channel, template in own])
    qualities = [math.nan if not t or t.quality is None else t.quality for t in templates]
    # A mated pair with no score is still a row, or FRR would miss it.
    rows = np.flatnonzero(wanted & (mated | ~np.isnan(scores).all(axis=1)))
    fused = np.where(gallery.enrolled[rows], gallery.fuse(scores[rows], qualities), np.nan)
    references = gallery.samples[rows], gallery.people[rows]
    columns = score_blocks.rows(*probe[:3], *references, mated[rows], fused)
    for n, modality in enumerate(gallery.scales):
        asked = gallery.channels[n].held[rows] | gallery.every_pair
        columns |= subsystem_scores.columns(modality, scores[rows, n], qualities[n], asked)
    return columns
