"""Counts a detector's scores into the figures that its TEST's verdict rests on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from biorig.method.events import Detected, Figure, Prepared
from biorig.method.profile.profile import Profile
from biorig.method.profile.technology_test import (
    OF_ATTACKS,
    OF_BONA_FIDE,
    ScoreCriterion,
    TechnologyTest,
)
from biorig.method.status import FileCounts
from biorig.method.vocabulary import RULES, Metric
from biorig.runner.technology.census import Census
from biorig.runner.technology.criterion_figures import CriterionFigures
from biorig.runner.technology.detection.blocks import (
    BONA_FIDE,
    Rows,
    comparisons_of,
    numbered,
    unpack,
)
from biorig.runner.technology.detection.roll import counts_of, served
from biorig.runner.technology.failures import Failures
from biorig.runner.technology.group_figures import GroupFigures
from biorig.stats.arrays import Flags
from biorig.stats.comparisons import Comparisons
from biorig.stats.intervals import CONFIDENCE
from biorig.stats.measure import curves_of, supports

APCERS = 0.1, 0.05, 0.01  # at which the BPCER is given


@dataclass(frozen=True)
class DetectionCounter:
    profile: Profile
    test: TechnologyTest
    prepared: Prepared
    census: Census
    confidence: float | None = CONFIDENCE  # of the intervals; with None, nor are there bounds

    def count(self, blocks: Iterable[bytes]) -> dict[str, Any]:
        """Returns the fields of a `counted` event."""
        rows = unpack(blocks)
        scores = comparisons_of(rows, self.prepared)
        whole, answered = self._measuring(scores), np.isfinite(scores.score)
        judged = list(self._judged(whole))
        known = {each.metric for each in judged if not each.group}
        others = (_plain(metric) for metric in (*OF_ATTACKS, *OF_BONA_FIDE) if metric not in known)
        figures = [*judged, *(f for each in others for f in self._figures(whole, each, None))]
        subjects, people = served(rows, self.test)
        has_blanks = self.prepared.source == "vendor" and not answered.all()
        has_doubts = has_blanks or rows["is_copy"].any()
        return {
            "subjects": subjects,
            "people": people,
            "mated": int((answered & scores.mated).sum()),
            "non_mated": int((answered & ~scores.mated).sum()),
            "failures": int((~answered).sum()),
            # Whoever asks for a TEST's rate takes the first of its kind, which must be everybody's.
            "figures": tuple(sorted(figures, key=lambda each: bool(each.group))),
            "rules": RULES,
            "splits": tuple(self._by_group(whole).splits(figures)),
            "at_worst": tuple(self._at_worst(rows)) if has_doubts else (),
            "detected": self._detected(rows, whole),
        }

    def _measuring(self, scores: Comparisons) -> CriterionFigures:
        how = self.prepared.threshold, Failures(), self.confidence
        return CriterionFigures(self.profile, self.test, scores, *how)

    def _by_group(self, whole: CriterionFigures) -> GroupFigures:
        """Takes the bona fide rows as mated pairs. Only their people have groups."""
        own = whole.scores[whole.scores.mated]
        assert own.reference is not None
        people = numbered(own.reference.codes)
        as_pairs = replace(own, reference=people, probe=people)
        return GroupFigures(replace(whole, scores=as_pairs), self.census)

    def _judged(self, whole: CriterionFigures) -> Iterator[Figure]:
        for number, criterion in enumerate(self.test.criteria):
            yield from self._figures(whole, criterion, number)

    def _figures(
        self, whole: CriterionFigures, criterion: ScoreCriterion, number: int | None
    ) -> Iterator[Figure]:
        """Yields a criterion's figure, or one for each of its groups, or for each species."""
        if criterion.metric in OF_ATTACKS:
            assert whole.scores.species
            for code, name in enumerate(self.prepared.species, 1):
                own = replace(whole, scores=whole.scores[whole.scores.species.codes == code])
                yield structs.replace(own.figure(criterion, number), species=name)
        elif criterion.each and number is not None and whole.scores.mated.any():
            yield from self._by_group(whole).judged(criterion, number)
        else:
            yield whole.figure(criterion, number)

    def _at_worst(self, rows: Rows) -> Iterator[Figure]:
        """Yields the judged figures without copies, and with an error for a vendor's every gap."""
        filled = scores = comparisons_of(rows[~rows["is_copy"]], self.prepared)
        if self.prepared.source == "vendor":
            least = self.prepared.threshold
            assert least is not None
            wrong = np.where(scores.mated, np.nextafter(least, -scores.sign * np.inf), least)
            filled = replace(scores, score=np.where(np.isfinite(scores.score), scores.score, wrong))
        for number, criterion in enumerate(self.test.criteria):
            is_of_errors = criterion.metric in (Metric.APCER, Metric.BPCER)
            whole = self._measuring(filled if is_of_errors else scores)
            yield from self._figures(whole, criterion, number)

    def _detected(self, rows: Rows, whole: CriterionFigures) -> Detected:
        scores = whole.scores
        assert whole.threshold is not None
        accepted = scores.similarity() >= scores.sign * whole.threshold
        is_wrong = np.isfinite(scores.score) & (accepted != scores.mated)

        def counts(species: str | None, own: Flags) -> FileCounts:
            return counts_of(species, rows[own], int(is_wrong[own].sum()))

        species = enumerate(self.prepared.species, 1)
        return Detected(
            counts(None, rows["species"] == BONA_FIDE),
            counts(None, rows["species"] != BONA_FIDE),
            tuple(counts(name, rows["species"] == code) for code, name in species),
            tuple(self._operating_points(whole)),
            int(rows["is_absent"].sum()),
        )

    def _operating_points(self, whole: CriterionFigures) -> Iterator[Figure]:
        """Yields the BPCER where every species is held to an APCER, if each has the scores."""
        scores, answered = whole.scores, np.isfinite(whole.scores.score)
        if not ((answered & scores.mated).any() and (answered & ~scores.mated).any()):
            return
        curves = [curve for _, curve in curves_of(scores).values()]
        for apcer in APCERS:
            if all(supports(curve.non_mated_count, apcer) for curve in curves):
                threshold = scores.sign * float(max(each.threshold_at(apcer) for each in curves))
                # Without an interval, which would take the threshold as known.
                there = replace(whole, threshold=threshold, confidence=None)
                yield structs.replace(there.figure(_plain(Metric.BPCER), None), at_apcer=apcer)


def _plain(metric: Metric) -> ScoreCriterion:
    """Returns what measures a rate, and judges nothing."""
    return ScoreCriterion(metric=metric, at_most=1)
