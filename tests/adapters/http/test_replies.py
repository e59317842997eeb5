import datetime
import ipaddress
import ssl
from contextlib import asynccontextmanager

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from biorig.errors import BadInput
from biorig.lab.setup.bench import wire
from biorig.plugin import (
    AcceptsUnasked,
    BenchFault,
    Decision,
    Identifies,
    Pause,
    ReferenceLost,
    Sample,
    Undecided,
)
from biorig.testing import Rig
from biorig.testing.staged_run import StagedRun, TimeUp
from biorig_drivers.http import MAX_REPLY_BYTES

VERIFY = {
    "path": "/v",
    "body": {"claim": ["{id}"]},
    "result": "data.0.ok",
    "accept": True,
    "reject": [False, "no"],
    "attack": "spoof",
    "error": "poor",
    "statuses": [422],
    "score": "score",
    "reason": "why",
}
BENCH = {
    "check": {"path": "/"},
    "enrol": {"path": "/e", "result": "@status", "enrolled": 201, "error": 422},
    "verify": VERIFY,
    "remove": {"method": "delete", "path": "/u/{id}"},
}


def says(ok, status=200, **fields):
    return status, {"data": [{"ok": ok}], **fields}


@asynccontextmanager
async def bench(server, answer=None, verify=(), **options):
    server.answers["/v"] = answer
    options = BENCH | {"url": server.url, "verify": VERIFY | dict(verify)} | options
    sitting = StagedRun(Rig("http", options), None)
    sitting.references[0] = "u1"
    try:
        await sitting.open()
        yield sitting
    finally:
        await sitting.close()


async def verify(sitting, seconds=None):
    return await sitting.attempt(sitting.request(0, 0), seconds)


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        (says(True, score=0.9), Decision(True, 0.9)),
        (says(True, score={"a": 1}), Decision(True)),
        (says(False, score="0"), Decision(False, 0)),
        (says("spoof"), Decision(False, attack_detected=True)),
        (says("poor", 422, why="no face"), Undecided("no face")),
        (says(False, 500, why="out of memory"), Undecided("out of memory")),
        ((500, b"Internal Server Error"), Undecided("the TOE reported an error (HTTP 500)")),
    ],
)
async def test_results(server, answer, result):
    async with bench(server, answer) as sitting:
        assert await verify(sitting) == result
    assert server.got[-1][:3] == ("POST", "/v", {"claim": ["u1"]})


@pytest.mark.parametrize(
    ("given", "sample_type", "kept"),
    [
        ("/9j/\n4A==", None, [Sample(b"\xff\xd8\xff\xe0", "image/jpeg")]),
        ("data:video/webm;codecs=vp8,opus;base64,AAAA", None, [Sample(bytes(3), "video/webm")]),
        ("AAAA", "video/mp4", [Sample(bytes(3), "video/mp4")]),
        ("AAAA", None, [Sample(bytes(3), "application/octet-stream")]),
        ("https://toe.example/1.png", None, []),
        ("no,AAAA", None, []),
        (None, None, []),
    ],
)
async def test_a_sample_never_costs_the_decision(server, given, sample_type, kept):
    keys = {"sample": "selfie", "sample_type": sample_type}
    async with bench(server, says(True, selfie=given), keys) as sitting:
        request, samples = sitting.request(0, 0), []
        request.keep = samples.append
        assert await sitting.attempt(request, None) == Decision(True)
    assert samples == kept


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (says(1), "does not list"),
        (says("false"), "does not list"),
        (says(None), "no field data.0.ok"),
        ((200, {"data": "text"}), "no field data.0.ok"),
        ((200, b"<html>"), "not JSON"),
        ((200, b"[" * 100_000), "not JSON"),
        ((200, b" " * (MAX_REPLY_BYTES + 1)), "larger than 8 MiB"),
        (says(True, 500), "HTTP 500"),
        *((says(False, status), f"HTTP {status}") for status in (400, 429, 501, 502, 503, 504)),
        (says(True, 307), "a redirect"),
        (None, "broke off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_anything_else_is_void_and_is_not_sent_again(server, answer, cause):
    async with bench(server, answer) as sitting:
        with pytest.raises(BenchFault, match=cause):
            await verify(sitting)
    assert [path for _, path, *_ in server.got] == ["/", "/v"]


async def test_silence_is_a_time_out_but_half_a_reply_is_void(server):
    async with bench(server, b"") as sitting:
        with pytest.raises(TimeUp):
            await verify(sitting, 0.3)
        server.answers["/v"] = b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{"
        with pytest.raises(BenchFault, match="under way"):
            await verify(sitting, 0.3)


async def test_our_transaction_id_must_come_back(server):
    keys = {"body": {"tx": "{transaction}"}, "transaction": "tx"}
    async with bench(server, lambda body: says(True, **body), keys) as sitting:
        first = (await verify(sitting)).transaction
        assert first == server.got[-1][2]["tx"]
        for answer, cause in (
            (says(True, tx=first), "another transaction"),
            (says(True), "no field"),
        ):
            server.answers["/v"] = answer
            with pytest.raises(BenchFault, match=cause):
                await verify(sitting)


async def test_the_toes_transaction_id_must_be_new(server):
    async with bench(server, says(True, tx=41), {"transaction": "tx"}) as sitting:
        assert (await verify(sitting)).transaction == "41"
        with pytest.raises(BenchFault, match="another transaction"):
            await verify(sitting)


POLLED = {"poll": {"path": "/p/{transaction}"}, "pending": "wait", "transaction": "tx"}


async def test_a_result_that_is_there_before_the_presentation_is_void(server):
    server.answers["/p/a%2Fb%3F"] = says(True, tx="a/b?")
    async with bench(server, (202, {"tx": "a/b?"}), POLLED) as sitting:
        with pytest.raises(BenchFault, match="before anybody has presented"):
            await verify(sitting)


async def test_an_accept_since_the_last_poll_stands(server):
    answers = [says("wait"), says("wait"), says(True, tx="t")]
    server.answers["/p/t"] = lambda _: answers.pop(0)
    async with bench(server, (202, {"tx": "t"}), POLLED, poll_s=3600) as sitting:
        assert await verify(sitting, 0.3) == Decision(True, transaction="t")


async def test_a_500_that_is_listed_is_read_and_is_otherwise_an_error(server):
    async with bench(server, says(True, 500), {"statuses": [500]}) as sitting:
        assert await verify(sitting) == Decision(True)
        server.answers["/v"] = 500, b"<html>"
        assert isinstance(await verify(sitting), Undecided)


async def test_a_polls_500_is_an_error_only_after_the_prompt_and_hides_no_accept(server):
    answers = [says("wait"), (500, b""), says(True, tx="t"), (500, b"")]
    server.answers["/p/t"] = server.answers["/p/u"] = lambda _: answers.pop(0)
    async with bench(server, (202, {"tx": "t"}), POLLED) as sitting:
        assert isinstance(await verify(sitting), Undecided)
        assert await sitting.adapter.has_accepted(False)
        server.answers["/v"] = 202, {"tx": "u"}
        with pytest.raises(BenchFault, match="HTTP 500"):
            await verify(sitting)


async def test_a_toe_that_searches_says_whom_it_found(server):
    async with bench(server, says(True, user="u2"), {"body": {}, "who": "user"}) as sitting:
        assert sitting.adapter.can(Identifies)
        assert await verify(sitting) == Decision(True, as_somebody_else=True)


async def test_a_reference_that_the_toe_chooses_stays_one_part_of_a_path(server):
    server.answers["/e"] = 201, {"id": "a/../b"}
    async with bench(server, enrol=BENCH["enrol"] | {"reference": "id"}) as sitting:
        await sitting.enrol(1)
        assert await sitting.remove(sitting.references[1])
        assert server.got[-1][:2] == ("DELETE", "/u/a%2F..%2Fb")
        server.answers["/e"] = 201, {"id": ".."}
        with pytest.raises(BenchFault, match="holds no id"):
            await sitting.enrol(1)


async def test_holds_shows_up_a_lost_reference_and_a_failed_removal(server):
    async with bench(server, holds={"path": "/h/{id}"}) as sitting:
        with pytest.raises(BenchFault, match="still holds"):
            await sitting.remove("u1")
        server.answers["/h/u1"] = 404, {}
        with pytest.raises(ReferenceLost):
            await verify(sitting)


async def test_secrets_come_from_the_environment_and_go_only_to_the_toe(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url)  # through which the path would be a whole URL
    keys = {"path": "/v?key={env:TOE_KEY}"}
    headers = {"Authorization": "Bearer {env:TOE_TOKEN}"}
    for name, value, complaint in [
        ("OTHER", "", "TOE_KEY is not set"),
        ("TOE_KEY", "s3cret&", "TOE_TOKEN is not set"),
        ("TOE_TOKEN", "s3cret\nHost: x", "not one line of ASCII"),
    ]:
        monkeypatch.setenv(name, value)
        with pytest.raises(Pause, match=complaint):
            await bench(server, None, keys, headers=headers).__aenter__()
    monkeypatch.setenv("TOE_TOKEN", "s3cret\n")
    async with bench(server, (401, {}), keys, headers=headers) as sitting:
        with pytest.raises(Pause, match="HTTP 401"):
            await verify(sitting)
    _, path, _, got = server.got[-1]
    assert (path, got["Authorization"]) == ("/v?key=s3cret%26", "Bearer s3cret")
    written = str([sitting.journalled, sitting.adapter.frozen()])
    assert "s3cret" not in written
    assert "127.0.0.1" not in written


async def test_a_certificate_must_be_trusted(server, tmp_path):
    key, today = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=toe"), datetime.timedelta(1)
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, today - day, today + day)
    pem = serialization.Encoding.PEM
    (file := tmp_path / "toe.pem").write_bytes(
        builder.add_extension(hosts, critical=False).sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    server.get_request = lambda: (context.wrap_socket(server.socket.accept()[0], True), "")
    url = server.url.replace("http", "https")
    with pytest.raises(BenchFault, match="certificate is not trusted"):
        await bench(server, url=url).__aenter__()
    async with bench(server, says(True), url=url, ca_file=str(file)) as sitting:
        assert (await verify(sitting)).accepted


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"url": "toe.example"}, "url: is no address"),
        ({"url": "https://ada:pw@toe.example"}, "holds a login"),
        ({"headers": {"Key": "a\nb"}}, "one line of ASCII"),
        ({"check": {"path": "health"}}, "must begin with /"),
        ({"remove": {"path": "/{user}"}}, "remove: {user} stands for nothing here; use {id}"),
        ({"verify": VERIFY | {"accept": "no"}}, '"no" is both accept and reject'),
        ({"verify": VERIFY | {"result": "@status"}}, "a status is a number"),
        ({"verify": VERIFY | {"pending": "wait"}}, "give both or neither"),
    ],
)
def test_refusals(tmp_path, keys, complaint):
    with pytest.raises(BadInput, match=complaint):
        wire({"adapter": "http", "url": "https://toe.example"} | BENCH | keys, tmp_path)


@pytest.mark.parametrize(("since", "accepted"), [(says(True), True), ((404, {}), False)])
async def test_a_transaction_that_was_left_pending_is_asked_about_once(server, since, accepted):
    server.answers["/poll"] = says("wait")
    async with bench(server, (202, {}), {"poll": {"path": "/poll"}, "pending": "wait"}) as sitting:
        with pytest.raises(TimeUp):
            await verify(sitting, 0.01)
        server.answers["/poll"] = since
        assert sitting.adapter.can(AcceptsUnasked)
        assert [await sitting.adapter.has_accepted(False) for _ in range(2)] == [accepted, False]


async def test_an_accept_before_the_prompt_is_told(server):
    server.answers["/poll"] = says(True)
    async with bench(server, (202, {}), {"poll": {"path": "/poll"}, "pending": "wait"}) as sitting:
        with pytest.raises(BenchFault, match="before anybody"):
            await verify(sitting)
        assert await sitting.adapter.has_accepted(False)
