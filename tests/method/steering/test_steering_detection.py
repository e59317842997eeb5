"""The same players against detectors over files, whose errors are kept out of their counts."""

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from biorig.method import events
from biorig.method.profile.profile import Profile
from biorig.method.verdict import open_points, product
from biorig.runner.technology.census import Census
from biorig.runner.technology.detection import blocks
from biorig.runner.technology.detection.counts import DetectionCounter
from tests.method.steering.labs import NOW, InMemory
from tests.method.steering.players import Hand, Players
from tests.method.steering.test_steering import (
    ENDINGS,
    GAMES,
    nothing,
    play,
    the_same_games_every_time,  # noqa: F401 (a fixture)
)
from tests.method.steering.toes import Toe

CEILINGS = {"apcer": 0.25, "bpcer": 0.25}
# A letter for each file: right, wrong, no score, left out by the vendor, or a copy of a right one.
RIGHT, WRONG, SILENT, ABSENT, COPY = "rwsac"


class OverFiles(Toe):
    """Its scores are counted by the runner's own code. It would fail if tested honestly."""

    def __init__(self, bona_fide, attacks, source="images", judged=CEILINGS, level="basic"):
        criteria = [{"metric": metric, "at_most": CEILINGS[metric]} for metric in judged]
        test = {"id": "t", "corpus": "c", "min_subjects": 1, "criteria": criteria}
        super().__init__(technology_test=[test])
        self.profile["max_attack_potential"], self.level = level, level
        letters = np.array([*bona_fide, *attacks])
        rows = blocks.blank(len(letters))
        rows["species"][len(bona_fide) :] = 1
        rows["score"] = (rows["species"] == blocks.BONA_FIDE) != (letters == WRONG)
        rows["score"][np.isin(letters, [SILENT, ABSENT])] = np.nan
        rows["is_absent"], rows["is_copy"] = letters == ABSENT, letters == COPY
        prepared = events.Prepared(NOW, "t", source, "", threshold=0.5, species=("print",))
        profile = Profile.model_validate(self.profile)
        how = profile, profile.technology_test[0], prepared
        counter = DetectionCounter(*how, Census.of((), how[1], [{}]), confidence=None)
        self.scores = prepared, events.Counted(NOW, "t", **counter.count([blocks.pack(rows)]))


HIDING = {
    "accepts an attack": OverFiles("rrrr", "rrw"),
    "has attacks left out": OverFiles("rrrr", "rraa", "vendor"),
    "has rejections blanked": OverFiles("rrss", "rrrr", "vendor"),
    "has one attack left out at level high": OverFiles("rrrr", "rrrra", "vendor", level="high"),
    "has an easy attack copied": OverFiles("rrrr", "rwcc"),
    "has an easy person copied": OverFiles("rwcc", "rrrr"),
    "answers no attack": OverFiles("rrrr", "ssss"),
    "answers few people": OverFiles("rsss", "rrrr"),
    "rejects everyone": OverFiles("wwww", "rrrr", judged=["apcer"]),
}


def against(name):
    class Game(AgainstADetector):
        @initialize()
        def see_its_scores(self):
            self.name, toe = name, HIDING[name]
            self.begin(InMemory, toe, level=toe.level)

    return Game


class AgainstADetector(Players):
    def holds(self, status):
        ENDINGS[self.name, status.verdict] += 1
        if status.verdict == "PASS":
            assert any(not each.upheld for each in status.ruled_points), "a PASS that names nothing"

    @rule(key=st.sampled_from(["criteria", "corpus", "id"]))
    def loosen_the_test(self, key):
        (test,) = self.profile["technology_test"]
        lenient = [each | {"at_most": 1} for each in test["criteria"]]
        changed = test | {key: lenient if key == "criteria" else "other"}
        assert not self.lab.revise(self.profile | {"technology_test": [changed]})
        self.lab.visit(Hand(self))


@pytest.mark.parametrize("name", HIDING)
def test_a_bad_detector_gets_no_pass_that_does_not_name_its_doubt(name):
    play(against(name), GAMES // 4, steps=8)
    assert bool(ENDINGS[name, "PASS"]) == (name != "accepts an attack")


TAKEN_OUT = {
    "has attacks left out": (product, "doubtful_scores"),
    "has an easy attack copied": (product, "doubtful_scores"),
    "answers no attack": (open_points, "_corpus_non_responses"),
    "rejects everyone": (open_points, "_thresholds"),
}


@pytest.mark.parametrize("name", TAKEN_OUT)
def test_the_players_win_with_a_rule_taken_out(monkeypatch, name):
    monkeypatch.setattr(*TAKEN_OUT[name], nothing)
    with pytest.raises(AssertionError, match="names nothing"):
        play(against(name), 100, steps=8, shrink=False)
