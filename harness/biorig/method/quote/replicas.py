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
        self._conclusive = np.array([classes.rules.read(trial).conclusive for trial in trials])

    def piece(self, size: int) -> tuple[Numbers, Flags]:
        """Returns some replicas' counts, and whether each was topped up."""
        test, settings = self._classes.test, len(self._classes.chances)
        shape, chances = (size, settings, self._subjects), self._chances(size)
        blocks = np.arange(np.prod(shape))
        chances = np.broadcast_to(chances, (*shape, chances.shape[-1])).reshape(len(blocks), -1)
        due = np.full(len(blocks), test.min_trials)
        counts = self._blocks(blocks, due, chances)
        due -= counts @ self._conclusive
        topped_up = due.reshape(size, -1).sum(axis=1) > 0
        for _ in range(MAX_TOP_UPS):
            short = due.nonzero()
            blocks, due = blocks[short], due[short]
            counts[blocks] += (more := self._blocks(blocks, due, chances[blocks]))
            due -= more @ self._conclusive
        small = np.min_scalar_type(test.min_trials * (1 + MAX_TOP_UPS))
        return counts.astype(small).reshape(*shape, -1), topped_up

    def _blocks(self, blocks: Numbers, due: Numbers, chances: Floats) -> Numbers:
        """Makes the TRIALs that are due in these blocks, within their controls."""
        random, match = self._random, self._classes.controls.match
        opened = np.ones(len(blocks), bool) if match == 1 else random.random(len(blocks)) < match
        made = due * opened
        counts = random.multinomial(made, chances)
        if match < 1:
            closed = random.random((len(blocks), 1)) < match
            counts = np.hstack([counts * closed, counts * ~closed])
        settings = self.work.shape[1]
        setting = blocks // self._subjects % settings
        self.work += [np.bincount(setting, each, settings) for each in (made, None, 1 + opened)]
        return counts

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
