"""Tooling hands in a video after its result, and an evaluator gets any part of it."""

import asyncio
import shutil
from io import BytesIO
from types import SimpleNamespace
from zipfile import ZipFile

import httpx
import pytest

from biorig.server import sample_uploads
from tests.api.served import TOOLING
from tests.api.test_tooling import E, post, task
from tests.support.lab import mated
from tests.support.videos import SIZE, footage

VIDEO = footage("Ada", 1)


async def announce(client, media_type="video/mp4", **profile):
    """Returns the answer to an outcome that has a video, and where that goes."""
    await client.begin(mated(min_trials=2), bench="tooling", profile=profile)
    await post(client, "enrolled")
    return await again(client, media_type)


async def again(client, media_type="video/mp4"):
    path = f"{E}/prompts/{(await task(client))['id']}/outcome"
    answer = await client.do(path, result="accepted", sample=media_type)
    return answer, f"{E}/attempts/{answer['attempt']['seq']}/sample"


async def test_it_is_uploaded_and_served_in_ranges(serve):
    served = await serve()
    tooling, evaluator = served.tester, served.evaluator
    answer, path = await announce(tooling, keep_samples=True)
    shown = path.replace("sample", "pictures/sample")
    assert (answer["attempt"]["outcome"], answer["wants_sample"]) == ("MATCH", True)
    assert "still being stored" in (await evaluator.get(shown)).text

    async def broken():
        yield VIDEO[:1000]
        raise httpx.WriteError("the cable")

    with pytest.raises(httpx.WriteError):
        await tooling.put(path, content=broken())
    assert (await evaluator.put(path, content=b"another's")).status_code == 409
    assert (await tooling.put(path, content=VIDEO)).status_code == 204
    assert (await tooling.put(path, content=b"a better one")).status_code == 409

    for asked, status, part in [
        ("", 200, VIDEO),
        ("bytes=0-1,5-6", 200, VIDEO),
        ("bytes=0-", 206, VIDEO),
        ("bytes=0-0", 206, VIDEO[:1]),
        ("bytes=-9", 206, VIDEO[-9:]),
        ("bytes=524000-9999999", 206, VIDEO[524_000:]),
    ]:
        got = await evaluator.get(shown, headers={"Range": asked})
        assert (got.status_code, got.content == part) == (status, True), asked
    assert got.headers["content-range"] == f"bytes 524000-{SIZE - 1}/{SIZE}"
    assert (await evaluator.get(shown, headers={"Range": f"bytes={SIZE}-"})).status_code == 416

    pseudonym = (await evaluator.read(f"{E}/crew"))[0]["pseudonym"]
    with ZipFile(BytesIO((await evaluator.get(f"{E}/crew/{pseudonym}/export")).content)) as files:
        assert files.read(f"sample-{answer['attempt']['seq']}.mp4") == VIDEO


async def test_no_sitting_prompts_while_the_sqlite_disk_lacks_room_for_one(serve, monkeypatch):
    """PostgreSQL's clients cannot see its disk."""
    tooling = (await serve()).tester
    await tooling.put((await announce(tooling, keep_samples=True))[1], content=VIDEO)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=33 << 20))
    assert "almost full" in (await tooling.do(f"{E}/next"))["problem"]
    await tooling.do(f"{E}/start")
    assert "almost full" in (await tooling.do(f"{E}/next"))["problem"]


async def test_one_that_nobody_needs_is_not_waited_for(serve):
    tooling = (await serve()).tester
    answer, path = await announce(tooling)
    assert (answer["wants_sample"], (await task(tooling))["kind"]) == (False, "verify")
    assert (await tooling.put(path, content=b"video")).status_code == 409


async def test_one_that_is_too_large_or_late_leaves_its_attempt(serve, monkeypatch):
    monkeypatch.setattr(sample_uploads, "MAX_SAMPLE_BYTES", 10)
    tooling = (await serve({"tooling": TOOLING | {"timeout_s": 2}})).tester
    _, path = await announce(tooling, keep_samples=True)
    refused = await tooling.put(path, content=bytes(11))
    assert (refused.status_code, "above the limit" in refused.text) == (422, True)
    _, path = await again(tooling)
    await post(tooling, "removed")
    assert "did not arrive in time" in (await tooling.put(path, content=b"video")).text
    assert (await tooling.ended())["verdict"] == "PASS"


async def test_an_operator_and_an_erasure_wait_for_it(serve, lab):
    served = await serve()
    answer, path = await announce(served.tester, operator=True)
    assert (await served.operator.do(f"{E}/lease"))["case"] is None
    (case,) = await served.operator.read(f"{E}/queue")
    blind = {"case": case["ticket"], "ruling": "reject"}
    assert "still being stored" in (await served.operator.post(f"{E}/review", json=blind)).text
    await served.tester.put(path, content=VIDEO)
    assert (await served.operator.do(f"{E}/lease"))["samples"]["acquired"] == ["video"]

    _, path = await again(served.tester)
    person = answer["attempt"]["subject"]
    erasing = asyncio.create_task(served.evaluator.do(f"{E}/erase", person=person, reason="asked"))
    await served.tester.sitting(lambda _: served.server.benches.feeds["e"].waiting)
    assert (await served.tester.put(path, content=VIDEO)).status_code == 204
    await erasing
    assert lab.sql("SELECT name FROM samples WHERE kind IN ('piece', 'review')") == []
