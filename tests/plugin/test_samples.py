"""A sample keeps its media type, from the adapter through the vault and out again."""

import os
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from biorig.plugin import BenchFault, Sample
from biorig.plugin.spool import Spool
from tests.plugin.plugins import Films
from tests.support.lab import mated

SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'


@given(st.binary(), st.sampled_from(["image/png", "video/mp4", "text/html"]))
@example(Sample(b"x", "text/html").packed(), "image/png")
def test_it_comes_back_as_it_went_in(data, media_type):
    sample = Sample(data, media_type)
    assert Sample.unpacked(sample.packed()) == sample


@given(st.lists(st.binary(max_size=40)), st.integers(0, 99), st.integers(0, 99))
def test_a_spool_gives_any_part_back_and_its_file_shows_none(parts, start, size):
    with Spool() as spool:
        spool.writelines([*parts, SVG])
        spool.seek(start)
        assert spool.read(size) == b"".join([*parts, SVG])[start : start + size]
        assert b"script" not in os.pread(spool._file.fileno(), 1 << 20, 0)


def test_a_png_is_sealed_bare_as_earlier_releases_sealed_it():
    assert Sample(b"\x89PNG", "image/png").packed() == b"\x89PNG"


@pytest.mark.parametrize("media_type", ["", "png", "image/png\r\nX: y", "a/b\0c", None])
def test_a_media_type_is_checked(media_type):
    with pytest.raises(BenchFault, match="media type"):
        Sample(b"", media_type)


async def test_bare_bytes_are_refused_with_the_cure(lab, monkeypatch):
    monkeypatch.setattr(Films, "sample", b"\x89PNG")
    status = await lab.write(mated(), bench={"adapter": "films"}).run()
    assert (status.state, "give Sample(" in status.state_reason) == ("paused", True)


@pytest.mark.parametrize(("media_type", "suffix"), [("video/mp4", "mp4"), ("text/html", "bin")])
async def test_it_is_written_out_with_a_safe_suffix(lab, monkeypatch, media_type, suffix):
    monkeypatch.setattr(Films, "sample", Sample(SVG, media_type))
    await lab.write(mated(), bench={"adapter": "films"}, profile={"keep_samples": True}).run()
    seq = lab.attempts("trial")[0].seq
    done = lab.cli("pictures", "e", str(seq), "--out", "out")
    assert done.returncode == 0, done.stderr
    assert (lab.folder / f"out/sample-{seq}.{suffix}").read_bytes() == SVG


@pytest.mark.parametrize(
    ("name", "media_type"),
    [("a.PNG", "image/png"), ("a.jpeg", "image/jpeg"), ("a.pgm", "application/octet-stream")],
)
def test_a_files_media_type_is_that_of_its_suffix(name, media_type):
    assert Sample.of_file(Path(name), b"x") == Sample(b"x", media_type)
