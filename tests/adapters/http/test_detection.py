"""A remote TOE that only detects attacks."""

from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from biorig.errors import BadInput
from biorig.lab.setup.bench import wire
from biorig.plugin import BenchFault, Decision, PadScale, Undecided
from biorig.testing import CHECKS, Rig
from biorig.testing.staged_run import StagedRun
from tests.support.lab import mated, open_lab
from tests.support.liveness import bona_fide, service, spoofs

BY_SCORE = {"path": "/d", "score": "score", "threshold": 0.5}
BY_WORD = {"path": "/d", "result": "is", "bona_fide": 0, "attack": 1, "score": "score"}
BY_STATUS = BY_SCORE | {"result": "is", "scored": "done", "error": "no face"}
POLLED = {
    "path": "/detect/start",
    "body": {},
    "poll": {"path": "/transactions/{transaction}"},
    "pending": "pending",
}
REVERSED = {"bona_fide": None, "attack": None, "scored": ["live", "spoof"]}
REVERSED |= {"score": "spoof_score", "higher": "attack"}


def attack(score, **more):
    return Decision(False, score, attack_detected=True, **more)


@asynccontextmanager
async def answering(server, detect, document, status=200, **options):
    server.answers["/d"] = status, document
    options |= {"url": server.url, "check": {"path": "/"}, "detect": detect}
    run = StagedRun(Rig("http", options), None, "detect")
    try:
        await run.open()
        yield run
    finally:
        await run.close()


@pytest.mark.parametrize("detect", [{}, POLLED | REVERSED], ids=["word", "polled score"])
@pytest.mark.parametrize("check", CHECKS)
def test_contract(check, detect):
    bench = service(detect)
    options = {key: bench[key] for key in ("check", "detect")} | {"poll_s": 0.01}
    check(Rig("http", options, bench["simulator"], settle_s=0.05))


@pytest.mark.parametrize(
    ("detect", "document", "result"),
    [
        (BY_SCORE, {"score": 0.5}, Decision(True, 0.5)),
        (BY_SCORE, {"score": "0.49"}, attack(0.49)),
        (BY_SCORE | {"higher": "attack"}, {"score": 0.5}, Decision(True, 0.5)),
        (BY_SCORE | {"higher": "attack"}, {"score": 0.51}, attack(0.51)),
        (BY_SCORE | {"error_without_score": True}, {"score": None}, Undecided),
        (BY_STATUS, {"is": "done", "score": 0}, attack(0)),
        (BY_STATUS, {"is": "no face", "score": 0}, Undecided),
        (BY_WORD, {"is": 0, "score": "high"}, Decision(True)),
        (
            BY_WORD | {"threshold": 0.5},
            {"is": 0, "score": 0.1},
            Decision(True, 0.1, note="its score is on the other side of the threshold"),
        ),
    ],
)
async def test_what_a_reply_comes_to(server, detect, document, result):
    async with answering(server, detect, document) as run:
        found = await run.attempt(run.probe(genuine=False))
    assert isinstance(found, Undecided) if result is Undecided else found == result


@pytest.mark.parametrize("higher", ["bona_fide", "attack"])
async def test_a_broken_score_is_no_result(server, higher):
    detect = BY_SCORE | {"higher": higher, "error_without_score": True}
    async with answering(server, detect, {}) as run:
        for score in float("nan"), float("inf"), "NaN", "high", "", True, [0.9], 10**400:
            server.answers["/d"] = 200, {"score": score}
            with pytest.raises(BenchFault):
                await run.attempt(run.probe(genuine=False))


@pytest.mark.parametrize(
    ("detect", "status", "document", "cause"),
    [
        (BY_SCORE, 200, {"Score": 0.9}, "set error_without_score"),
        (BY_SCORE, 500, {"score": 0.9}, "HTTP 500"),  # an ERROR would hide the accept
        (BY_SCORE, 400, {"score": 0}, "HTTP 400"),
        (BY_STATUS, 200, {"is": "expired", "score": 0}, "does not list"),
    ],
)
async def test_what_was_not_foreseen_is_void(server, detect, status, document, cause):
    async with answering(server, detect, document, status) as run:
        with pytest.raises(BenchFault, match=cause):
            await run.attempt(run.probe(genuine=False))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({}, "or detect, for a TOE"),
        ({"detect": {"path": "/d", "score": "s"}}, "give `score` and `threshold`"),
        ({"detect": BY_SCORE | {"result": "is"}}, "or `scored`"),
        ({"detect": BY_SCORE | {"error": "x"}}, "give `result`"),
        ({"detect": BY_SCORE | {"path": "/{id}"}}, "nobody is enrolled"),
        ({"detect": BY_SCORE, "remove": {"path": "/"}}, "enrol: is required"),
        ({"detect": BY_SCORE, "check": {"path": "/", "facts": {"threshold": "t"}}}, "own_thr"),
    ],
)
def test_a_bench_that_could_not_decide_is_refused(keys, cause):
    bench = {"adapter": "http", "url": "http://127.0.0.1", "check": {"path": "/"}} | keys
    with pytest.raises(BadInput, match=cause):
        wire(bench, Path("e.toml"))


async def test_one_accepted_attack_fails_the_simulated_service(lab):
    once = {"species": "print", "subject": "S2", "trial": 3}
    tests = bona_fide(), spoofs(min_subjects=2, min_trials=4)
    status = await lab.write(*tests, bench=service(REVERSED, accepts_once=once)).run()
    (accepted,) = [a for a in lab.attempts() if a.test == "attack" and a.outcome == "MATCH"]
    assert (status.verdict, status.not_tested) == ("FAIL", [])
    assert (accepted.subject, accepted.trial, accepted.score <= 0.5) == ("S2", 3, True)
    with lab.loaded() as loaded:
        assert PadScale.from_facts(loaded.evaluation.identity) == PadScale(0.5, "attack")


@pytest.mark.parametrize("simulator", [{"fnmr": 1}, {"other_species": {"fta": 1}}])
async def test_a_service_that_rejects_or_ignores_everything_does_not_pass(lab, simulator):
    status = await lab.write(bona_fide(), spoofs(), bench=service(**simulator)).run()
    assert status.verdict != "PASS"


@pytest.mark.parametrize(("accept", "passed"), [(0, True), (1, False)])
async def test_calibrating_takes_an_artefact_and_enrols_nobody(lab, accept, passed):
    lab.write(bona_fide(), spoofs(), bench=service(species={"crude": {"accept": accept}}))
    found = await open_lab(lab.store).calibrate(lab.file)
    assert ([r.step for r in found.readings], found.passed) == (["bona-fide", "attack"], passed)

    open_lab(lab.store).create(lab.file)  # from then on, no attack is made off the record
    found = await open_lab(lab.store).calibrate(lab.file)
    assert ([r.step for r in found.readings], found.passed) == (["bona-fide"], True)


async def test_a_profile_with_references_is_told_what_the_bench_lacks(lab):
    with pytest.raises(BadInput, match="requests `enrol`, `verify` and `remove`"):
        await lab.write(mated(), bench=service()).run()
