"""A metric's errors and tries by person, or by pair of people, kept up to date block by block."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial

from harness.method.block import Block
from harness.method.counting import count_one
from harness.method.trial import Rules, Trial
from harness.method.words import OF_PAIRS, Metric
from harness.stats.bounds import Counts


class Ledger:
    """A verdict is given after each ATTEMPT, and must not count every TRIAL again for it."""

    def __init__(self, metric: Metric, rules: Rules, person: Mapping[str, str]) -> None:
        self.counts = Counts(metric in OF_PAIRS)
        self._of_trial = cache(partial(count_one, metric, rules))
        self._person = person
        self._entered: dict[tuple[str, str], tuple[list[Trial], list[str]]] = {}

    def enter(self, setting: str, subject: str, block: Block) -> None:
        """Counts a block, in place of what was entered for it before."""
        entered = self._entered.get((setting, subject), ([], []))
        if entered != (block.trials, block.claims):
            self._add(subject, *entered, -1)
            self._add(subject, block.trials, block.claims, 1)
            self._entered[setting, subject] = block.trials.copy(), block.claims.copy()

    def _add(self, subject: str, trials: Sequence[Trial], claims: Sequence[str], sign: int) -> None:
        who, add = self._person[subject], self.counts.add
        if self.counts.of_pairs:
            for claim, (errors, tries) in zip(claims, map(self._of_trial, trials), strict=True):
                add(who, self._person[claim], sign * errors, sign * tries)
        else:
            for trial, times in Counter(trials).items():
                errors, tries = self._of_trial(trial)
                add(who, who, sign * times * errors, sign * times * tries)
