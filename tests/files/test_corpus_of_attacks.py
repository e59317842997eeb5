"""A manifest of bona fide files and attacks, and the videos among them."""

import cv2
import numpy as np
import pytest

from biorig.errors import BadInput
from biorig.files import corpus_contents
from biorig.files.corpus import CorpusTable
from biorig.files.corpus_reading import read_corpus
from biorig.method.verdict.oddities import Oddity


@pytest.fixture
def read(tmp_path):
    """Gives a reader of a manifest's text. The files a to d are there."""
    for name in "abcd":
        (tmp_path / name).write_text(name)

    def of(text):
        (manifest := tmp_path / "m.csv").write_text(text.replace(" / ", "\n"), "utf-8")
        return read_corpus(CorpusTable.model_construct(manifest=manifest), lambda _: False, True)

    return of


@pytest.mark.parametrize(
    "text",
    [
        "file,subject,species / a,s, / b,s,Print A4 / c,,print_a4",
        "File Name;Subject ID;Attack Type / a;s;Bona-Fide / b;s;Print A4 / c;-;PRINT  A4",
        "path,subject,PAI,label / a,s,n/a,genuine / b,s,Print A4,spoof / c,,Print A4,",
        "file,subject,label / a,s,real / b,s,Print A4 / c,,Print A4",
        "file,subject,species,label / a,s,live,1 / b,s,Print A4,0 / c,,Print A4,0",
        "file,subject,species,label / a,s,,0 / b,s,Print A4,1 / c,,Print A4,1",
        "video,source,species,is_attack,pai / a,s,,no, / b,s,Print A4,yes,p1 / c,,Print A4,1,p2",
    ],
)
def test_a_manifest_is_read_as_people_write_it(read, text):
    found = [(each.subject, each.species, each.details) for each in read(text).images]
    assert found == [("s", "", {}), ("s", "Print A4", {}), ("", "Print A4", {})]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("file,subject / a,s", "a column named species"),
        ("file,subject,species / a,,", "line 2: the subject"),
        ("file,subject,species,label / a,s,,attack", "contradicts"),
        ("file,subject,species,label / a,s,print,live", "contradicts"),
        ("file,subject,species,label / a,s,,1 / b,s,print,1", "line 3: label"),
        ("file,subject,species,is_live / a,s,print,1", "contradicts"),
        ("file,subject,label / a,s,1", "could mean"),
        ("file,subject,species / a,s,0", "could mean"),
        ("file,subject,species,instrument / a,s,,mask 1", "and no species"),
        ("file,subject,species / a,s, / ./a,s,print", "also on line 2"),
    ],
)
def test_labels_in_doubt_are_refused(read, text, words):
    with pytest.raises(BadInput, match=words):
        read(text)


def test_copies_are_named(read, tmp_path):
    (tmp_path / "b").write_text("a")
    for species, oddity in ("x", Oddity.COPIED), ("", Oddity.TWO_LABELS):
        found = read(f"file,subject,species / a,s,{species} / b,t,x").oddities([])
        assert found[oddity] == ["b = a"]


@pytest.mark.parametrize(
    ("suffix", "codec", "form"),
    [
        ("mp4", "mp4v", "MP4"),
        ("mov", "mp4v", "MOV"),
        ("avi", "MJPG", "AVI"),
        ("mkv", "MJPG", "MKV"),
        ("webm", "VP80", "WebM"),
    ],
)
def test_a_video_is_refused_unless_it_is_whole(read, tmp_path, monkeypatch, suffix, codec, form):
    monkeypatch.setattr(corpus_contents, "MAX_BYTES", 100)  # which is not a video's limit
    whole, text = tmp_path / f"a.{suffix}", f"file,subject,species / a.{suffix},s,"
    writer = cv2.VideoWriter(str(whole), cv2.VideoWriter.fourcc(*codec), 10, (64, 48))
    for frame in np.random.default_rng(0).integers(256, size=(5, 48, 64, 3), dtype=np.uint8):
        writer.write(frame)
    writer.release()
    assert [each.form for each in read(text).contents.values()] == [form]
    data = whole.read_bytes()
    for damaged in (
        data[:-1],
        data[: len(data) // 2],
        data[:40],
        data[:16] + bytes(len(data)),
        b"?",
    ):
        (tmp_path / f"b.{suffix}").write_bytes(damaged)
        with pytest.raises(
            BadInput, match=f"1 file cannot be used.*b.{suffix} is (damaged|no video)"
        ):
            read(f"{text} / b.{suffix},s,print")
    monkeypatch.setattr(corpus_contents, "MAX_VIDEO_BYTES", 100)
    with pytest.raises(BadInput, match="larger than the limit"):
        read(text)


def test_a_browser_s_recording_has_no_lengths(read, tmp_path):
    header, unknown = b"\x1a\x45\xdf\xa3\x87\x42\x82\x84webm", b"\x01" + 7 * b"\xff"
    tracks, cluster = b"\x16\x54\xae\x6b\x81.", b"\x1f\x43\xb6\x75" + unknown + b"\xa3\x83..."
    data = header + b"\x18\x53\x80\x67" + unknown + tracks + 2 * cluster
    (tmp_path / "a.webm").write_bytes(data)
    assert read("file,subject,species / a.webm,s,").images
    (tmp_path / "a.webm").write_bytes(data[:-1])
    with pytest.raises(BadInput, match="damaged"):
        read("file,subject,species / a.webm,s,")
