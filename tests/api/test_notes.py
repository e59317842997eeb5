"""Notes, causes and checked roles over REST, on both databases."""

import json

from tests.api.served import documents
from tests.api.test_tooling import post
from tests.support.lab import mated

E = "/evaluations/e"


def stored(lab):
    """All that a dump would show of the tables that words pass through."""
    columns = ("body FROM events", "summary FROM evaluations", "sealed FROM samples")
    columns += ("body FROM inbox", "body FROM bookings")
    return b"".join(bytes(cell) for each in columns for (cell,) in lab.sql(f"SELECT {each}"))


async def test_notes_are_for_those_who_meet_the_crew(serve, either_lab):
    served = await serve(on=either_lab)
    tester, viewer = served.tester, served.viewer
    await tester.begin(mated(min_subjects=3), bench="manual")
    await tester.prompt()
    await tester.do(f"{E}/skip", subjects=["Cai"], reason="Cai is ill", cause="absence")
    paused = await tester.do(f"{E}/pause", reason="Ben needs lunch")
    assert paused["state_reason"] == "Ben needs lunch"
    assert (await viewer.read(E))["state_reason"] == "other"
    assert not [word for word in (b"is ill", b"lunch") if word in stored(either_lab)]

    async def reasons(client):
        events = [data async for kind, _, data in client.events(follow=False) if kind == "journal"]
        told = [each["reason"] for each in await client.read(f"{E}/log") if each["reason"]]
        assert [each["reason"] for each in events if each["reason"]] == told
        return told

    assert await reasons(tester) == ["Cai is ill", "Ben needs lunch"]
    assert await reasons(viewer) == ["absence", "other"]
    seq = (await tester.read(f"{E}/log"))[-1]["seq"]
    await served.evaluator.refusal(f"{E}/strike", 422, seqs=[1])
    assert (await served.evaluator.do(f"{E}/strike", seqs=[seq]))["notes"] == [seq]
    assert await reasons(tester) == ["Cai is ill", "other", "privacy"]
    assert (await tester.read(E))["state_reason"] == "other"


async def test_what_tooling_says_stays_out_of_the_journal(serve, either_lab):
    served = await serve(on=either_lab)
    tooling, operator = served.tester, served.operator
    await tooling.begin(mated(min_trials=2), bench="tooling", profile={"operator": True})
    await post(tooling, "enrolled")
    said = ["Ada lifted too soon", "Ada pulled the cable", "Ada was slow"]
    made = [
        await post(tooling, "error", reason=said[0]),
        await post(tooling, "fault", reason=said[1]),
    ]
    made.append(await post(tooling, "rejected", reason=said[2], transaction="tx-Ada-1"))
    assert [each["reason"] for each in made] == said
    assert [each["reason"] for each in await tooling.attempts(role="trial")] == said
    assert b"Ada" not in stored(either_lab)

    assert [case["transaction"] for case in await operator.read(f"{E}/queue")] == ["tx-Ada-1"]
    assert (await operator.do(f"{E}/review", case="tx-Ada-1", ruling="accept"))["ruled"] == 1
    await post(tooling, "accepted")
    await post(tooling, "removed")
    await tooling.ended()
    erased = await served.evaluator.do(f"{E}/erase", person="Ada", reason="she asked")
    assert "1 transaction(s) on the TOE's SERVER" in erased["beyond_reach"]
    assert "Ada" not in json.dumps([erased["notes"], await tooling.attempts()])


async def test_the_server_marks_whom_it_knew_and_nobody_else_can(serve, lab):
    (lab.folder / "lab.toml").write_text('name = "The Lab"')
    served = await serve(lab_file="lab.toml", words="match match match")
    tester, admin = served.tester, served.admin
    await tester.begin(mated(min_subjects=3, min_trials=2), profile={"operator": True})
    await tester.ended()
    case, *_ = await served.operator.read(f"{E}/queue")
    await served.operator.do(f"{E}/review", case=case["ticket"], ruling="accept")
    await tester.refusal(f"{E}/skip", 422, subjects=["Cai"], reason="ill", checked=False)
    assert (
        lab.cli("skip", "e", "--subject", "Cai", "--reason", "ill", "--by", "admin").returncode == 0
    )
    await admin.do(f"{E}/erase", person="Ada", reason="she asked")
    await admin.ended()
    await admin.do(f"{E}/abort", reason="enough")
    await admin.ended()
    await admin.do(f"{E}/issues", reason="as it stands")
    log = await tester.read(f"{E}/log")
    assert [each["kind"] for each in log if each["on_trust"]] == ["skipped"]
    acts = {(each["kind"], each["by"], each["role"]) for each in log}
    assert acts >= {("started", "tester", "tester"), ("reviewed", "operator", "operator")}
    assert acts >= {(k, "admin", "evaluator") for k in ("erased", "aborted", "issued")}
    assert ("started", "biorig", "program") in acts  # to remove the references


async def test_an_erasure_names_who_was_sent_the_id(serve):
    served = await serve()
    await served.tester.do("/evaluations", **documents(mated(min_subjects=2)))
    await served.tester.do(f"{E}/start")
    await served.tester.ended()
    await served.viewer.attempts()  # who gets pseudonyms
    await served.admin.attempts(subject="Ada")
    assert ",Ben," in (await served.tester.get(f"{E}/table/csv")).text

    async def told(person):
        erased = await served.evaluator.do(f"{E}/erase", person=person, reason="asked")
        lines = (each for each in erased["beyond_reach"] if "their id in" in each)
        return [line.split(" that ")[1].split(" at ")[0] for line in lines]

    assert await told("Cai") == []
    assert await told("Ben") == ["tester took as csv"]
    assert await told("Ada") == ["admin took as json", "tester took as csv"]
