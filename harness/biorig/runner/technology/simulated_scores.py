"""Makes up the scores of a simulated corpus. They are drawn from a seed, and are never a file."""

from collections.abc import Sequence
from hashlib import sha256
from statistics import NormalDist

import numpy as np
from msgspec import json

from biorig.files.corpus import CorpusSimulator
from biorig.method.profile.profile import Profile
from biorig.method.profile.quota import Quota, made_up
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.verdict.oddities import Oddity
from biorig.runner.technology import score_blocks
from biorig.runner.technology.block_store import BLOCK_ROWS
from biorig.stats.arrays import Flags, Floats

THRESHOLD = 50.0
SPREAD = 5.0  # the standard deviation of each kind of score


class SimulatedScores:
    """Each probe of as many people as the TEST asks for, against everybody's reference."""

    source = "simulated"
    threshold: float | None = THRESHOLD
    distance = False

    def __init__(self, options: CorpusSimulator, test: TechnologyTest, profile: Profile) -> None:
        self._options = options
        self._size, self._probes_each = test.least_corpus, test.min_trials
        self._probes = range(self._size * self._probes_each)
        self._probes_per_block = max(BLOCK_ROWS // self._size, 1)
        self.blocks = -(-len(self._probes) // self._probes_per_block)
        self.people = made_up(profile.quota, self._size)
        self.digest = sha256(json.encode([options.frozen(), len(self._probes)])).hexdigest()

    def oddities(self, quotas: Sequence[Quota]) -> dict[Oddity, list[str]]:
        return {}

    def block(self, number: int) -> bytes:
        probes = self._probes[number * self._probes_per_block :][: self._probes_per_block]
        sample = np.repeat(probes, self._size)
        probe, reference = sample // self._probes_each, np.tile(range(self._size), len(probes))
        mated, options = probe == reference, self._options
        random = np.random.default_rng([options.seed, number])
        score = drawn(random, mated, options.fnmr, options.fmr)
        columns = sample, probe, probe, reference, reference, mated, score
        return score_blocks.pack([score_blocks.rows(*columns)])


def drawn(random: np.random.Generator, is_true: Flags, rejects: float, accepts: float) -> Floats:
    """Returns scores that reject this share of the true rows, and accept that of the others."""
    margin = random.normal(np.where(is_true, -_quantile(rejects), _quantile(accepts)))
    # Tenths take little room in the store, and rounding down takes none over the threshold.
    return THRESHOLD + np.floor(10 * SPREAD * margin) / 10


def _quantile(share: float) -> float:
    """Returns the mean of a unit normal that has this share above 0."""
    return NormalDist().inv_cdf(min(max(share, 1e-15), 1 - 1e-15))
