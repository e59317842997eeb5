"""A tester at a bench, over HTTP."""

import asyncio

from tests.api.served import MANUAL, documents
from tests.support.lab import ef01, mated

E = "/evaluations/e"


async def test_a_manual_evaluation_goes_from_upload_to_verdict(serve, either_lab):
    tester = (await serve(on=either_lab)).tester
    plan = await tester.do("/evaluations", **documents(mated(min_trials=2), bench="manual"))
    assert (plan["subjects"], plan["tests"][0]["required"]) == (3, 2)
    assert (await tester.read(E))["state"] == "ready"

    await tester.do(f"{E}/start")
    assert (await tester.prompt())["kind"] == "ready"
    screen = (await tester.key("", "y", "", "m"))["sitting"]["screen"]
    assert (screen["last"]["word"], screen["last"]["is_good_for_toe"]) == ("MATCH", True)
    answered = await tester.key("n")
    assert answered["attempt"]["outcome"] == "NON_MATCH"
    assert answered["attempt"]["seq"] == answered["sitting"]["screen"]["last"]["seq"]
    assert answered["sitting"]["screen"]["count"] == "TRIAL 2 of 2, ATTEMPT 1 of 3"
    assert answered["sitting"]["screen"]["task"] == "Ada presents their own fingerprint"
    await tester.key("y")  # the enrolment is deleted

    status = await tester.ended()
    assert (status["state"], status["verdict"]) == ("finished", "PASS")
    assert status["tests"][0]["trials"] == {"match": 1, "non_match": 1, "error": 0}
    assert status["seq"] == either_lab.status().seq
    assert "is finished" in await tester.refusal(f"{E}/start", 409)


async def test_a_prompt_takes_one_answer_of_its_choices_from_its_tester(serve):
    served = await serve()
    tester = served.tester
    await tester.begin(mated(min_trials=3), bench="manual")
    await tester.key("", "y", "")
    path = f"{E}/prompts/{(await tester.prompt())['id']}/answer"
    assert "give one of m, n" in await tester.refusal(path, 422, answer="z")
    assert "tester's sitting" in await served.evaluator.refusal(path, 409, answer="m")

    tabs = await asyncio.gather(*(tester.post(path, json={"answer": key}) for key in "mmnm"))
    assert sorted(tab.status_code for tab in tabs) == [200, 409, 409, 409]
    assert len(await tester.attempts(role="trial")) == 1

    stale = f"{E}/prompts/{(await tester.prompt())['id']}/answer"
    await served.evaluator.do(f"{E}/start")  # who takes over
    await served.evaluator.refusal(stale, 409, answer="m")
    await served.evaluator.key("", "m")
    sittings = [e for e in await tester.read(f"{E}/log") if e["kind"] in ("started", "paused")]
    assert [(e["kind"], e["by"], e["role"]) for e in sittings] == [
        ("started", "tester", "tester"),
        ("paused", "evaluator", "evaluator"),
        ("started", "evaluator", "evaluator"),
    ]


async def test_the_last_presentation_is_withdrawn_while_the_next_is_asked_for(serve):
    tester = (await serve()).tester
    await tester.begin(mated(min_trials=3), bench="manual")
    seq = (await tester.key("", "y", "", "m"))["attempt"]["seq"]
    assert (await tester.prompt())["kind"] == "question"

    reason = {"reason": "Ada used the wrong finger"}
    assert (await tester.post(f"{E}/attempts/{seq}/withdraw", json=reason)).status_code == 202
    await tester.key("n")  # which the withdrawal must not hide
    assert (await tester.prompt())["kind"] == "ready"
    screen = (await tester.read(f"{E}/sitting"))["screen"]
    assert screen["count"] == "TRIAL 1 of 3, ATTEMPT 1 of 3"
    made = await tester.attempts(role="trial")
    assert [(a["outcome"], a["withdrawn"]) for a in made] == [
        ("VOID", "MATCH"),
        ("NON_MATCH", None),
    ]


async def test_a_withdrawal_between_attempts_needs_no_new_sitting(serve):
    served = await serve({"b": ef01(presenter={"kind": "console", "confirm_each": True})})
    tester = served.tester
    await tester.begin(mated(min_trials=3), bench="b")
    await tester.key("", "")
    seen = await tester.sitting(lambda s: s["screen"]["count"].startswith("TRIAL 2"))
    await tester.do(f"{E}/attempts/{seen['screen']['last']['seq']}/withdraw", reason="a slip")
    seen = await tester.sitting(lambda s: s["screen"]["count"].startswith("TRIAL 1"))
    assert seen["screen"]["last"]["word"] == "Withdrawn"
    assert [e["kind"] for e in await tester.read(f"{E}/log")] == ["created", "started", "withdrawn"]


async def test_who_is_here_now_changes_without_losing_the_bench(serve):
    tester = (await serve()).tester
    await tester.begin(mated(min_subjects=3), bench="manual")
    await tester.begin(id="other", bench="manual")
    prompt = await tester.prompt()

    assert "nobody in the crew" in await tester.refusal(f"{E}/start", 422, present=["Zed"])
    await tester.do(f"{E}/start")
    assert await tester.prompt() == prompt  # neither disturbed it

    assert (await tester.do(f"{E}/start", present=["cai"]))["present"] == ["Cai"]
    await tester.prompt()
    assert (await tester.read(f"{E}/sitting"))["screen"]["cue"]["place"]["subject"] == "Cai"
    assert (await tester.read("/evaluations/other/sitting"))["state"] == "queued"


async def test_a_condition_is_measured_before_its_block(serve):
    tester = (await serve()).tester
    settings = [{"id": "dark", "conditions": [{"name": "lux", "at_most": 10}]}]
    await tester.begin(mated(settings=settings), bench="manual")
    await tester.key("", "y")
    assert (await tester.prompt())["kind"] == "measure"
    await tester.key("50", "5")
    assert (await tester.prompt())["kind"] == "ready"
    assert "lux = 5" in (await tester.read(f"{E}/log"))[-1]["what"]


async def test_a_bench_is_leased_to_one_and_the_others_queue_in_order(serve):
    tester = (await serve({"a": MANUAL, "b": MANUAL})).tester
    for id_, bench in zip("1234", "aaab", strict=True):
        await tester.begin(id=id_, bench=bench)

    async def lines():
        return [(bench["holder"], bench["queue"]) for bench in await tester.read("/benches")]

    assert await lines() == [("1", ["2", "3"]), ("4", [])]
    assert (await tester.read("/evaluations/3/sitting"))["ahead"] == 2
    assert (await tester.do("/evaluations/2/pause"))["state"] == "ready"
    paused = await tester.do("/evaluations/1/pause", reason="Ben needs lunch")
    assert (paused["state"], paused["state_reason"]) == ("paused", "Ben needs lunch")
    await tester.prompt("3")
    assert await lines() == [("3", []), ("4", [])]
    assert "not running" in await tester.refusal("/evaluations/1/pause", 409)


async def test_a_lease_lapses_only_when_the_bench_is_wanted(serve):
    tester = (await serve(lease_minutes=0.001)).tester
    await tester.begin(bench="manual")
    prompt = await tester.prompt()
    await asyncio.sleep(0.2)
    assert await tester.prompt() == prompt
    await tester.begin(id="next", bench="manual")
    assert "nobody answered" in (await tester.ended())["state_reason"]
    assert (await tester.read(f"{E}/log"))[-1]["role"] == "program"
    await tester.prompt("next")


async def test_a_device_that_does_not_open_is_told_and_frees_the_bench(serve, lab):
    served = await serve({"b": {"adapter": "ef01", "port": str(lab.folder / "unplugged")}})
    await served.tester.do("/evaluations", **documents(bench="b"))
    assert "unplugged" in await served.tester.refusal(f"{E}/start", 503)
    assert (await served.tester.read(E))["state"] == "ready"
    assert (await served.tester.read("/benches"))[0]["holder"] is None
    assert "unplugged" in (await served.tester.read(f"{E}/sitting"))["problem"]
    assert (await served.viewer.read(f"{E}/sitting"))["problem"] is None


async def test_an_abort_leaves_the_queue_if_nothing_is_on_the_toe(serve):
    served = await serve({"a": MANUAL})
    for id_ in ("first", "e"):
        await served.tester.begin(id=id_, bench="a")
    await served.evaluator.do(f"{E}/abort", reason="the vendor withdrew")
    assert [bench["queue"] for bench in await served.viewer.read("/benches")] == [[]]


async def test_an_abort_is_the_evaluators_and_clears_the_toe(serve):
    served = await serve()
    await served.tester.begin(mated(min_trials=3), bench="manual")
    await served.tester.key("", "y")
    status = await served.evaluator.do(f"{E}/abort", reason="the vendor withdrew")
    assert (status["state"], status["enrolment"]["still_held"]) == ("aborted", 1)
    assert "Delete the enrolment" in (await served.evaluator.prompt())["text"]
    await served.evaluator.key("y")
    assert (await served.evaluator.ended())["enrolment"]["still_held"] == 0
    (aborted,) = (e for e in await served.viewer.read(f"{E}/log") if e["kind"] == "aborted")
    assert (aborted["by"], aborted["role"]) == ("evaluator", "evaluator")
    assert "already aborted" in await served.evaluator.refusal(f"{E}/abort", 409, reason="again")
