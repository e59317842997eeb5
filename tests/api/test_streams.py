"""The event stream."""

import asyncio
import socket
from contextlib import aclosing
from urllib.parse import urlsplit

from biorig.api.routes import events as streams
from biorig.server import event_stream
from biorig.server.benches import feed
from tests.api.served import documents, write_config
from tests.store.databases import PostgresLab
from tests.support.lab import as_told, mated

E = "/evaluations/e"


async def until_finished(client, after=0, at_most=None):
    seen = []
    async with aclosing(client.events(headers={"Last-Event-ID": str(after)})) as events:
        async for kind, seq, data in events:
            seen += [(seq, data)] if seq else []
            if kind == "status":
                assert data["seq"] <= (seen[-1][0] if seen else after)  # never ahead of the events
            if len(seen) == at_most or data.get("kind") == "removed":  # the last event
                break
    return seen


async def test_a_stream_resumes_with_no_gap_and_no_repeat(serve, monkeypatch):
    monkeypatch.setattr(feed, "MAX_RECENT", 8)  # so that it goes between memory and journal
    monkeypatch.setattr(event_stream, "PAGE", 20)
    tester = (await serve()).tester
    await tester.do("/evaluations", **documents(mated(min_trials=150)))
    whole = asyncio.create_task(until_finished(tester))
    await tester.do(f"{E}/start")
    pieces = []
    for _ in range(7):
        pieces += await until_finished(tester, pieces[-1][0] if pieces else 0, 37)
    pieces += await until_finished(tester, pieces[-1][0])

    assert [seq for seq, _ in pieces] == list(range(1, (await tester.read(E))["seq"] + 1))
    assert pieces == await whole
    assert [data for _, data in pieces if "outcome" in data] == [
        *map(as_told, await tester.attempts())
    ]
    assert pieces[1][1]["by"] == {"name": "tester", "role": "tester", "checked": True}
    assert (await tester.get(f"{E}/events", params={"after": 9999})).status_code == 422


async def test_a_run_at_the_command_line_is_seen_and_followed(serve, lab):
    viewer = (await serve()).viewer
    await lab.write(mated(min_trials=5), words="match match").run()
    assert [(e["state"], e["bench"]) for e in await viewer.read("/evaluations")] == [
        ("paused", None)
    ]
    following_it = asyncio.create_task(until_finished(viewer))
    status = await lab.say("match " * 3).run()
    assert [seq for seq, _ in await following_it] == list(range(1, status.seq + 1))


async def test_a_client_that_has_stalled_holds_up_nobody(serve, lab):
    served = await serve()
    write_config(lab, words="match " * 600)
    await served.tester.do("/evaluations", **documents(mated(min_trials=600)))
    with socket.socket() as stalled:
        served.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect(("127.0.0.1", urlsplit(served.url).port))
        head = f"GET /api/v1{E}/events HTTP/1.1\r\nHost: test\r\n"
        stalled.sendall(f"{head}Authorization: Bearer {served.viewer.token}\r\n\r\n".encode())
        await served.tester.do(f"{E}/start")
        assert len(await until_finished(served.tester)) > 1200
        waiting = [c.transport.get_write_buffer_size() for c in served.connections]
        assert 60_000 < max(waiting) < 250_000  # it did stall, and is owed far more than is kept


async def test_a_stream_ends_when_its_token_is_revoked(serve, monkeypatch):
    monkeypatch.setattr(streams, "CHECK_EVERY_S", 0)
    served = await serve()
    await served.tester.do("/evaluations", **documents())
    kinds = []
    async for kind, _, _ in served.viewer.events():
        kinds.append(kind)
        if kind == "sitting":
            await served.admin.delete("/tokens/viewer")
    assert kinds == ["journal", "status", "sitting"]


async def test_postgresql_crashes_in_mid_run_and_nothing_is_lost(serve, lab, postgres):
    shared = PostgresLab(lab.folder, postgres.new_database())
    served = await serve(on=shared)
    tester = served.tester
    write_config(lab, words="match " * 400)
    await tester.begin(mated(min_trials=400))
    told = await until_finished(tester, at_most=50)
    await asyncio.to_thread(postgres.stop, crash=True)
    assert (await tester.get(E)).status_code == 503
    assert (await served.client().get(f"{served.url}/health")).status_code == 503
    assert served.server.benches.sittings  # so the crash did come in mid-run
    await asyncio.to_thread(postgres.start)

    told += await until_finished(tester, told[-1][0])
    status = await tester.read(E)
    assert (status["verdict"], status["tests"][0]["attempts"]) == ("PASS", 400)
    assert [seq for seq, _ in told] == list(range(1, status["seq"] + 1))
    assert [data for _, data in told if "outcome" in data] == [
        *map(as_told, await tester.attempts())
    ]


async def test_two_servers_share_one_record(serve, either_lab):
    here, there = await serve(on=either_lab), await serve(on=either_lab)
    await here.tester.begin(mated(min_subjects=2), bench="manual")
    await here.tester.prompt()
    assert (await there.viewer.read("/evaluations"))[0]["state"] == "running"
    assert "another program" in await there.tester.refusal(f"{E}/start", 409)
    await there.tester.do(f"{E}/skip", subjects=["Ben"], reason="gone home")
    await there.evaluator.do(f"{E}/pause")
    assert (await here.tester.ended())["state_reason"] == "paused on request (evaluator)"
