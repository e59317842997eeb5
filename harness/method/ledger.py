"""A metric's errors and tries by person, or by pair of people, kept up to date block by block."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from harness.method.block import Block
from harness.method.tally import Tally
from harness.method.trial import Rules, Trial
from harness.stats.bounds import Count, Counts


class Ledger:
    """A verdict is given after each ATTEMPT, and must not count every TRIAL again for it."""

    def __init__(
        self,
        rules: Rules,
        count: Callable[[Tally], Count],
        person: Mapping[str, str],
        of_pairs: bool,
    ) -> None:
        self.counts = Counts(of_pairs)
        self._of_trial = cache(lambda trial: count(Tally.of(rules, {trial: 1})))
        self._person = person
        self._entered: dict[Block, tuple[list[Trial], list[str]]] = {}

    def enter(self, subject: str, block: Block) -> None:
        """In place of what was entered for that block before."""
        entered = self._entered.get(block, ([], []))
        if entered != (block.trials, block.claims):
            self._add(subject, *entered, -1)
            self._add(subject, block.trials, block.claims, 1)
            self._entered[block] = block.trials.copy(), block.claims.copy()

    def _add(self, subject: str, trials: Sequence[Trial], claims: Sequence[str], sign: int) -> None:
        who, add = self._person[subject], self.counts.add
        if self.counts.of_pairs:
            for claim, (errors, tries) in zip(claims, map(self._of_trial, trials), strict=True):
                add(who, self._person[claim], sign * errors, sign * tries)
        else:
            for trial, times in Counter(trials).items():
                errors, tries = self._of_trial(trial)
                add(who, who, sign * times * errors, sign * times * tries)
