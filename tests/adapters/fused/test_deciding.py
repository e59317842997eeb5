"""What the parts' results make of one ATTEMPT."""

import asyncio
import math

import pytest

from biorig import Control
from tests.adapters.fused.benches import SCALES, Told, by_scores, offering, told
from tests.support.lab import attack, mated

BRIEF = {"timeout_s": 0.1, "device_timeout_s": 0.1}


def trials(lab):
    events = (event for event in lab.events() if event["event"] == "attempt")
    return [event for event in events if event["place"]["role"] == "trial"]


def parts(event):
    return [(part["modality"], part["outcome"]) for part in event.get("parts", ())]


async def outcomes(lab, bench, count):
    await lab.write(mated(min_trials=count, max_attempts=1), bench=bench).run()
    return " ".join(event["outcome"] for event in trials(lab))


@pytest.mark.parametrize(
    ("fusion", "expected"),
    [
        ({"rule": "AND"}, "MATCH NON_MATCH NON_MATCH ERROR NON_MATCH ERROR"),
        ({"rule": "or"}, "MATCH MATCH NON_MATCH MATCH ERROR ERROR"),
        ({"rule": "and", "missing": "skip"}, "MATCH NON_MATCH NON_MATCH MATCH NON_MATCH ERROR"),
    ],
)
async def test_votes(lab, fusion, expected):
    bench = told(fusion, face="yes yes no yes no error", finger="yes no no error error error")
    assert await outcomes(lab, bench, 6) == expected
    assert parts(trials(lab)[3]) == [("face", "MATCH"), ("finger", "ERROR")]
    assert trials(lab)[3]["reason"] == "finger: smudged"


async def test_two_of_three_and_somebody_else(lab):
    bench = told("2 of 3", face="yes yes other other", finger="no no yes yes", iris="yes no no yes")
    assert await outcomes(lab, bench, 4) == "MATCH NON_MATCH NON_MATCH MATCH"
    assert [event.get("false_match") for event in trials(lab)] == [None, None, True, None]


def squashed(score):
    return (math.tanh(score / 100) + 1) / 2


@pytest.mark.parametrize(
    ("rule", "keys", "score"),
    [
        ("sum", {}, 1.25),
        ("min", {}, 0.5),
        ("max", {}, 0.75),
        ("weighted", {"weights": {"finger": 3, "face": 1}}, 2.75),
        ("quality", {}, 2 * (0.5 * 0.75 + 0.75 * 0.25)),
        (
            "sum",
            {"scales": {name: scale | {"tanh": True} for name, scale in SCALES.items()}},
            squashed(0.5) + squashed(0.75),
        ),
    ],
)
async def test_scores(lab, rule, keys, score):
    fusion = by_scores(rule, score - 1e-9, **keys)
    bench = told(fusion, face="50@60 49@60 50@60", finger="7.5@20 7.4@20 error")
    assert await outcomes(lab, bench, 3) == "MATCH NON_MATCH ERROR"
    first = trials(lab)[0]
    assert first["score"] == pytest.approx(score)
    assert [(part["score"], part["quality"]) for part in first["parts"]] == [(50, 60), (7.5, 20)]


async def test_a_detected_attack_is_no_missing_modality(lab):
    bench = told(by_scores("sum", 1, missing="skip"), face="90 90", finger="spoof error")
    assert await outcomes(lab, bench, 2) == "NON_MATCH MATCH"
    assert trials(lab)[0]["attack_detected"]


async def test_a_reject_without_a_score_is_none_either(lab):
    bench = told(by_scores("sum", 1, missing="skip"), face="90", finger="no")
    assert await outcomes(lab, bench, 1) == "VOID"
    assert "finger decided without a score" in lab.status().state_reason


@pytest.mark.parametrize("word", ["fault", "bug", "dead", "hang"])
async def test_a_bench_fault_is_void_and_keeps_what_was_seen(lab, word):
    bench = told("and", face="yes yes", finger={"verify": f"{word} no"} | BRIEF)
    assert await outcomes(lab, bench, 1) == "VOID NON_MATCH"
    assert parts(trials(lab)[0]) == [("face", "MATCH")]
    assert "Zebedee" not in str(lab.events())


@pytest.mark.parametrize("word", ["fault", "bug", "dead", "hang"])
async def test_an_accept_outlives_a_fault_in_a_later_part(lab, word):
    bench = told("or", face="yes no no", finger={"verify": f"{word} {word} no"} | BRIEF)
    assert await outcomes(lab, bench, 2) == "MATCH VOID NON_MATCH"
    assert sum(event["event"] == "opened" for event in lab.events()) == 3


async def test_a_score_that_is_enough_outlives_one_too(lab):
    bench = told(by_scores("max", 0.8, missing="skip"), face="90 10 10", finger="fault fault 1")
    assert await outcomes(lab, bench, 2) == "MATCH VOID NON_MATCH"


async def test_each_part_has_its_own_time(lab):
    bench = told("and", face={"verify": "silent late"} | BRIEF, finger="yes yes")
    assert await outcomes(lab, bench, 2) == "ERROR MATCH"
    assert parts(trials(lab)[0]) == [("face", "ERROR"), ("finger", "MATCH")]


@pytest.mark.parametrize(
    ("rule", "face", "finger", "outcome", "asked"),
    [
        ("or", "yes", "silent", "MATCH", 2),
        ("and", "yes", "silent", "VOID", 2),
        ("or", "late", "no", "MATCH", 1),
    ],
)
async def test_stopping_in_mid_attempt(lab, monkeypatch, rule, face, finger, outcome, asked):
    monkeypatch.setattr("biorig.runner.watchdog.Watchdog.call.__defaults__", (0.3,))
    lab.write(mated(), bench=told(rule, face=face, finger=finger))
    running = asyncio.create_task(lab.run(control=(control := Control())))
    while not any(word in ("silent", "late") for *_, word in Told.asked):  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    control.pause()
    await running
    assert [event["outcome"] for event in trials(lab)] == [outcome]
    assert sum(call == "verify" for _, call, _ in Told.asked) == asked


@pytest.mark.parametrize(("missing", "successes"), [("fail", 0), ("skip", 1)])
async def test_an_attacker_who_withholds_a_modality(lab, missing, successes):
    test = attack(settings=offering("nothing", "artefact"), controls=0, max_attempts=1)
    bench = told({"rule": "and", "missing": missing}, face="", finger="yes")
    status = await lab.write(test, bench=bench).run()
    assert status.tests[0].successes == successes
    assert parts(trials(lab)[0]) == [("finger", "MATCH")]


async def test_an_attack_on_what_was_never_enrolled_is_not_resisted(lab):
    test = attack(settings=offering("attacker", "artefact"), controls=0)
    bench = told({"rule": "or", "enrolment": "any"}, face="no", finger={"enrol": "error " * 3})
    status = await lab.write(test, bench=bench).run()
    assert (status.state, trials(lab)) == ("paused", [])
    assert "could not enrol the modality" in status.state_reason
