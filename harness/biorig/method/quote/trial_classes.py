"""A TEST's TRIALs in the few classes that its verdict can tell apart, with the chance of each."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache
from math import ceil

import numpy as np

from biorig.method.quote.odds import Ways, odds_of, plain_odds, ways
from biorig.method.quote.true_rates import TrueRates
from biorig.method.quote.walk import Walk
from biorig.method.state.counts import count_one
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import TestProgress
from biorig.method.state.trial import NEW_CONTROL, Trial, TrialRules, confirming
from biorig.method.vocabulary import Metric, Outcome, Role
from biorig.stats.arrays import Floats, Numbers

MAX_TOP_UPS = 10  # of one TEST


@dataclass(frozen=True)
class Controls:
    """The plain controls on one side of a run of attacks, where they are asked for."""

    match: float = 1  # the chance that one does
    attempts: float = 0  # on average
    unaccepted: float = 1  # the chance that an interleaved TRIAL cannot serve in their place


class TrialClasses:
    """The classes of a TEST. Each array has a row for each SETTING."""

    def __init__(self, walk: Walk, progress: TestProgress, true: TrueRates):
        evaluation = walk.evaluation
        self.test, self.rules = test, rules = progress.test, progress.rules
        self.metrics = [each.metric for each in test.criteria if each.metric is not Metric.FTE]
        if test.gives_frr and any(t.judges(Metric.RIAPAR) for t in evaluation.profile.test):
            self.metrics.append(Metric.FRR)
        self.controls = _controls(evaluation, rules, true)
        self.run = test.interleave.attacks if test.interleave else test.min_trials  # its length
        self.interleaved = self._interleaved(walk, progress)

        ways_at = cache(lambda rates: ways(rules, test.kind, odds_of(rules, dict(rates))))
        each = [ways_at(tuple(true.at(test.id, name).items())) for name in progress.settings]
        self.attempts = np.array([_attempts(found) for found in each])  # of a TRIAL, on average
        self.decided = np.array([1 - _chance_of(Outcome.ERROR, rules, found) for found in each])

        first_of: dict[Hashable, Trial] = {}
        shares: dict[Trial, Floats] = {}
        for row, found in enumerate(each):
            for trial, chance in found.items():
                first = first_of.setdefault(self._class_of(trial), trial)
                shares.setdefault(first, np.zeros(len(each)))[row] += chance
        # With the commonest last, a multinomial draw takes it as the remainder.
        self.trials = sorted(shares, key=lambda trial: shares[trial].sum())
        self.chances: Floats = np.column_stack([shares[trial] for trial in self.trials])
        self.chances /= self.chances.sum(axis=1, keepdims=True)

    def _interleaved(self, walk: Walk, progress: TestProgress) -> Numbers:
        """Returns the interleaved TRIALs by SETTING and SUBJECT: before each run, and after all."""
        subjects, runs = progress.panel.seat_of, ceil(self.test.min_trials / self.run)
        found = np.zeros((len(progress.settings), len(subjects), runs + 1), int)
        for row, name in enumerate(progress.settings):
            for column, subject in enumerate(subjects):
                for made, count in walk.interleaved.get((self.test.id, name, subject), {}).items():
                    found[row, column, ceil(made / self.run)] += count
        return found

    def as_read(self, trial: Trial) -> tuple[int, ...]:
        """Returns all that a verdict reads of a TRIAL.

        That is whether it is conclusive, adverse or a limited ERROR, and what it adds to each rate.
        """
        reading, limits_errors = self.rules.read(trial), bool(self.test.limit("max_test_errors"))
        counts = (n for metric in self.metrics for n in count_one(metric, self.rules, trial))
        return reading.conclusive, reading.adverse, limits_errors and reading.is_error, *counts

    def _class_of(self, trial: Trial) -> Hashable:
        return self.as_read(confirming(trial, True)), self.as_read(trial)

    @property
    def cost(self) -> float:
        """How many numbers one replica takes to draw: 0 where chance plays no part."""
        if len(self.trials) == 1 and self.controls.match in (0, 1):
            return 0
        test, read = self.test, self.rules.read
        conclusive = [read(confirming(trial, True)).conclusive for trial in self.trials]
        again = 1 - (self.chances @ conclusive).min() * self.controls.match**2
        rounds = sum(min(test.min_trials * again**n, 1) for n in range(MAX_TOP_UPS + 1))
        further_runs = self.interleaved.shape[-1] - 2
        return float(test.required / test.min_trials * (len(self.trials) * rounds + further_runs))


def _attempts(found: Ways) -> float:
    return sum(trial.made * chance for trial, chance in found.items())


def _chance_of(result: Outcome, rules: TrialRules, found: Ways) -> float:
    return sum(chance for trial, chance in found.items() if rules.read(trial).result is result)


def _controls(evaluation: EvaluationState, rules: TrialRules, true: TrueRates) -> Controls:
    """Their ATTEMPTs go as those of the interleaved TEST, or else of the first of their kind.

    Its rules give an FRR its sense.
    """
    test = rules.test
    if not test.controls:
        return Controls()
    kind = test.kind.in_role(Role.CONTROL)
    alike = (each for each in evaluation.tests.values() if each.test.kind is kind)
    first, rates, unaccepted = next(alike, None), true.at(test.id), 1.0
    if test.interleave:
        first = evaluation.tests[test.interleave.test]
        rates = true.at(first.test.id, *first.settings)
    odds = odds_of(first.rules, rates) if first else plain_odds(kind, rates, test.id)
    if first and test.interleave:
        own = ways(first.rules, kind, odds)
        unaccepted = 1 - _chance_of(Outcome.MATCH, first.rules, own) / sum(own.values())
    found = ways(rules, kind, odds, NEW_CONTROL)
    one_matches = _chance_of(Outcome.MATCH, rules, found) / sum(found.values())
    match = 1 - (1 - one_matches) ** test.controls
    made = match / one_matches if one_matches else test.controls  # they end at the first MATCH
    return Controls(match, made * _attempts(found), unaccepted)
