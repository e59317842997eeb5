"""Tooling that drives its own hardware, and calls that are sent twice."""

import asyncio

from tests.api.served import TOOLING, documents
from tests.support.lab import attack, mated
from tests.support.liveness import bona_fide, spoofs

E = "/evaluations/e"


async def task(client):
    return (await client.do(f"{E}/next"))["screen"]["prompt"]


async def post(client, result, **more):
    path = f"{E}/prompts/{(await task(client))['id']}/outcome"
    return (await client.do(path, result=result, **more))["attempt"]


async def test_the_same_limits_hold_for_tooling(serve, lab):
    tooling = (await serve()).tester
    await tooling.begin(
        mated(max_attempts=2, min_trials=2, max_test_non_matches=1), bench="tooling"
    )
    await post(tooling, "enrolled")
    made = [
        await post(tooling, "error", reason="Ada Lovelace lifted too soon"),
        await post(tooling, "fault"),
        await post(tooling, "error"),
        await post(tooling, "accepted", score=71.5, as_somebody_else=True),
    ]
    assert [(a["trial"], a["attempt"], a["outcome"]) for a in made] == [
        (1, 1, "ERROR"),
        (1, 2, "VOID"),
        (1, 2, "ERROR"),
        (2, 1, "NON_MATCH"),
    ]
    assert (made[-1]["score"], made[-1]["false_match"]) == (71.5, True)
    assert await post(tooling, "removed") is None
    assert (await tooling.do(f"{E}/next"))["state"] == "idle"
    assert (await tooling.read(E))["verdict"] == "FAIL"
    assert "Ada" not in str(lab.events())


async def test_an_outcome_that_does_not_fit_is_refused_and_can_be_put_right(serve):
    served = await serve()
    tooling = served.tester
    await tooling.begin(bench="tooling")
    await post(tooling, "enrolled")
    first = await task(tooling)
    assert (first["kind"], await task(tooling)) == ("verify", first)
    path = f"{E}/prompts/{first['id']}"
    for wrong in [
        {"result": "enrolled"},
        {"result": "MATCH"},
        {"result": "accepted", "score": "high"},
        {"result": "error", "attack_detected": True},
        {"result": "rejected", "as_somebody_else": True},
        {"result": "accepted", "outcome": "MATCH"},
    ]:
        await tooling.refusal(f"{path}/outcome", 422, **wrong)
    await tooling.refusal(f"{path}/answer", 422, answer="m")
    await served.evaluator.refusal(f"{E}/next", 409)
    await tooling.do(f"{path}/outcome", result="accepted", transaction="t-17")
    await tooling.refusal(f"{path}/outcome", 409, result="rejected")
    assert [a["transaction"] for a in await tooling.attempts(role="trial")] == ["t-17"]
    await post(tooling, "absent")


async def test_tooling_that_falls_silent_is_not_taken_for_a_toe_that_resisted(serve):
    tooling = (await serve({"t": TOOLING | {"timeout_s": 1}})).tester
    await tooling.begin(attack(controls=0), bench="t")
    await post(tooling, "enrolled")
    late = await task(tooling)
    status = await tooling.ended()
    assert (status["state"], status["tests"][0]["conclusive"]) == ("paused", 0)
    assert status["open_points"][0]["kind"] == "void_attack"
    await tooling.refusal(f"{E}/prompts/{late['id']}/outcome", 409, result="accepted")


async def test_an_outcome_that_comes_during_a_pause_still_counts(serve):
    tooling = (await serve()).tester
    await tooling.begin(attack(controls=0, min_trials=2), bench="tooling")
    await post(tooling, "enrolled")
    in_hand = await task(tooling)
    pausing = asyncio.create_task(tooling.do(f"{E}/pause"))
    await tooling.sitting(lambda seen: seen["state"] == "stopping")
    await tooling.do(f"{E}/prompts/{in_hand['id']}/outcome", result="accepted")
    status = await pausing
    assert (status["state"], status["verdict"]) == ("paused", "FAIL")


async def test_a_call_that_is_sent_again_acts_once(serve, either_lab):
    served = await serve(on=either_lab)

    def send(path, key, client=served.evaluator, **body):
        return client.post(path, json=body, headers={"Idempotency-Key": key})

    new = documents(mated(min_subjects=2), bench="tooling")
    together = await asyncio.gather(*(send("/evaluations", "a", **new) for _ in range(4)))
    assert [r.status_code for r in together if "idempotent-replayed" not in r.headers].count(
        201
    ) == 1
    assert {r.status_code for r in together} <= {201, 409}
    assert (await send("/evaluations", "a", **new | {"id": "f"})).status_code == 422
    assert (
        await send("/evaluations", "a", served.admin, **new)
    ).status_code == 409  # their own key

    assert (await send(f"{E}/pause", "b")).status_code == 409  # a refusal leaves its key free
    await served.evaluator.do(f"{E}/start")
    path = f"{E}/prompts/{(await task(served.evaluator))['id']}/outcome"
    first = await send(path, "c", result="enrolled")
    assert (await send(f"{E}/pause", "b")).status_code == 200
    assert b"Ada" in first.content
    assert not any(b"Ada" in bytes(body) for (body,) in either_lab.sql("SELECT body FROM answers"))

    await served.stop()
    evaluator = (await serve(on=either_lab)).client(served.evaluator.token)
    again = await send(path, "c", evaluator, result="enrolled")
    assert (again.content, again.headers["idempotent-replayed"]) == (first.content, "true")
    assert len(await evaluator.attempts()) == 1
    await evaluator.do(f"{E}/erase", person="Ada", reason="she asked")
    assert (await send(path, "c", evaluator, result="enrolled")).status_code == 410
    await post(evaluator, "removed")


async def test_tooling_drives_a_toe_that_only_detects_attacks(serve):
    tooling = (await serve({"pad": TOOLING | {"mode": "detects", "threshold": 0.5}})).tester
    await tooling.begin(bona_fide(), spoofs(), bench="pad")
    prompt = await task(tooling)
    assert (prompt["kind"], prompt["reference"]) == ("detect", None)
    path = f"{E}/prompts/{prompt['id']}/outcome"
    assert "bona_fide, attack" in await tooling.refusal(path, 422, result="rejected")
    await tooling.refusal(path, 422, result="bona_fide", attack_detected=True)
    live, spoof = await post(tooling, "bona_fide"), await post(tooling, "attack", score=0.9)
    assert (live["outcome"], spoof["outcome"], spoof["score"]) == ("MATCH", "NON_MATCH", 0.9)
    assert "other side of the threshold" in spoof["reason"]
    assert (await tooling.ended())["verdict"] == "PASS"
