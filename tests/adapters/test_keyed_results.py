"""A tester keys in what a liveness product showed, and a TOE's score."""

import asyncio
import re
from pathlib import Path

import pytest

from biorig.errors import BadInput
from biorig.lab.setup.bench import wire
from biorig.plugin import Decision, Options, Presenter
from biorig.testing import Rig
from biorig.testing.staged_run import StagedRun
from biorig_adapters.shown_score import read_score
from tests.support.lab import attack, mated
from tests.support.liveness import bona_fide, spoofs

DETECTS = {"adapter": "manual", "mode": "detects"}
SCORES = DETECTS | {"asks_score": True, "threshold": 0.5}
CONTRADICTS = "its score is on the other side of the threshold"


class Typist(Presenter):
    """Gives these answers, and then walks away."""

    def __init__(self, answers):
        super().__init__(Options(), None)
        self.answers = list(answers)

    async def ask(self, question, choices=None):
        return self.answers.pop(0) if self.answers else await asyncio.Event().wait()

    ask_score = ask


async def keyed(*answers, task="detect", **options):
    options = {key: value for key, value in (SCORES | options).items() if key != "adapter"}
    run = StagedRun(Rig("manual", options, presenter=lambda _: Typist(answers)), None, task)
    run.references[0] = "s-1"
    result = await run.attempt(run.probe(genuine=False), seconds=0.05)
    assert not run.presenter.answers
    return result


def test_a_score_is_read_as_people_type_it():
    assert {read_score(text) for text in ("0.87", " 0,87 ", ",87", "87%", "87 %", "8.7E-1")} == {
        0.87
    }
    assert (read_score("87%", 50), read_score("\N{MINUS SIGN}2"), read_score("57%")) == (
        87,
        -2,
        0.57,
    )
    for slip in "nan", "inf", "1e999", "0.8.7", "1,000.5", "1_0", "0 87", "%", "b", "9" * 400:
        assert read_score(slip) is None


@pytest.mark.parametrize(
    ("answers", "options", "result"),
    [
        (["b", "o,9", "0,9"], {}, Decision(True, 0.9)),
        (["b", ""], {}, Decision(True)),
        (["b"], {}, Decision(True)),  # the time ran out
        (["b", "0.1"], {}, Decision(True, 0.1, note=CONTRADICTS)),  # and here, at the query
        (["b", "0.1", "c"], {}, Decision(True, 0.1, note=CONTRADICTS)),
        (["b", "0.1", "t", "0.7"], {}, Decision(True, 0.7)),
        (["b", "0.1"], {"higher": "attack"}, Decision(True, 0.1)),
        (["a", "0.5"], {}, Decision(False, 0.5, True)),  # a display rounds
        (["b", "87", "87%"], {"score_range": [0, 1]}, Decision(True, 0.87)),
        (
            ["b", "0.1", "r", "a"],
            {},
            Decision(False, 0.1, True, note="first keyed in as: live (bona fide)"),
        ),
    ],
)
async def test_no_slip_loses_the_result_and_no_correction_goes_unseen(answers, options, result):
    assert await keyed(*answers, **options) == result


async def test_a_matchers_score_is_queried_unless_an_attack_was_flagged():
    options = {"task": "verify", "mode": "unlocks", "flags_attacks": True}
    assert await keyed("n", "0.9", "t", "0.09", **options) == Decision(False, 0.09)
    assert await keyed("a", "0.9", **options) == Decision(False, 0.9, True)


def test_a_liveness_product_is_keyed_in_and_a_pause_at_its_score_loses_nothing(lab):
    lab.write(bona_fide(min_trials=2), spoofs(), bench=SCORES)
    paused = lab.cli("run", lab.file, keys="\nb\nq\n")
    assert "paused by the tester" in paused.stdout
    done = lab.cli("run", lab.file, keys="\ne\nb\n87%\n\na\n0,02\n")
    assert [(a.outcome, a.score) for a in lab.attempts()] == [
        ("MATCH", None),
        ("ERROR", None),
        ("MATCH", 0.87),
        ("NON_MATCH", 0.02),
    ]
    assert done.returncode == 0
    shown = done.stderr + done.stdout + lab.cli("plan", lab.file).stdout
    assert not re.search(r"(?i)enrol|match\b|reference|not tested", shown)


def test_only_a_reject_that_was_no_detection_is_an_apcer_error(lab):
    test = attack(min_trials=2, controls=0, criteria=[{"metric": "apcer", "at_most": 0.5}])
    lab.write(test, bench={"adapter": "manual", "flags_attacks": True})
    shown = lab.cli("run", lab.file, keys="\ny\n\na\n\nn\ny\n").stderr
    assert re.findall(r"(?m)^  (\w)  rejected", shown) == ["a", "a"]
    assert [a.errors for a in lab.attempts("trial")] == [(), ("apcer",)]


@pytest.mark.parametrize(
    ("test", "bench", "cure"),
    [
        (bona_fide(), {"adapter": "manual"}, 'put mode = "detects"'),
        (mated(), DETECTS, 'take mode = "detects" out'),
        (
            attack(criteria=[{"metric": "apcer", "at_most": 0}]),
            {"adapter": "manual"},
            "put flags_attacks = true",
        ),
        (mated(), {"adapter": "manual", "higher": "attack"}, 'add mode = "detects"'),
        (bona_fide(), DETECTS | {"score_range": [0, 1]}, "add asks_score = true"),
        (bona_fide(), SCORES | {"score_range": [1, 100]}, "outside score_range"),
    ],
)
async def test_a_refusal_names_the_key(lab, test, bench, cure):
    with pytest.raises(BadInput, match=cure):
        await lab.write(test, bench=bench).run()


async def test_a_profile_of_both_sorts_is_not_sent_from_one_mode_to_the_other(lab):
    with pytest.raises(BadInput, match="make two evaluations"):
        await lab.write(mated(), bona_fide(), bench=DETECTS).run()


def test_options_that_are_not_set_leave_earlier_evaluations_resumable():
    frozen = wire({"adapter": "manual"}, Path("e.toml")).frozen
    assert frozen.keys() == {"adapter", "timeout_s", "mode", "flags_attacks"}
    assert wire(SCORES, Path("e.toml")).frozen["threshold"] == 0.5


async def test_a_script_plays_a_liveness_product(lab):
    bench = {"adapter": "scripted", "outcomes": "outcomes.txt", "mode": "detects"}
    await lab.write(
        bona_fide(), spoofs(), bench=bench, words="no-response live=2 attack=-1.5"
    ).run()
    found = [(a.outcome, a.score, a.attack_detected) for a in lab.attempts()]
    assert found == [("ERROR", None, False), ("MATCH", 2, False), ("NON_MATCH", -1.5, True)]


def test_a_part_of_a_fused_bench_must_match_people():
    parts = {"face": DETECTS, "finger": {"adapter": "manual"}}
    fusion = {"rule": "and", "enrolment": "all"}
    with pytest.raises(BadInput, match="one only detects attacks"):
        wire({"adapter": "fused", "parts": parts, "fusion": fusion}, Path("e.toml"))


def test_a_part_of_a_fused_bench_is_asked_for_its_score(lab):
    parts = {"face": {"adapter": "manual", "asks_score": True}, "finger": {"adapter": "manual"}}
    bench = {"adapter": "fused", "parts": parts, "fusion": {"rule": "and", "enrolment": "all"}}
    lab.write(mated(), bench=bench).cli("run", lab.file, keys="\ny\ny\n\nm\n0.9\nm\ny\ny\n")
    (made,) = lab.attempts("trial")
    assert [part.score for part in made.parts] == [0.9, None]
