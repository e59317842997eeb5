"""Samples that are no pictures are served so that no browser runs them, and are not printed."""

import pytest

from biorig.plugin import Sample
from tests.plugin.plugins import Films
from tests.plugin.test_samples import SVG
from tests.support.lab import mated

E = "/evaluations/e"


@pytest.mark.parametrize(
    ("media_type", "served_as"),
    [
        ("video/webm", "video/webm"),
        ("image/svg+xml", "application/octet-stream"),
        ("image/png", "image/png"),
    ],
)
async def test_what_is_no_picture(serve, lab, install, monkeypatch, media_type, served_as):
    install("films", adapters={"films": "tests.plugin.plugins:Films"})
    monkeypatch.setattr(Films, "sample", Sample(SVG, media_type))
    (lab.folder / "lab.toml").write_text('name = "The Lab"')
    served = await serve({"b": {"adapter": "films"}}, lab_file="lab.toml")
    evaluator = served.evaluator
    await served.tester.begin(mated(), bench="b", profile={"keep_samples": True})
    await evaluator.ended()
    seq = (await evaluator.attempts(role="trial"))[0]["seq"]

    got = await evaluator.get(f"{E}/attempts/{seq}/pictures/sample")
    assert (got.content, got.headers["content-type"]) == (SVG, served_as)
    assert got.headers["x-content-type-options"] == "nosniff"
    refused = await evaluator.post(f"{E}/issues", json={"reason": "checked", "pictures": [seq]})
    assert (refused.is_client_error, "a report cannot print it" in refused.text) == (True, True)
