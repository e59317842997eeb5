"""Makes up the presentations and the scores of a simulated corpus of attacks."""

from collections.abc import Sequence

import numpy as np

from biorig.files.corpus import CorpusSimulator
from biorig.method.profile.profile import Profile
from biorig.method.profile.quota import Quota, made_up
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.verdict.oddities import Oddity
from biorig.runner.technology.block_store import BLOCK_ROWS
from biorig.runner.technology.detection import blocks
from biorig.runner.technology.detection.blocks import BONA_FIDE
from biorig.runner.technology.detection.roll import Roll
from biorig.runner.technology.simulated_scores import THRESHOLD, drawn


class SimulatedDetections:
    """As many people as the TEST asks for, each also the source of attacks of every species."""

    source = "simulated"
    threshold: float | None = THRESHOLD
    distance = False

    def __init__(self, options: CorpusSimulator, test: TechnologyTest, profile: Profile) -> None:
        size, species = test.least_corpus, test.least_species
        counts = [size * test.min_trials, *[test.least_attacks] * len(species)]
        rows = blocks.blank(sum(counts))
        rows["species"] = np.repeat(range(len(counts)), counts)
        rows["subject"] = rows["person"] = np.concatenate([np.arange(n) % size for n in counts])
        random, is_true = np.random.default_rng(options.seed), rows["species"] == BONA_FIDE
        rows["score"] = drawn(random, is_true, options.bpcer or 0, options.apcer or 0)
        unanswered = np.where(is_true, options.bpnrr or 0, options.apnrr or 0)
        rows["score"][random.random(len(rows)) < unanswered] = np.nan
        self.roll = Roll(rows, species, [*made_up(profile.quota, size)])
        self.people, self.digest = self.roll.people, self.roll.digest()
        self.blocks = -(-len(rows) // BLOCK_ROWS)

    def oddities(self, quotas: Sequence[Quota]) -> dict[Oddity, list[str]]:
        return {}

    def block(self, number: int) -> bytes:
        return blocks.pack(self.roll.rows[number * BLOCK_ROWS :][:BLOCK_ROWS])
