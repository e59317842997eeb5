"""`biorig serve` and `biorig token`, as real processes."""

import asyncio
import os
import runpy
import signal
import ssl
import subprocess
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from biorig.api.serve import listen
from biorig.errors import BadInput, CannotWork
from biorig.lab.reports.verify import verify_bundle
from biorig.lab.setup.templates import init
from biorig.server.benches.config import Config
from tests.api.served import MANUAL, SCRIPTED, Client, serving, write_config
from tests.end_to_end.test_docs import blocks
from tests.support.lab import ROOT, as_told, mated, open_lab

EXAMPLE = ROOT / "examples/rest"


def test_the_example_and_the_manual_go_from_upload_to_report(lab, monkeypatch, capsys):
    token = lab.cli("token", "create", "pipeline", "--role", "tester").stdout
    assert token.count("\n") == 1
    monkeypatch.setenv("BIORIG_TOKEN", token.strip())
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.chdir(lab.folder)
    main = runpy.run_path(str(EXAMPLE / "evaluate.py"))["main"]
    with serving(lab, "--config", EXAMPLE / "server.toml") as (_, url):
        for bench in ("simulated-lock", "own-rig"):
            main(url, bench)
            printed = capsys.readouterr().out
            assert "gelatin S02 trial 3.1: NON_MATCH" in printed
            assert "SIMULATED PASS (finished)" in printed
            (out,) = lab.folder.glob(f"{bench}-*")
            assert (out / "report.pdf").read_bytes().startswith(b"%PDF")
            audit = verify_bundle(out / "evidence.zip")
            assert (audit.sound, audit.verdict) == (True, "PASS")

        init(lab.folder)  # for its crew table
        commands, environment = blocks("docs/api.md", "sh")[0], os.environ | {"BIORIG_URL": url}
        printed = subprocess.check_output(["sh", "-ec", commands], env=environment, text=True)
        assert '"evaluation":"lock-1"' in printed


def test_the_configuration_in_the_manual(lab):
    (file := lab.folder / "server.toml").write_text(*blocks("docs/server.md", "toml"))
    assert [bench.attended for bench in Config(file).benches.values()] == [True] * 3 + [False]


async def test_a_kill_loses_nothing_that_was_acknowledged(lab):
    words = "match non_match error " * 1000
    config = write_config(lab, {"alone": SCRIPTED, "manned": MANUAL}, words)
    token = open_lab(lab.store).tokens.create("Tess", "tester")
    with serving(lab, "--config", config) as (process, url):
        async with Client(url, token) as tester:
            await tester.begin(mated(min_trials=2), id="manned", bench="manned")
            keyed = (await tester.key("", "y", "", "n", id_="manned"))["attempt"]
            await tester.begin(mated(min_trials=2000), bench="alone")
            assert (await tester.begin(id="queued", bench="alone"))["state"] == "queued"
            told = []
            with pytest.raises(httpx.TransportError):  # noqa: PT012
                async for kind, seq, data in tester.events():
                    told += [(kind, seq, data)] if seq else []
                    if seq >= 100:
                        process.kill()
    assert lab.status().state == "paused"

    with serving(lab, "--config", config) as (process, url):
        async with Client(url, token) as tester:
            assert (await tester.ended("queued"))["state"] == "finished"
            status = await tester.ended()
            assert status["tests"][0]["trials"] == {"match": 1000, "non_match": 1000, "error": 0}
            replayed = [each async for each in tester.events(follow=False) if each[1]]
            assert replayed[: len(told)] == told

            manned = await tester.read("/evaluations/manned")
            assert (manned["state"], (await tester.ended("manned"))["seq"]) == (
                "paused",
                manned["seq"],
            )
            assert (
                as_told(await tester.read(f"/evaluations/manned/attempts/{keyed['seq']}")) == keyed
            )
            await tester.do("/evaluations/manned/resume")
            assert (await tester.key("", "m", id_="manned"))["attempt"]["trial"] == 2
        process.send_signal(signal.SIGTERM)
        assert (process.wait(), "Traceback" in process.stderr.read()) == (0, False)
    assert all(open_lab(lab.store)[id_].verify().sound for id_ in ("e", "manned", "queued"))


def certificate(folder):
    key, now = Ed25519PrivateKey.generate(), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=biorig test")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    signed, pem = builder.add_extension(names, False).sign(key, None), serialization.Encoding.PEM
    (folder / "cert.pem").write_bytes(signed.public_bytes(pem))
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "key.pem").write_bytes(private)
    return "--tls-cert", "cert.pem", "--tls-key", "key.pem"


async def test_the_demo_over_tls_signs_in_by_its_link_and_pauses_when_stopped(lab):
    with serving(lab, "--demo", *certificate(lab.folder)) as (process, url):
        link = process.stdout.readline().split()[-1]
        trusted = ssl.create_default_context(cafile=lab.folder / "cert.pem")
        async with Client(url, verify=trusted) as browser:
            cookie = (await browser.get(link)).headers["set-cookie"]
            assert cookie.startswith("__Host-")
            assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(cookie.split("; "))
            ids = {e["bench"]: e["id"] for e in await browser.read("/evaluations")}
            await browser.key("", id_=ids["desk"])
            assert (await browser.read(f"/evaluations/{ids['weak-lock']}"))["simulated"]

            async for kind, _, _ in browser.events(ids["desk"]):  # which must not hold up the end
                if kind == "status":
                    os.kill(process.pid, signal.SIGINT)
        assert await asyncio.to_thread(process.wait) == 0
        assert "Traceback" not in process.stderr.read()
    stopped = [each for each in lab.events() if each["event"] == "paused"]
    assert {each["reason"] for each in stopped} == {"the server was stopped"}


def test_where_it_will_not_listen(tmp_path):
    with pytest.raises(BadInput, match="in the clear; give tls_cert"):
        listen("0.0.0.0", 0, None, None, False)
    with pytest.raises(BadInput, match="give both"):
        listen("127.0.0.1", 0, tmp_path / "cert.pem", None, False)
    with pytest.raises(BadInput, match="as PEM files"):
        listen("127.0.0.1", 0, tmp_path / "cert.pem", tmp_path / "key.pem", False)
    with listen("127.0.0.1", 0, None, None, False).socket as taken:
        port = taken.getsockname()[1]
        with pytest.raises(CannotWork, match="choose another port"):
            listen("127.0.0.1", port, None, None, False)
