"""Changes that come while a bench waits for a person."""

import asyncio
import json
import threading

import pytest

from biorig import Skip
from biorig.server import commands, event_stream
from biorig.server.auth import Caller
from biorig.store.tokens import Access
from tests.api.served import CREW, Client, documents, serving, write_config
from tests.api.test_tooling import post, task
from tests.support.lab import TESTER, attack, mated, open_lab

E = "/evaluations/e"


async def test_what_is_refused_leaves_the_attempt_in_hand_alone(serve):
    tester = (await serve()).tester
    await tester.begin(mated(min_trials=3), bench="manual")
    against = (await tester.key("", "y", "", "n"))["attempt"]["seq"]
    prompt = await tester.prompt()

    for path, status, body in [
        (f"attempts/{against}/withdraw", 403, {}),
        ("attempts/1/withdraw", 422, {}),
        ("skip", 422, {"subjects": ["Zed"]}),
        ("skip", 409, {"subjects": ["Cai"]}),  # a reserve, so nothing is due
        ("withdraw-consent", 422, {"person": "Zed"}),
        ("amend", 422, {"crew": {"text": CREW}}),
        ("amend", 403, {"crew": {"text": f"{CREW}\nDev,Dev Patel"}}),
    ]:
        await tester.refusal(f"{E}/{path}", status, reason="a slip", **body)
        assert await tester.prompt() == prompt, path
    assert (await tester.key("m"))["attempt"]["outcome"] == "MATCH"
    assert await tester.attempts(outcome="VOID") == []
    assert [e["kind"] for e in await tester.read(f"{E}/log")] == ["created", "started"]


async def sittings_and_changes(client):
    return [(entry["by"], entry["kind"]) for entry in await client.read(f"{E}/log")][1:]


@pytest.mark.parametrize(
    ("path", "body", "kinds"),
    [
        ("skip", {"subjects": ["Ada"]}, ["skipped"]),
        ("withdraw-consent", {"person": "Ben"}, ["consented"]),
        ("amend", {"crew": {"text": f"{CREW}\nDev,Dev Patel"}}, ["recruited"]),
        ("strike", {"seqs": [2]}, ["struck"]),
        ("erase", {"person": "Cai"}, ["struck", "erased"]),
    ],
)
async def test_a_colleagues_change_waits_for_as_long_as_it_takes_and_the_sitting_goes_on(
    serve, path, body, kinds
):
    served = await serve()
    tester = served.tester
    await tester.do(
        "/evaluations", **documents(mated(min_subjects=2, min_trials=3), bench="manual")
    )
    await tester.do(f"{E}/withdraw-consent", person="Cai", reason="a note")
    await tester.do(f"{E}/start", practice=1)
    await tester.key("", "y", "", "m", "")
    prompt = await tester.prompt()
    change = asyncio.create_task(served.evaluator.do(f"{E}/{path}", reason="needed", **body))
    seen = await tester.sitting(lambda seen: seen["waiting"])
    assert (seen["waiting"][0]["by"], seen["screen"]["prompt"]) == ("evaluator", prompt)
    await tester.key("n")
    await change
    await tester.prompt()
    assert (await tester.read(E))["state"] == "running"

    if path != "skip":
        cue = (await tester.read(f"{E}/sitting"))["screen"]["cue"]["place"]
        assert (cue["role"], cue["trial"]) == ("trial", 2)
    assert await tester.attempts(outcome="VOID") == []
    changes = [("evaluator", kind) for kind in kinds]
    assert await sittings_and_changes(tester) == [
        ("tester", "consented"),
        ("tester", "started"),
        *changes,
    ]


async def test_only_the_testers_own_skip_of_whoever_is_in_hand_cuts_in(serve):
    tester = (await serve()).tester
    await tester.begin(attack(controls=0, min_subjects=3), bench="manual")
    await tester.key("", "y", "")
    await tester.prompt()
    other = await tester.post(f"{E}/skip", json={"subjects": ["Cai"], "reason": "ill"})
    assert other.status_code == 202
    await tester.do(f"{E}/skip", subjects=["Ada"], reason="she has left")
    await tester.prompt()
    assert [point["kind"] for point in (await tester.read(E))["open_points"]] == ["void_attack"]
    kinds = [kind for _, kind in await sittings_and_changes(tester)]
    assert kinds == ["started", "skipped", "skipped"]


async def test_a_server_that_stops_makes_the_change_that_waits_and_blames_nobody(serve):
    served = await serve()
    await served.tester.begin(mated(min_subjects=2), bench="manual")
    await served.tester.key("")
    await served.tester.prompt()
    await served.tester.do(f"{E}/skip", subjects=["Ben"], reason="ill")
    await served.server.benches.close()
    assert await sittings_and_changes(served.tester) == [
        ("tester", "started"),
        ("biorig", "paused"),
        ("tester", "skipped"),
    ]


async def test_a_change_that_a_kill_has_lost_is_told_of(lab):
    file, token = write_config(lab), open_lab(lab.store).tokens.create("tess", "tester")
    with serving(lab, "--config", file) as (_, url):
        async with Client(url.partition("/sign-in")[0], token) as tester:
            await tester.begin(mated(min_subjects=2), bench="manual")
            await tester.key("")
            await tester.prompt()
            await tester.do(f"{E}/withdraw-consent", person="Ben", reason="he asked")
            while "consent" not in str(lab.sql("SELECT body FROM bookings")):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
    with serving(lab, "--config", file) as (_, url):
        async with Client(url.partition("/sign-in")[0], token) as tester:
            told = (await tester.read(f"{E}/sitting"))["problem"]
    assert "went down while tess's withdrawal of a consent waited" in told


async def test_a_sitting_that_the_server_resumes_is_not_said_to_be_the_testers_doing(serve):
    served = await serve()
    await served.tester.begin(mated(min_trials=150))
    await served.stop()
    served = await serve()
    assert (await served.tester.ended())["state"] == "finished"
    log = [(entry["by"], entry["what"]) for entry in await served.tester.read(f"{E}/log")]
    assert log[2:] == [("biorig", "paused"), ("biorig", "began a sitting, for tester")]


async def test_resume_keeps_the_last_options_and_is_refused_once_outdated(serve, lab):
    served = await serve()
    tester, evaluator = served.tester, served.evaluator
    await tester.do("/evaluations", **documents(attack(min_subjects=2), bench="manual"))
    await tester.do(f"{E}/start", present=["Ben"], practice=2, attacker="Cai Lun")
    mark = (await tester.read(f"{E}/sitting"))["mark"]
    await evaluator.do(f"{E}/pause", seen_mark=mark)
    assert "evaluator paused it" in await tester.refusal(f"{E}/pause", 409, seen_mark=mark)
    await evaluator.do(f"{E}/start", as_before=True, practice=1)
    first, second = (event for event in lab.events() if event["event"] == "started")
    assert (second["present"], second["attacker"]) == (first["present"], first["attacker"])
    assert (second["practice"], "Cai" in str(second)) == (1, False)


@pytest.mark.parametrize("then", ["amend", "start"])
async def test_the_questions_about_lost_references_outlast_a_change(serve, then):
    served = await serve()
    tester = served.tester
    await tester.begin(mated(min_trials=2), bench="manual")
    await tester.key("", "y", "", "m")
    await tester.do(f"{E}/start", forget_lost=True)
    assert "still hold the enrolment of Ada" in (await tester.prompt())["text"]
    recruit = {"reason": "a recruit", "crew": {"text": f"{CREW}\nDee,D"}}
    await served.evaluator.do(f"{E}/{then}", **recruit if then == "amend" else {})
    assert "still hold the enrolment of Ada" in (await tester.prompt())["text"]


async def test_rulings_wait_for_nobody_and_disturb_nobody(serve, either_lab):
    served = await serve(on=either_lab)
    tooling, operator = served.tester, served.operator
    await tooling.begin(
        attack(controls=0, min_trials=2, max_test_matches=2),
        bench="tooling",
        profile={"operator": True},
    )
    await post(tooling, "enrolled")
    await post(tooling, "rejected")
    await post(tooling, "fault")
    in_hand = await task(tooling)

    (case,) = await operator.read(f"{E}/queue")
    assert (await operator.do(f"{E}/review", case=case["ticket"], ruling="accept"))["ruled"] == 1
    (point,) = (await tooling.read(E))["open_points"]  # of the very TRIAL that is in hand
    status = await served.evaluator.do(f"{E}/rule", point=point["id"], upheld=True, reason="seen")
    assert (status["verdict"], await task(tooling)) == ("FAIL", in_hand)
    assert (await post(tooling, "rejected"))["outcome"] == "NON_MATCH"
    await post(tooling, "removed")
    test = (await tooling.ended())["tests"][0]
    assert (test["successes"], test["attempts"], test["void"]) == (2, 2, 1)
    assert either_lab.evaluation.verify().verdict == "FAIL"


async def test_changes_come_through_while_the_toe_is_being_cleared(serve):
    served = await serve()
    tester, evaluator = served.tester, served.evaluator
    await tester.begin(mated(min_trials=2), bench="manual", profile={"operator": True})
    await tester.key("", "y", "", "m", "e", "e", "e")
    deleting = await tester.prompt()
    assert "Delete" in deleting["text"]

    (case,) = await served.operator.read(f"{E}/queue")
    await served.operator.do(f"{E}/review", case=case["ticket"], ruling="accept")
    assert "already finished" in await evaluator.refusal(f"{E}/abort", 409, reason="too late")
    assert await tester.prompt() == deleting
    status = await evaluator.do(f"{E}/top-up", test="mated", reason="it is short")
    assert status["tests"][0]["topped_up"] == 1


async def test_the_very_last_presentation_can_be_withdrawn(serve):
    tester = (await serve()).tester
    await tester.begin(bench="manual")
    seq = (await tester.key("", "y", "", "m"))["attempt"]["seq"]
    assert "Delete" in (await tester.prompt())["text"]
    status = await tester.do(f"{E}/attempts/{seq}/withdraw", reason="the wrong finger")
    assert status["verdict"] == "INCONCLUSIVE"
    await tester.key("y", "", "y", "", "m", "y")
    assert (await tester.ended())["verdict"] == "PASS"


async def test_a_change_that_outlives_its_sitting_does_not_take_the_claim_from_the_next(serve):
    served = await serve()
    await served.tester.begin(bench="manual")
    await served.tester.prompt()
    lab, has_begun, held_lock = served.server, threading.Event(), []

    class Slow(Skip):
        def draft(self, loaded, why):
            if has_begun.is_set():  # the second time, it is being written under the claim
                held_lock.append(lab.benches.feeds["e"].lock.locked())
            has_begun.set()
            has_paused.wait()
            return super().draft(loaded, why)

    has_paused = threading.Event()
    change = asyncio.create_task(commands.amend(lab, lab.evaluations["e"], Slow("mated"), TESTER))
    await asyncio.to_thread(has_begun.wait)
    await commands.pause(lab, lab.evaluations["e"], TESTER)
    has_paused.set()
    await change
    assert held_lock == [True]  # so a start waits for it, and is not refused


async def test_a_change_that_was_given_up_keeps_its_key(serve, monkeypatch):
    """The run may take it at that very moment, and a retry would then double it."""
    monkeypatch.setattr(commands, "PATIENCE_S", 0.1)
    served = await serve()
    evaluator = served.evaluator
    await evaluator.do("/evaluations", **documents())
    body = {"test": "mated", "setting": "k", "trials": 1, "reason": "one more"}
    with served.server.evaluations["e"].claimed():  # as a run in another program does
        for told in ("did not end in time", "whether it took effect"):
            key = {"Idempotency-Key": "k"}
            answer = await evaluator.post(f"{E}/top-up", json=body, headers=key)
            assert (answer.status_code, told in answer.text) == (409, True), answer.text


async def test_no_name_outlasts_an_erasure_in_mid_sitting(serve, lab):
    served = await serve()
    evaluator, id_ = served.evaluator, "/evaluations/e\u0301"  # the store spells it otherwise
    settings = [{"id": "k", "conditions": [{"name": "helper"}]}]
    new = documents(attack(controls=0, settings=settings), id="\u00e9", bench="manual")
    await evaluator.do("/evaluations", **new)
    wishes = {"attacker": "Cai Lun", "conditions": {"helper": "Cai"}, "present": ["Ada", "Cai"]}

    def start():
        return evaluator.post(f"{id_}/start", json=wishes, headers={"Idempotency-Key": "k"})

    assert "Cai" in (await start()).text
    await evaluator.do(f"{id_}/erase", person="Cai", reason="he asked")
    made = await evaluator.key("", "y", "", "n", id_="\u00e9")
    assert made["attempt"]["outcome"] == "NON_MATCH"
    assert (await start()).status_code == 410
    assert '"helper": "s' in json.dumps(lab.events())
    assert "Cai" not in str([lab.events(), lab.sql("SELECT * FROM bookings")])


async def test_the_stream_does_not_give_what_an_erasure_leaves_to_the_lab(serve):
    served = await serve()
    await served.tester.do("/evaluations", **documents())
    await served.evaluator.do(f"{E}/erase", person="Ada", reason="she asked")
    told = [each async for _, _, each in served.tester.events(follow=False)]
    assert [each["reason"] for each in told if each.get("kind") == "erased"] == ["privacy"]


async def test_a_follower_who_is_behind_gets_no_name_that_was_erased(serve, monkeypatch):
    monkeypatch.setattr(event_stream, "PAGE", 6)
    served = await serve()
    await served.tester.begin(mated(min_trials=9))
    await served.tester.ended()
    batches = event_stream.follow(
        served.server, served.server.evaluations["e"], Caller("t", Access.TESTER, ""), 0
    )
    assert "Ada" in str(await anext(batches))
    await served.evaluator.do(f"{E}/erase", person="Ada", reason="she asked")
    later = str(await anext(batches))
    assert ("attempt" in later, "Ada" in later) == (True, False)
    await batches.aclose()


async def test_a_server_that_was_started_twice_leases_a_bench_once(serve, either_lab):
    here, there = await serve(on=either_lab), await serve(on=either_lab)
    await here.tester.begin(bench="manual")
    await there.tester.do("/evaluations", **documents(id="f", bench="manual"))
    assert "bench manual" in await there.tester.refusal("/evaluations/f/start", 503)
    await here.tester.do(f"{E}/pause")
    await there.tester.do("/evaluations/f/start")
    await there.tester.prompt("f")
