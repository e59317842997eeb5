"""A reply's video is never whole in memory, and never costs the result beside it."""

import errno
import json
import tracemalloc
from base64 import b64encode
from contextlib import closing
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorig.plugin import BenchFault
from biorig.plugin.spool import Spool
from biorig_adapters.http import long_strings
from biorig_adapters.http.encoded_sample import sample_in
from biorig_adapters.http.long_strings import Sieve
from biorig_drivers.http import MAX_REPLY_BYTES
from tests.adapters.http.test_detection import BY_SCORE
from tests.support.liveness import spoofs

VIDEO = Random(0).randbytes(1 << 20) + b"\xff" * 200_000 + b"."


async def sieved(document, size):
    async def chunks():
        for start in range(0, len(document), size):
            yield document[start : start + size]

    sieve = Sieve()
    return json.loads(b"".join([part async for part in sieve(chunks())])), sieve.long


@given(st.lists(st.text('a\\"\n', max_size=20), max_size=4), st.integers(1, 9))
async def test_each_string_is_found_wherever_the_reply_is_cut(texts, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(long_strings, "LONG_BYTES", 8)
        found, long = await sieved(json.dumps([*texts, 1]).encode(), size)
    expected = [text if len(json.dumps(text)) <= 10 else "long" for text in texts]
    assert ["long" if each in long else each for each in found] == [*expected, 1]


async def test_a_document_that_is_broken_stays_so():
    with pytest.raises(json.JSONDecodeError):
        await sieved(b'{"score": 1} "and', 4)


@pytest.mark.parametrize(
    "escape", [{}, {"/": r"\/"}, {"+": r"\u002B", "=": r"\u003d", "A": r"A\r\n"}], ids=repr
)
async def test_it_is_read_as_servers_write_it(escape, monkeypatch):
    monkeypatch.setattr(long_strings, "PART_BYTES", 1001)
    text = f"data:video/mp4;base64,{b64encode(VIDEO).decode().translate(str.maketrans(escape))}"
    (name,), long = await sieved(f'["{text}"]'.encode(), 65_521)
    sample = sample_in(long[name], None).whole()
    assert (sample.media_type, sample.data == VIDEO) == ("video/mp4", True)


async def run(lab, server, clip):
    """Returns the one ATTEMPT, whose reply has its score after its video."""
    server.answers["/d"] = 200, b'{"clip": "data:video/mp4;base64,%b", "score": 1}' % clip
    bench = {"adapter": "http", "url": server.url, "check": {"path": "/"}}
    bench |= {"detect": BY_SCORE | {"sample": "clip"}}
    lab.write(spoofs(), bench=bench, profile={"keep_samples": True})
    lab.cli("run", lab.file, keys="\n")
    (attempt,) = lab.attempts()
    assert attempt.outcome == "MATCH"
    return attempt


async def test_it_may_be_larger_than_a_reply(lab, server):
    attempt = await run(lab, server, b64encode(video := bytes(MAX_REPLY_BYTES)))
    (file,) = lab.evaluation.export_pictures(attempt.seq, lab.folder / "saved")
    assert (file.suffix, file.read_bytes() == video) == (".mp4", True)


async def test_one_that_is_broken_leaves_its_result(lab, server):
    await run(lab, server, b64encode(VIDEO) + b"?")
    (kept,) = (event for event in lab.events() if event["event"] == "kept")
    assert (kept["failure"], kept["digest"]) == ("its file could not be read", None)


async def test_a_full_temporary_folder_leaves_the_rest_of_the_reply(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Spool, "write", refuse)
    (name, score), long = await sieved(b'["%b", 1]' % b64encode(VIDEO), 1 << 16)
    with pytest.raises(BenchFault, match="could not be read"):
        sample_in(long[name], "video/mp4").whole()
    assert score == 1


async def test_it_is_never_whole_in_memory():
    document = b'["%b"]' % (b"A" * (size := 24 << 20))
    tracemalloc.start()
    try:
        (name,), long = await sieved(document, 1 << 16)
        with closing(sample_in(long[name], "video/mp4")) as sample:
            assert (await sample.content()).seek(0, 2) == size * 3 // 4
        assert tracemalloc.get_traced_memory()[1] < size / 4
    finally:
        tracemalloc.stop()
