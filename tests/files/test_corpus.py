"""Reading a corpus: what is taken, what is refused, and what is said."""

import re
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from biorig.errors import BadInput
from biorig.files.corpus import CorpusTable
from biorig.files.corpus_folder import in_natural_order
from biorig.files.corpus_reading import read_corpus
from biorig.method.profile.quota import Quota
from biorig.pixels import add_plug_in
from biorig.plugin import Sample

FORMATS = {
    "PNG": "png",
    "JPEG": "JPG",
    "JPEG2000": "jp2",
    "WSQ": "wsq",
    "HEIF": "HEIC",
    "AVIF": "avif",
    "GIF": "gif",
    "BMP": "bmp",
    "TIFF": "tif",
    "PPM": "pgm",
    "WEBP": "webp",
}
RIDGES = (127 + 100 * np.sin(np.add.outer(np.arange(128) / 5, np.arange(160) / 3))).astype("u1")


def picture(form="PNG", image=None, **options):
    add_plug_in(form)
    (image or Image.fromarray(RIDGES)).save(file := BytesIO(), form, **options)
    return file.getvalue()


PNG = picture()


@pytest.fixture
def read(tmp_path):
    def read(files, for_pixels=False, **keys):
        for name, content in files.items():
            (file := tmp_path / "c" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        keys = keys if "manifest" in keys else {"images": "."} | keys
        table = CorpusTable.model_validate(keys, context={"folder": tmp_path / "c"})
        return read_corpus(table, lambda _: for_pixels)

    return read


def names(corpus):
    return [each.name for each in corpus.images]


def said(corpus, *quotas):
    return {oddity.value: found for oddity, found in corpus.oddities(quotas).items() if found}


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("for_pixels", [False, True])
@pytest.mark.parametrize("form", FORMATS)
def test_each_format_is_read_whole_and_refused_if_cut_short(read, form, for_pixels):
    data, suffix = picture(form), FORMATS[form]
    (content,) = read({f"a_0.{suffix}": data}, for_pixels).contents.values()
    assert content.form == form
    pixels = Sample(data, "application/octet-stream").pixels(colour=False)
    assert np.abs(pixels.astype(int) - RIDGES).mean() < 5
    sizes = [0, 1, 12, 40, len(data) // 2, len(data) * 9 // 10]
    with pytest.raises(BadInput, match=rf"6 files .*: b_0.{suffix} is empty, b_1.* and 1 more"):
        read({f"b_{size}.{suffix}": data[:size] for size in sizes}, for_pixels)


@pytest.mark.parametrize("form", ["PNG", "JPEG"])
def test_the_quick_checks_catch_a_cut_at_every_byte(read, form):
    data = picture(form, Image.fromarray(RIDGES[:12, :12]))
    cuts = {f"b_{size}.{form}": data[:size] for size in range(len(data))}
    with pytest.raises(BadInput, match=f": {len(data)} files cannot"):
        read({f"a_0.{form}": data} | cuts)


def test_a_wrong_byte_anywhere_in_a_png_is_caught(read):
    data = picture(image=Image.fromarray(RIDGES[:6, :6]))
    wrong = {
        f"b_{at}.png": data[:at] + bytes([data[at] ^ 64]) + data[at + 1 :]
        for at in range(len(data))
    }
    with pytest.raises(BadInput, match=f": {len(data)} files cannot"):
        read({"a_0.png": data + b"a camera's trailer"} | wrong)


@pytest.mark.parametrize(
    ("files", "for_pixels", "damaged"),
    [
        ({"a_1.png": "10", "a_2.png": "11"}, False, None),
        ({"a_1.png": "10"}, True, "a_1.png is no picture"),
        ({"a_1.png": "10", "a_2.png": ""}, False, "a_2.png is empty"),
        ({"a_1.png": "10", "a_2.png": PNG[:-20]}, False, "a_2.png is damaged"),
        ({"a_1.png": PNG, "a_2.png": "<html>"}, False, "a_2.png is no picture"),
        ({"a_1.png": PNG, "a_2.jpg": "<html>"}, False, "a_2.jpg is no picture"),
        ({"a_1.bin": PNG, "a_2.bin": "<html>"}, False, "a_2.bin is no picture"),
        ({"a_1.bin": "BM, by chance", "a_2.bin": "11"}, False, None),
        ({"a_1.tif": picture("TIFF", Image.new("F", (4, 4)))}, False, None),
        ({"a_1.tif": picture("TIFF", Image.new("F", (4, 4)))}, True, "floating-point"),
    ],
)
def test_what_counts_as_damage_depends_on_who_decodes(read, files, for_pixels, damaged):
    if not damaged:
        assert names(read(files, for_pixels)) == list(files)
        return
    with pytest.raises(BadInput, match=f": 1 file cannot.*{damaged}"):
        read(files, for_pixels)


def turned():
    (exif := Image.Exif())[0x0112] = 6
    return picture("JPEG", Image.fromarray(np.uint8([[0] * 16 + [200] * 16] * 16)), exif=exif)


@pytest.mark.parametrize(
    ("data", "shape", "corner"),
    [
        (picture(image=Image.fromarray(np.full((2, 3), 100 * 257, "u2"))), (2, 3), 100),
        (picture("JPEG2000", Image.fromarray(np.full((2, 3), 100 * 257, "u2"))), (2, 3), 100),
        (picture(image=Image.new("RGB", (3, 2), "red").convert("P")), (2, 3, 3), [0, 0, 255]),
        (picture(image=Image.new("RGBA", (3, 2))), (2, 3, 3), [255] * 3),
        (picture(image=Image.new("LA", (3, 2))), (2, 3), 255),
        (picture(image=Image.new("1", (3, 2), 1)), (2, 3), 255),
        (picture("JPEG", Image.new("CMYK", (3, 2), (255, 0, 0, 0))), (2, 3, 3), [255, 255, 0]),
        (turned(), (32, 16), 200),
    ],
    ids=["16 bits", "16 bits of JP2", "palette", "alpha", "grey alpha", "1 bit", "CMYK", "EXIF"],
)
def test_pixels_are_as_a_viewer_shows_them(data, shape, corner):
    pixels = Sample(data, "image/png").pixels()
    assert (pixels.shape, pixels.dtype, pixels[-1, 0].tolist()) == (shape, np.uint8, corner)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b_1.mp4", "film"),
        ("more.zip", "PK"),
        ("b_1", PNG),
        ("a_1.png.bak", PNG),
        ("notes.txt", PNG),
        ("a_2.txt", "named as the samples are"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_may_be_a_sample_is_not_left_out_unsaid(read, name, content):
    with pytest.raises(BadInput, match=f"would be left out: {name}"):
        read({"a_1.png": PNG, name: content})
    assert said(read({}, suffixes=["PNG"])) == {"passed_over": [name]}


def test_clutter_is_left_aside(read):
    clutter = [".DS_Store", "README", "Thumbs.db", "a/._1.png", "a/1.json", "notes.txt", "p.csv"]
    samples = {"a/1.png": PNG, "notice/license.jpg": picture("JPEG")}
    others = {"__MACOSX/a/._1.png": "x", "a/.2.png": PNG, "p.csv": "id\na\nnotice"}
    corpus = read(dict.fromkeys(clutter, "x") | samples | others, people="p.csv")
    assert (names(corpus), corpus.aside) == (list(samples), sorted([*clutter, "__MACOSX/"]))
    assert said(corpus) == {"passed_over": ["a/.2.png"]}


@pytest.mark.parametrize("suffix", [".npy", ".wav", ".txt", ".csv", ""])
def test_a_folder_may_be_of_another_kind_of_file(read, suffix):
    samples = {f"a_{n}{suffix}": str(n) for n in (2, 10)}
    others = {"README.txt": "x", "about.pdf": "x", "p.csv": "id\na"}
    assert names(read(samples | others, people="p.csv")) == list(samples)
    with pytest.raises(BadInput, match=r"no images|not pictures"):
        read({}, for_pixels=True)


def test_copies_and_rare_formats_are_said(read):
    files = {"a_1.png": PNG, "a_2.png": PNG, "b_1.png": PNG, "b_2.wsq": picture("WSQ")}
    copies = {"repeated": ["a_2.png = a_1.png"], "shared": ["b_1.png = a_1.png"]}
    assert said(read(files, for_pixels=True)) == copies
    assert said(read(files)) == copies | {"rare_format": ["b_2.wsq"]}


def test_what_does_not_fit_the_table_of_people_is_said(read):
    people = "id,sex,person,consent\n1,f,,yes\nb,m,B,yes\nc,m,B,yes\nd,f,,withdrawn"
    rows = ["file,subject,sex", "1,001,", "2,b,", "3,b,f", "4,c,male", "5,c,MALE", "6,d,"]
    files = {str(n): str(n) for n in range(1, 7)} | {"m.csv": "\n".join(rows), "p.csv": people}
    corpus = read(files, manifest="m.csv", people="p.csv")
    assert said(corpus, Quota(column="sex", groups=["f", "m"])) == {
        "absent": ["1"],
        "undescribed": ["001"],
        "other_person": ["b", "c"],
        "no_consent": ["d"],
        "two_groups": ["b", "c"],
    }
    assert corpus.people.details["b"] == {"sex": "m"}


def test_a_manifest_says_what_it_passes_over(read):
    rows = ["file,subject,modality,sample,age", r"i\a\1.png,a,face,x,30", "i/b/1.png,b,,,"]
    listed = {"i/a/1.png": "1", "i/b/1.png": "2", "m.csv": "\n".join([*rows, "# i/a/2.png,a"])}
    others = {"i/a/2.png": "3", "i/c/1.png": "4", "i/a/._1.png": "5", "logo.png": "6"}
    corpus = read(listed | others, manifest="m.csv")
    assert corpus.images[0][2:7] == ("a", "a", {"age": "30"}, "face", "x")
    assert said(corpus) == {"passed_over": ["i/a/2.png", "i/c/1.png"]}
    for more, refusal in [
        (["i/b/../a/1.png,c"], "is also on line 2"),
        (["x.png,c", "y/z.png,c", "i,c"], r"line 4: there is no file .*x\.png.* for 2 more"),
    ]:
        with pytest.raises(BadInput, match=refusal):
            read({"m.csv": "\n".join(rows + more)}, manifest="m.csv")


@settings(derandomize=True)
@given(st.sets(st.from_regex(r"[ab_.019!]{1,5}(/[ab_019]{1,4})?", fullmatch=True), max_size=12))
def test_numbers_in_names_are_in_order_of_length_and_then_of_value(found):
    def key(name):
        return [(len(part) * part.isdigit(), part) for part in re.split(r"(\d+)", name)]

    assert in_natural_order(list(found)) == sorted(found, key=key)


@pytest.mark.parametrize("stray", ["carol_1.mp4", "b/clip.mp4", "scan.raw"])
def test_the_evaluations_own_folder_may_be_the_corpus(read, stray):
    own = ["biorig-data/biorig.db", "e.toml", "face_model.onnx", "report/evidence.zip"]
    corpus = read({"a_1.png": PNG, "b/1.png": PNG} | dict.fromkeys(own, "text"))
    assert (names(corpus), corpus.aside) == (["a_1.png", "b/1.png"], own)
    with pytest.raises(BadInput, match=f"would be left out: {stray}. "):
        read({stray: PNG if stray == "scan.raw" else "video"})


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("gallery/a.png Probes/a.png", {"crowded": ["Probes", "gallery"]}),
        ("x/a_1.png x/b_1.png x/c_1.png y/a_2.png y/b_2.png y/c_2.png", {"crowded": ["x", "y"]}),
        ("a/a_1.png a/a_2.png a/a_3.png b/img_1.png b/img_2.png", {}),
        ("p1_1.png P1_2.png", {"spelt_alike": ["p1 = P1"]}),
    ],
)
def test_signs_of_wrong_subjects_are_said(read, files, expected):
    assert said(read({name: name for name in files.split()})) == expected
