"""The `mdtf` matcher against a server that follows the interface's OpenAPI document."""

import json
from base64 import b64decode, b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import product
from threading import Thread

import cv2
import numpy as np
import pytest

from biorig.plugin import BenchFault, Sample, Undecided
from biorig_adapters.matchers import mdtf
from tests.adapters.imaging.benches import camera, stored
from tests.support.lab import mated


class Service(BaseHTTPRequestHandler):
    """A template is an image's first bytes. The scores are the test's, or else a target's size."""

    def do_GET(self):
        assert self.path == "/vendor/v1/info"
        thresholds = {"1:500": "10", "1:1e3": "20", "1:1e4": "30.5", "1:1e5": "n/a"}
        about = {"AlgorithmName": "Acme", "AlgorithmVersion": self.server.version}
        self.answer(about | {"CompanyName": "Acme", "Thresholds": thresholds})

    def do_POST(self):
        assert self.headers["Content-Type"] == "application/json"
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/vendor/v1/create-template":
            return self.answer({"Template": b64encode(b64decode(body["ImageData"])[:4]).decode()})
        assert (self.path, body["ProbeTemplate"]) == (
            "/vendor/v1/compare-list",
            {"Template": b64encode(b"\x89PNG").decode()},
        )
        sizes = [len(b64decode(target["Template"])) for target in body["TargetTemplateList"]]
        scores = self.server.scores
        return self.answer([{"Score": scores.pop(0) if scores else size} for size in sizes])

    def answer(self, document):
        status, body = self.server.instead or (200, json.dumps(document).encode())
        self.send_response(status)
        self.send_header("Content-Length", str(len(body) + self.server.missing))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        server.version, server.scores, server.instead, server.missing = "1.0", [], None, 0
        server.url = f"http://lab:hunter2@127.0.0.1:{server.server_port}/vendor"
        Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


def opened(service, **options):
    matcher = mdtf.MdtfMatcher(mdtf.MdtfOptions(url=service.url, **options))
    return matcher, matcher.open()


async def test_a_match_is_strictly_above_and_a_new_version_pauses(lab, service):
    service.scores = [30.5, 30.51]
    lab.write(mated(min_trials=3), bench=camera(matcher={"kind": "mdtf", "url": service.url}))
    await lab.run_until(3)
    trials = [(a.outcome, a.score) for a in lab.attempts("trial")]
    assert trials[:2] == [("NON_MATCH", 30.5), ("MATCH", 30.51)]
    assert b"hunter2" not in stored(lab)
    assert b"127.0.0.1" not in stored(lab)
    service.version = "1.1"
    assert "matcher_version was '1.0' and is now '1.1'" in (await lab.run()).state_reason


def test_thresholds_long_lists_and_a_swap_in_mid_run(service, monkeypatch):
    with pytest.raises(BenchFault, match="no threshold for 1:1e5"):
        opened(service, operating_point="1:1e5")
    matcher, identity = opened(service, operating_point="1:500")
    assert identity.threshold == 10
    monkeypatch.setattr(mdtf, "MAX_LIST", 2)
    assert matcher.compare(b"\x89PNG", [b"x" * n for n in range(1, 6)]) == [1, 2, 3, 4, 5]
    matcher.check()
    service.version = "2"
    with pytest.raises(BenchFault, match="has changed"):
        matcher.check()


def test_it_gets_png_whatever_the_file_was(service):
    matcher, _ = opened(service)
    photo = cv2.imencode(".jpg", np.zeros((8, 8, 3), np.uint8))[1].tobytes()
    assert matcher.template(Sample(photo, "image/jpeg")).data == b"\x89PNG"
    with pytest.raises(BenchFault, match="cannot be decoded"):
        matcher.template(Sample(b"no picture", "image/jpeg"))


def test_only_the_services_own_refusal_is_an_error(service):
    matcher, _ = opened(service)
    sample = Sample(b"\x89PNG", "image/png")
    calls = lambda: matcher.template(sample), lambda: matcher.compare(b"\x89PNG", [b"a"])
    for call in calls:
        for service.instead in product(
            [400, 500], [b'"no face in iVBORw0"', b"no face in iVBORw0"]
        ):
            assert isinstance(refusal := call(), Undecided)
            assert "iVBOR" not in refusal.reason
        for service.instead in [
            (502, b"<h1>Proxy error</h1>"),
            (503, b'"busy"'),
            (302, b""),
            (200, b"[]"),
            (200, b'[{"Score": 1}, {"Score": 2}]'),
            (200, b'[{"Score": true}]'),
            (200, b'[{"Score": NaN}]'),
            (200, b'{"Template": "not base64!"}'),
            (200, b'{"x":' + b"[" * 100_000),
        ]:
            with pytest.raises(BenchFault, match="not as the MdTF interface"):
                call()
        service.instead, service.missing = None, 1
        with pytest.raises(BenchFault, match="did not answer"):
            call()
        service.missing = 0
