"""Exploration on a server: what ends it, and what it leaves as it was."""

from tests.support.lab import attack

E = "/evaluations/e"
AIM = {"species": "k", "subject": "Ada", "note": "tilted"}


async def test_a_restart_begins_neither_it_nor_the_plan(serve):
    served = await serve(words="non_match " * 10_000)
    await served.tester.begin(attack(controls=0))
    await served.tester.ended()
    await served.tester.do(f"{E}/explore", **AIM, presentations=9_000)
    await served.stop()

    served = await serve(words="non_match " * 10_000)
    assert (await served.tester.read(f"{E}/sitting"))["state"] == "idle"
    assert (await served.tester.read(E))["state"] == "paused"


async def test_it_goes_on_after_a_change_and_keeps_who_is_here(serve):
    served = await serve()
    await served.tester.begin(attack(controls=0, min_subjects=2), bench="manual")
    await served.tester.do(f"{E}/start", present=["Ben"])
    assert (await served.tester.do(f"{E}/explore", **AIM, presentations=2))["state"] == "running"
    await served.tester.key("", "y", "", "n")
    await served.evaluator.do(f"{E}/erase", person="Cai", reason="he asked")  # it steps aside

    seen = await served.tester.sitting(lambda seen: seen["screen"] and seen["screen"]["prompt"])
    assert (seen["present"], seen["screen"]["cue"]["place"]["trial"]) == (["Ben", "Ada"], 2)
    await served.tester.key("", "n")
    status = await served.tester.ended()
    assert (status["state"], status["trials_done"]) == ("paused", 0)
    (stint,) = await served.tester.read(f"{E}/exploration")
    assert (stint["presentations"], stint["note"]) == (2, "tilted")
