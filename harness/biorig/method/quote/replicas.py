"""Many replicas of a scenario TEST, drawn in bulk as the counts of each block's TRIALs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from biorig.method.quote.trial_classes import MAX_TOP_UPS, TrialClasses
from biorig.method.quote.true_rates import People
from biorig.method.state.trial import Trial, confirming
from biorig.stats.arrays import Flags, Floats, Numbers

AT_ONCE = 500_000  # numbers


class Work(NamedTuple):
    """What each SETTING took, on average, top-ups included."""

    trials: Floats
    blocks: Floats
    control_sides: Floats


@dataclass(frozen=True)
class Replicas:
    """A TEST's replicas, each topped up until it is no longer short (5.5)."""

    classes: TrialClasses
    trials: list[Trial]  # one of each class, and then the same without their closing controls
    counts: Numbers  # by replica, SETTING, SUBJECT and class
    topped_up: Flags  # by replica
    work: Work

    @classmethod
    def draw(
        cls, classes: TrialClasses, subjects: int, people: People, size: int, random: Generator
    ) -> "Replicas":
        """Draws so many, or only one where chance plays no part."""
        size = size if classes.cost else 1
        trials = [confirming(trial, bool(classes.test.controls)) for trial in classes.trials]
        trials += classes.trials if classes.controls.match < 1 else []
        drawing = _Drawing(classes, trials, subjects, people, random)
        step = max(AT_ONCE // (subjects * len(classes.chances) * len(trials)), 1)
        pieces = [drawing.piece(min(step, size - done)) for done in range(0, size, step)]
        counts, topped_up = map(np.concatenate, zip(*pieces, strict=True))
        return cls(classes, trials, counts, topped_up, Work(*drawing.work / size))


class _Drawing:
    def __init__(
        self,
        classes: TrialClasses,
        trials: list[Trial],
        subjects: int,
        people: People,
        random: Generator,
    ) -> None:
        self.work = np.zeros((len(Work._fields), len(classes.chances)))
        self._classes, self._subjects = classes, subjects
        self._people, self._random = people, random
        needed = classes.controls.unaccepted**classes.interleaved
        self._needed = needed.reshape(-1, needed.shape[-1]).T.astype(float)
        self._conclusive = np.array([classes.rules.read(trial).conclusive for trial in trials])

    def piece(self, size: int) -> tuple[Numbers, Flags]:
        """Returns some replicas' counts, and whether each was topped up."""
        test, settings = self._classes.test, len(self._classes.chances)
        shape, chances = (size, settings, self._subjects), self._chances(size)
        blocks = np.arange(np.prod(shape))
        chances = np.broadcast_to(chances, (*shape, chances.shape[-1])).reshape(len(blocks), -1)
        due = np.full(len(blocks), test.min_trials)
        counts = self._blocks(blocks, due, chances, self._needed)
        due -= counts @ self._conclusive
        topped_up = due.reshape(size, -1).sum(axis=1) > 0
        for _ in range(MAX_TOP_UPS):
            short = due.nonzero()
            blocks, due = blocks[short], due[short]
            always = np.ones((len(self._needed), 1))  # the interleaved TRIALs are all made by then
            counts[blocks] += (more := self._blocks(blocks, due, chances[blocks], always))
            due -= more @ self._conclusive
        small = np.min_scalar_type(test.min_trials * (1 + MAX_TOP_UPS))
        return counts.astype(small).reshape(*shape, -1), topped_up

    def _blocks(self, blocks: Numbers, due: Numbers, chances: Floats, needed: Floats) -> Numbers:
        """Makes the TRIALs that are due in these blocks, within their controls."""
        closed, unclosed, sides = self._runs(blocks, due, needed)
        counts = self._random.multinomial(closed, chances)
        if self._classes.controls.match < 1:
            some, rest = unclosed.nonzero(), np.zeros_like(counts)
            rest[some] = self._random.multinomial(unclosed[some], chances[some])
            counts = np.hstack([counts, rest])
        settings, made = self.work.shape[1], closed + unclosed
        setting = blocks // self._subjects % settings
        self.work += [np.bincount(setting, each, settings) for each in (made, None, sides)]
        return counts

    def _runs(
        self, blocks: Numbers, due: Numbers, needed: Floats
    ) -> tuple[Numbers, Numbers, Floats]:
        """Returns the TRIALs whose run is closed, the others, and the sides with plain controls.

        `needed` is the chance that those are asked for: by side, and by block of one replica.
        After a side that fails, the rest of the block needs an opening of its own.
        """
        length, fails = self._classes.run, 1 - self._classes.controls.match
        each_side = (side[blocks % len(side)] for side in needed)
        sides = next(each_side)
        left = due * ~self._happens(sides * fails)
        closed, unclosed = np.zeros_like(due), np.zeros_like(due)
        for side in each_side:
            run = np.minimum(left, length)
            left, sides = left - run, sides + side * (run > 0)
            failed = np.flatnonzero(self._happens(side * fails))
            closed += run
            closed[failed] -= run[failed]
            unclosed[failed] += run[failed]
            again = failed[left[failed] > 0]
            sides[again] += 1
            left[again] *= ~self._happens(np.full(len(again), fails))
        return closed, unclosed, sides

    def _happens(self, chances: Floats) -> Flags:
        return self._random.random(len(chances)) < chances if chances.any() else chances > 0

    def _chances(self, size: int) -> Floats:
        """Returns the chance of each class, by replica, SETTING and SUBJECT where those differ."""
        classes, people, random = self._classes, self._people, self._random
        kind, chances = classes.test.kind, classes.chances[:, None]
        if kind.claims_another and people.spread:
            factor = random.gamma(people.spread**-2, people.spread**2, (size, 1, self._subjects, 1))
            factor *= factor.mean(axis=2, keepdims=True)  # for those whom they claim
            is_wrong = [classes.rules.is_against_toe(trial) for trial in classes.trials]
            chances = chances * np.where(is_wrong, factor, 1)
        elif people.correlation and not kind.claims_another:
            # A Dirichlet draw. People keep theirs from SETTING to SETTING, but not across species.
            rows, of_setting = chances, np.arange(len(chances))
            if not kind.is_attack:
                rows, of_setting = np.unique(chances, axis=0, return_inverse=True)
            weights, shape = rows * (1 / people.correlation - 1), (len(rows), self._subjects)
            drawn = random.gamma(weights, size=(size, *shape, len(classes.trials)))
            chances = drawn[:, of_setting.ravel()]
        found: Floats = chances / chances.sum(axis=-1, keepdims=True)
        return found
