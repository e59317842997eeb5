"""What a lab is told of interleaved TESTs: before the crew comes, and between its visits."""

import pytest

from biorig.method import readiness
from biorig.method.events import Member
from biorig.method.plan.outstanding import outstanding
from biorig.method.profile.profile import Profile
from biorig.method.state.evaluation import Attendance
from biorig.method.vocabulary import Level
from tests.method.plan.test_interleaving import DETECTOR, Hand, liveness
from tests.method.steering.labs import EVALUATOR, NOW, InMemory
from tests.method.steering.toes import CREW

EVALUATOR_FIRST = [Member("E", "E", evaluator=True), Member("A", "A")]


def cautions(plan, crew=()):
    return " ".join(readiness.cautions(Profile.model_validate(plan), Level.BASIC, crew))


@pytest.mark.parametrize(
    ("plan", "crew", "words"),
    [
        (liveness(bona_fide=3), (), "MIN_TRIALS is 3, and the ratio takes 4"),
        (liveness(subjects=3, people=1), (), "no seat for 2 of the SUBJECTs"),
        (liveness(), EVALUATOR_FIRST, "no seat for 1 of the SUBJECTs"),
    ],
)
def test_attacks_that_would_get_only_plain_controls(plan, crew, words):
    assert words in cautions(plan, crew)
    assert "plain controls" not in cautions(liveness(), EVALUATOR_FIRST[1:])


def test_non_responses_that_nothing_counts():
    plan = liveness()
    assert "no criterion is on bpnrr" in cautions(plan)
    plan["test"][0]["criteria"].append({"metric": "bpnrr", "at_most": 0.1})
    assert ("bpnrr" in cautions(plan), "apnrr" in cautions(plan)) == (False, True)


def test_bona_fide_trials_wait_for_whatever_their_attacks_do():
    def due():
        blocks = outstanding(lab.live, NOW, Attendance())
        return [
            (b.subject, b.trials, b.waits_for, b.among_attacks) for b in blocks if b.test == "live"
        ]

    lab = InMemory(liveness(subjects=2), CREW, **DETECTOR)
    lab.visit(Hand(), present=["S1"])
    assert due() == [("S1", 2, "order", True), ("S2", 4, None, True)]
    lab.skip(EVALUATOR, "spoofs", subject="S1")
    assert due() == [("S1", 2, None, False), ("S2", 4, None, True)]
