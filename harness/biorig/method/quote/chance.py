"""The chance of a PASS, from seeded replicas of each TEST.

A replica's number is the same evaluation in every TEST, so what ties TESTs together is kept: the
SUBJECTs who cannot enrol, and the FRR in a RIAPAR.
"""

import math

import numpy as np

from biorig.errors import BadInput
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.quote.corpus import Corpus
from biorig.method.quote.detection import replicas_of
from biorig.method.quote.gravity import line_up, look_at
from biorig.method.quote.judging import filled, finding, judge_with
from biorig.method.quote.replicas import Replicas
from biorig.method.quote.sampling import Judged, Verdicts, verdicts
from biorig.method.quote.trial_classes import TrialClasses
from biorig.method.quote.true_rates import People, TrueRates
from biorig.method.quote.walk import Walk
from biorig.method.vocabulary import Metric, Verdict
from biorig.stats.arrays import Flags, Numbers

SEED = 0
REPLICAS = 20_000
FEWEST_REPLICAS = 100
MOST_DRAWN = 20_000_000  # numbers; a large evaluation gets fewer replicas, and a wider error
MOST_JUDGED = 60_000  # blocks or people, over all the replicas of one TEST that are judged
JUDGE_COST = 50  # what the judge takes beside those, in the same unit


class Simulation:
    """The replicas of an evaluation, and their verdicts in each TEST."""

    def __init__(self, walk: Walk, true: TrueRates, people: People) -> None:
        flawless = walk.evaluation
        self._flawless, self._true, self._people = flawless, true, people
        self._random = np.random.default_rng(SEED)
        classes = {id_: TrialClasses(walk, each, true) for id_, each in flawless.tests.items()}
        cost = sum(each.cost for each in classes.values()) * (2 if people.correlation else 1)
        self.size = min(int(MOST_DRAWN / (cost or 1)), REPLICAS)
        if self.size < FEWEST_REPLICAS:
            raise BadInput("at these rates the evaluation can go in more ways than a plan takes")
        self.replicas = {
            id_: Replicas.draw(each, each.test.min_subjects, people, self.size, self._random)
            for id_, each in classes.items()
        }
        self._looks = {id_: look_at(each) for id_, each in self.replicas.items()}
        self._failed = self._failures_to_enrol()
        self.verdicts = {id_: self._of_scenario(id_) for id_ in classes}
        self.verdicts |= {
            each.id: self._of_corpus(each) for each in flawless.profile.technology_test
        }

    @property
    def passes(self) -> Flags:
        """Whether each replica's product is PASS."""
        alone = judge_with(self._flawless, {}, {})  # what holds whatever the TESTs give
        found: Flags = np.all([each.allows_pass for each in self.verdicts.values()], axis=0)
        return found & (alone.verdict is Verdict.PASS)

    @property
    def topped_up(self) -> Flags:
        """Whether each replica had a TEST that was short."""
        found = np.zeros(self.size, bool)
        for each in self.replicas.values():
            found |= each.topped_up
        return found

    @property
    def error(self) -> float:
        """The standard error of the chance of a PASS."""
        chance, errors = float(self.passes.mean()), (each.error for each in self.verdicts.values())
        return math.hypot(math.sqrt(chance * (1 - chance) / self.size), *errors) if chance else 0

    def _failures_to_enrol(self) -> dict[str, Numbers]:
        """Draws each TEST's FTEs. All call the crew in one order, until their seats are full."""
        enrols = 1 - self._true.at().get(Metric.FTE, 0)
        tests, seated = self._flawless.profile.test, 0
        found, failed = {}, np.zeros(self.size, int)
        for test in sorted(tests, key=lambda test: test.min_subjects * test.kind.needs_reference):
            if test.kind.needs_reference and (more := test.min_subjects - seated):
                failed = failed + self._random.negative_binomial(more, enrols, self.size)
                seated += more
            found[test.id] = failed * test.judges(Metric.FTE, Metric.GFRR, Metric.GFAR)
        return found

    def _of_scenario(self, id_: str) -> Verdicts:
        flawless, replicas, failed = self._flawless, self.replicas, self._failed
        mated = []
        if flawless.tests[id_].test.judges(Metric.RIAPAR):
            mated = [test.id for test in flawless.profile.test if test.gives_frr]
        ids, known = (*mated, id_), dict[tuple[object, ...], Judged]()

        def judged(n: int) -> Judged:
            counts = (replicas[each].counts for each in ids)
            key = failed[id_][n], *(each[n % len(each)].tobytes() for each in counts)
            if key not in known:
                tests = {
                    each: filled(flawless, replicas[each], n, failed[each][n], self._random)
                    for each in ids
                }
                known[key] = finding(judge_with(flawless, tests, {}), id_)
            return known[key]

        looks = self._looks
        line = line_up(replicas[id_], looks[id_], failed[id_], [looks[each] for each in mated])
        return verdicts(line, judged, _most_judged(replicas[id_].counts[0, ..., 0].size))

    def _of_corpus(self, test: TechnologyTest) -> Verdicts:
        flawless, corpus = self._flawless, Corpus.of(test, self._flawless.profile)
        replicas = replicas_of(test, corpus, self._true, self._people, self.size, self._random)

        def judged(number: int) -> Judged:
            progress = replicas.progress(number, flawless.updated_at)
            return finding(judge_with(flawless, {}, {test.id: progress}), test.id)

        return verdicts(replicas.line(), judged, _most_judged(corpus.people))


def _most_judged(size: int) -> int:
    return max(MOST_JUDGED // (size + JUDGE_COST), FEWEST_REPLICAS)
