"""Replicas of a technology TEST of attack detection."""

import numpy as np
from numpy.random import Generator

from biorig.method.events import Detected
from biorig.method.profile.technology_test import OF_ATTACKS, OF_BONA_FIDE, TechnologyTest
from biorig.method.quote.corpus import Corpus, CorpusReplicas, Rated
from biorig.method.quote.sampling import Line
from biorig.method.quote.true_rates import People, TrueRates
from biorig.method.status import FileCounts
from biorig.method.vocabulary import Metric
from biorig.stats.arrays import Numbers


def replicas_of(
    test: TechnologyTest,
    corpus: Corpus,
    true: TrueRates,
    people: People,
    size: int,
    random: Generator,
) -> CorpusReplicas:
    kind = _DetectionReplicas if test.judges_pad else CorpusReplicas
    return kind(test, corpus, true, people, size, random)


class _DetectionReplicas(CorpusReplicas):
    """A non-response is not made up for: the corpus has only so many files."""

    def _draw(self, true: TrueRates, size: int) -> dict[Rated, tuple[Numbers, Numbers]]:
        test = self._test
        counts: dict[Rated, tuple[Numbers, Numbers]] = {}
        for species in (None, *test.least_species):
            rates = true.at(test.id, species) if species else true.at(test.id)
            of_errors, of_none = OF_ATTACKS if species else OF_BONA_FIDE
            files = test.least_attacks if species else self._corpus.scores[0]
            silent = rates.get(of_none if species else Metric.FTA, 0)
            unanswered = self._random.binomial(files, silent, size)
            wrong = self._misses(rates.get(of_errors, 0), files, size)
            answered = files - unanswered
            errors = self._random.hypergeometric(wrong, files - wrong, answered)
            counts[of_errors, species] = errors, answered
            counts[of_none, species] = unanswered, np.full(size, files)
        return counts

    def line(self) -> Line:
        """Also sets apart those with an accepted attack, which level high allows none of."""
        stage, pressure = super().line()
        accepted = sum(self._counts[Metric.APCER, each][0] for each in self._test.least_species)
        return Line(2 * stage + (accepted > 0), pressure)

    def _detected(self, replica: int) -> Detected:
        people = self._corpus.people

        def counts(species: str | None) -> FileCounts:
            metrics = OF_ATTACKS if species else OF_BONA_FIDE
            (errors, _), (unanswered, files) = (self._counts[each, species] for each in metrics)
            return FileCounts(
                species, int(files[replica]), int(errors[replica]), int(unanswered[replica]), people
            )

        species = tuple(map(counts, self._test.least_species))
        errors, unanswered = sum(s.errors for s in species), sum(s.non_responses for s in species)
        attacks = FileCounts(None, self._corpus.attacks, errors, unanswered, people)
        return Detected(counts(None), attacks, species)
