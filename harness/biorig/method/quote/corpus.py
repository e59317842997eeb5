"""Replicas of a technology TEST, on a corpus that has just the size that its profile asks for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from biorig.errors import BadInput
from biorig.method.events import Counted, Detected, Figure, Prepared
from biorig.method.fold.technology import advance
from biorig.method.profile.profile import Profile
from biorig.method.profile.technology_test import (
    OF_ATTACKS,
    OF_BONA_FIDE,
    ScoreCriterion,
    TechnologyTest,
)
from biorig.method.quote.odds import wrong_decisions
from biorig.method.quote.sampling import Line
from biorig.method.quote.true_rates import OF_ATTEMPTS, People, TrueRates
from biorig.method.state.technology import TechnologyProgress, with_needs
from biorig.method.vocabulary import OF_PAIRS, RULES, Metric
from biorig.stats.arrays import Floats, Numbers
from biorig.stats.bounds import Count, Errors, Moments, least, moments_of, pairs_of, upper_bound
from biorig.stats.measure import supports

MAX_PEOPLE = 10_000
MAX_ERRORS = 20_000  # under a bound, which goes through them one by one

Rated = tuple[Metric, str | None]  # and the species, of a rate of attacks

_NEVER = 1e-6  # in place of a chance of 0, which no number of tries would meet


class Corpus(NamedTuple):
    """Its size. Each SUBJECT is a different person, and everybody meets everybody."""

    people: int
    mated: int  # scores of each person
    non_mated: int  # of each pair
    attacks: int = 0  # in all. Where attacks are judged, the mated scores are the bona fide ones.

    @classmethod
    def of(cls, test: TechnologyTest, profile: Profile) -> "Corpus":
        people = max(test.min_subjects, test.min_people, 2 if test.needs_non_mated else 1)
        probes = test.min_trials
        if source := next((each for each in profile.test if each.id == test.samples_of), None):
            people, probes = source.min_subjects, source.trials_each
        if people > MAX_PEOPLE:
            raise BadInput(
                f"TEST {test.id} has {people:,} people; a plan takes up to {MAX_PEOPLE:,}"
            )
        if test.judges_pad:
            return cls(people, probes, 0, len(test.least_species) * test.least_attacks)
        if test.pairs != "all":
            return cls(people, probes, 2 * probes)
        samples = probes + 1 if source else least(lambda n: pairs_of(n) >= probes) or 0
        return cls(people, pairs_of(samples), samples**2)

    @property
    def scores(self) -> tuple[int, int]:
        """How many are mated, and how many are not."""
        return self.people * self.mated, pairs_of(self.people) * self.non_mated + self.attacks

    def supports(self, criterion: ScoreCriterion) -> bool:
        """Whether it has the non-mated scores to set the criterion's threshold."""
        return criterion.at_fmr is None or supports(self.scores[1], criterion.at_fmr)


def rates_of_scores(test: TechnologyTest) -> set[Metric]:
    """Returns the true rates that its verdict depends on."""
    used = {criterion.metric for criterion in test.criteria}
    if test.judges_pad:  # each of its rates can raise a point, or fail the product at level high
        return {*OF_ATTACKS, *OF_BONA_FIDE, Metric.FTA}
    used = used.union(*(alike for alike in OF_ATTEMPTS.items() if used.intersection(alike)))
    return used | {Metric.FTA} if Metric.FRR in used else used


class CorpusReplicas:
    """Each replica's errors and tries, for each rate that the TEST judges."""

    def __init__(
        self,
        test: TechnologyTest,
        corpus: Corpus,
        true: TrueRates,
        people: People,
        size: int,
        random: Generator,
    ) -> None:
        self._test, self._corpus, self._people, self._random = test, corpus, people, random
        self._counts = self._draw(true, size)

    def _draw(self, true: TrueRates, size: int) -> dict[Rated, tuple[Numbers, Numbers]]:
        test, corpus, people, random = self._test, self._corpus, self._people, self._random
        used, (mated, non_mated) = rates_of_scores(test), corpus.scores
        rates = {metric: rate for metric, rate in true.at(test.id).items() if metric in used}
        fta = rates.get(Metric.FTA, 0)
        fnmr = wrong_decisions(Metric.FRR, rates, lambda rate: fta + (1 - fta) * rate, test.id)
        fmr = wrong_decisions(Metric.FAR, rates, lambda rate: rate, test.id)

        # The lab makes up for samples and SUBJECTs that are of no use.
        unusable = random.negative_binomial(mated, max(1 - fta, _NEVER), size)
        failed = random.negative_binomial(corpus.people, 1 - rates.get(Metric.FTE, 0), size)
        crew = random.gamma(corpus.people * self._evenness, size=size) / self._evenness
        rate = np.minimum(fmr * (crew / corpus.people) ** 2, 1) if people.spread else fmr
        matches, rejects = random.binomial(non_mated, rate, size), self._misses(fnmr, mated, size)
        counts = {
            Metric.FTE: (failed, failed + corpus.people),
            Metric.FTA: (unusable, unusable + mated),
            Metric.FRR: (rejects + unusable, unusable + mated),
            Metric.FNMR: (rejects, np.full(size, mated)),
            **dict.fromkeys(OF_PAIRS, (matches, np.full(size, non_mated))),
        }
        for metric in (Metric.EER, Metric.FNIR, Metric.FPIR):
            counts[metric] = self._misses(rates.get(metric, 0), mated, size), np.full(size, mated)
        return {(metric, None): each for metric, each in counts.items()}

    def _judged(self) -> Iterator[tuple[int, ScoreCriterion, Rated]]:
        """Yields each criterion with its number, for each rate that it judges."""
        for number, criterion in enumerate(self._test.criteria):
            for rated in (each for each in self._counts if each[0] is criterion.metric):
                yield number, criterion, rated

    @property
    def _evenness(self) -> float:
        """The shape of the gamma distribution of a person's factor on false matches."""
        return max(self._people.spread, _NEVER) ** -2

    @property
    def _weight(self) -> float:
        """The sum of the two shapes of the beta distribution of a person's own rate."""
        return 1 / max(self._people.correlation, _NEVER) - 1

    def _misses(self, rate: float, tries: int, size: int) -> Numbers:
        """Draws the errors among people's own tries, whose variance people's correlation widens."""
        each = max(tries / self._corpus.people, 1)
        within = self._people.correlation * (each - 1) / max(tries - 1, 1)
        if not (within and 0 < rate < 1):
            return self._random.binomial(tries, rate, size)
        shapes = rate * (1 / within - 1), (1 - rate) * (1 / within - 1)
        return self._random.binomial(tries, self._random.beta(*shapes, size))

    def line(self) -> Line:
        pressure = np.zeros(len(next(iter(self._counts.values()))[0]))
        against = pressure > 0
        for _, criterion, rated in self._judged():
            errors, tries = self._counts[rated]
            value = errors / np.maximum(tries, 1)
            against |= value > criterion.at_most
            if criterion.confidence:
                pressure = np.maximum(pressure, value / (criterion.at_most or _NEVER))
        return Line(against.astype(int), pressure)

    def progress(self, replica: int, at: datetime) -> TechnologyProgress:
        """Returns the TEST as it stands once that replica's scores are counted."""
        test, corpus = self._test, self._corpus
        figures = tuple(self._figure(replica, *each) for each in self._judged())
        served = corpus.people if corpus.mated >= test.min_trials else 0
        progress = TechnologyProgress(test)
        advance(progress, 1, Prepared(at, test.id, "images", "", threshold=0))
        counted = Counted(at, test.id, served, served, *corpus.scores, 0, figures, RULES)
        advance(progress, 2, replace(counted, detected=self._detected(replica)))
        return progress

    def _detected(self, replica: int) -> Detected | None:
        return None

    def _figure(self, replica: int, number: int, criterion: ScoreCriterion, rated: Rated) -> Figure:
        errors, tries = (int(each[replica]) for each in self._counts[rated])
        figure = Figure(
            criterion.metric, errors, tries, None, criterion=number, at_fmr=criterion.at_fmr
        )
        figure = replace(figure, species=rated[1], threshold=0 if rated[1] else None)
        if not (tries and self._corpus.supports(criterion)):
            return figure
        figure = replace(figure, value=errors / tries, bound=errors / tries)
        if not criterion.confidence or errors / tries > criterion.at_most:
            return figure  # no bound could change its verdict
        if errors > MAX_ERRORS:
            raise BadInput(
                f"at these rates TEST {self._test.id} has a bound on over {MAX_ERRORS:,} errors, "
                "which is more than a plan takes"
            )
        counts = self._shared_out(criterion.metric, errors, tries)
        bound = upper_bound(counts, criterion.confidence, criterion.method, criterion.seed)
        crew = len(counts.of_people()), counts.size
        return with_needs(replace(figure, bound=bound), criterion, *crew)

    def _shared_out(self, metric: Metric, errors: int, tries: int) -> Errors:
        """Deals a rate's errors to the people, or to their pairs."""
        random, non_mated = self._random, self._corpus.non_mated
        people = self._corpus.people if metric in OF_PAIRS else min(self._corpus.people, tries)
        if metric is Metric.FTE:
            return _EvenErrors(False, tries, 1, Counter((n,) for n in range(errors)))
        if metric not in OF_PAIRS:
            own = _shares(random.gamma(self._weight * max(errors / tries, _NEVER), size=people))
            whose = np.repeat(np.arange(people), random.multinomial(errors, own))
            return _EvenErrors(False, people, tries // people, Counter(zip(whose.tolist())))
        factors = _shares(random.gamma(self._evenness, size=people))
        pairs: list[tuple[int, ...]] = []
        while len(pairs) < errors:
            drawn = np.sort(random.choice(people, (errors - len(pairs), 2), p=factors)).tolist()
            pairs += ((one, other) for one, other in drawn if one != other)
        return _EvenErrors(True, people, non_mated, Counter(pairs))


def _shares(weights: Floats) -> Floats:
    return (weights + _NEVER) / float((weights + _NEVER).sum())


class _EvenErrors(Errors):
    """Errors among units that all have as many tries, so that only those who err are listed."""

    def __init__(self, of_pairs: bool, people: int, each: int, erring: Counter[tuple[int, ...]]):
        super().__init__(of_pairs)
        self._people, self._each, self._erring = people, each, erring
        self.tries = self.size * each

    @property
    def errors(self) -> int:
        return self._erring.total()

    @property
    def size(self) -> int:
        return pairs_of(self._people) if self.of_pairs else self._people

    def views(self) -> Sequence[Moments]:
        errors = {tuple(map(str, unit)): count for unit, count in self._erring.items()}
        shares = {unit: count / self._each for unit, count in errors.items()}
        return moments_of(shares, 1, self.size), moments_of(errors, 0, self.tries)

    def of_people(self) -> Sequence[Count]:
        errors = Counter(person for unit in self._erring.elements() for person in unit)
        tries = self._each * (self._people - 1 if self.of_pairs else 1)
        return [(errors[person], tries) for person in range(self._people)]

    def of_erring_pairs(self) -> list[tuple[int, ...]]:
        return [(*pair, count) for pair, count in self._erring.items()]
