"""Small files that once took minutes or gigabytes, and names that once gave a traceback."""

import io
import os
import struct
import zlib
from zipfile import ZIP_BZIP2, ZipFile

import pytest

from biorig.errors import BadInput
from biorig.files import corpus
from biorig.files.corpus import CorpusTable, list_corpus
from biorig.files.formats.toml import read_toml
from biorig.files.scores.comparisons import read_scores
from biorig.files.tables import read_crew
from biorig.lab.setup.check import check
from biorig.runner.technology.sources import of_corpus
from tests.robustness.fuzz import BOOKS, SHEET, parquet, saved, zipped
from tests.runner.technology.toy import Toy, ToyOptions
from tests.support.lab import mated

TEXTS, STYLES = "xl/sharedStrings.xml", "xl/styles.xml"
READERS = {"crew": read_crew, "scores": read_scores}


def book(kind, *changes):
    parts = dict(BOOKS[kind])
    for part, before, added in changes:
        parts[part] = parts[part].replace(before, added + before, 1)
    return zipped(parts)


def rows(xml):
    return SHEET, b"</sheetData>", xml


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ([rows(b'<row r="999999"><c r="CV999999"><v>1</v></c></row>')], "999,999 and column 100"),
        ([rows(b"<row>%s</row>" % (b"<c/>" * 900_000))], "too many cells"),
        ([(STYLES, b"</cellXfs>", b"<xf/>" * 600_000)], "too many cells or styles"),
        ([(SHEET, b"</mergeCells>", b"<mergeCell/>" * 600_000)], "too many cells"),
        (
            [
                (TEXTS, b"</t>", b"a" * 999_999),
                rows(b'<row r="9"><c r="A9" t="s"><v>0</v></c></row>' * 2_000),
            ],
            "unpacked, it is above the limit",
        ),
    ],
    ids=["far cell", "long row", "styles", "merged ranges", "shared text"],
)
def test_a_workbook_that_would_fill_the_memory(tmp_path, kind, changes, told):
    with pytest.raises(BadInput, match=told):
        READERS[kind](saved(tmp_path / "a.xlsx", book(kind, *changes)))


@pytest.mark.parametrize("kind", READERS)
def test_a_workbook_whose_size_cannot_be_trusted(tmp_path, kind):
    with ZipFile(understated := io.BytesIO(book(kind)), "a") as archive:
        archive.writestr("more", bytes(100))
        archive.getinfo("more").file_size, archive.getinfo("more").CRC = 1, zlib.crc32(b"\0")
    with ZipFile(unbounded := io.BytesIO(book(kind)), "a") as archive:
        archive.writestr("more", bytes(100), ZIP_BZIP2)
    for data in (understated, unbounded):
        with pytest.raises(BadInput, match="not a whole xlsx"):
            READERS[kind](saved(tmp_path / "a.xlsx", data.getvalue()))


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.ods", zipped({"content.xml": b""})),
        ("a.xlsb", zipped({"xl/workbook.bin": b""})),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
    ],
    ids=["ods", "xlsb", "xls"],
)
def test_another_kind_of_spreadsheet_is_named_as_such(tmp_path, kind, name, data):
    with pytest.raises(BadInput, match="this kind of spreadsheet is not read; save it as xlsx"):
        READERS[kind](saved(tmp_path / name, data))


def test_a_far_score_that_does_not_state_its_place(tmp_path):
    far = rows(b'<row r="9999">%s<c><v>1</v></c></row>' % (b"<c/>" * 9_999))
    with pytest.raises(BadInput, match="row 9,999 and column 10,000"):
        read_scores(saved(tmp_path / "a.xlsx", book("scores", far)))


def test_cells_that_are_only_formatted_may_lie_anywhere(tmp_path):
    far = rows(b'<row r="9999"><c r="XFD9999" s="0"/></row>')
    assert len(read_crew(saved(tmp_path / "a.xlsx", book("crew", far)))) == 2


def test_a_column_is_never_cut_off_in_silence(tmp_path):
    def crew(before):
        cell = b'<c t="inlineStr"><is><t>%s</t></is></c>'
        header = [b"id", *(b"c%d" % n for n in range(before - 1)), b"consent"]
        lines = header, [b"S1", *[b"1"] * (before - 1), b"withdrawn"]
        xml = b"".join(b"<row>%s</row>" % b"".join(cell % c for c in line) for line in lines)
        sheet = b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        sheet += b"<sheetData>%s</sheetData></worksheet>" % xml
        return read_crew(saved(tmp_path / "a.xlsx", zipped(BOOKS["crew"] | {SHEET: sheet})))

    assert crew(499)[0].consent == "withdrawn"
    with pytest.raises(BadInput, match="limit of 500 columns"):
        crew(500)


WIDE = b",".join(b"c%d" % n for n in range(10_000))


@pytest.mark.parametrize(
    ("read", "data", "told"),
    [
        (read_crew, b"id," + WIDE + b"\nS1", "limit of 500 columns"),
        (read_crew, b"\r" * 3_000_000, "limit of 2,097,152 lines"),
        (read_scores, b"score,mated," + WIDE + b"\n1,1" * 2_000, "most of its rows lack"),
        (read_scores, b"1," * 600_000, "line 1: over the limit of 1 MiB"),
        (read_scores, b"1" * 130_000 + b"x\n1 2", "not a known layout"),
        (read_toml, b"a." * 400_000 + b"a = 1", "limit of 32 levels"),
        (read_toml, b"x = {" + b'\'a\' . "\\"".' * 90_000 + b"a = 1}", "limit of 32 levels"),
        (read_toml, b"a = " + b"[" * 32 + b"]" * 32, "limit of 32 levels"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_text_past_a_limit(tmp_path, read, data, told):
    with pytest.raises(BadInput, match=told):
        read(saved(tmp_path / "a.csv", data))


@pytest.mark.parametrize("key", ["crew", "artefacts"])
@pytest.mark.parametrize("name", ["a\0", "a" * 300])
def test_a_name_that_no_file_can_have(lab, key, name):
    lab.write(mated())
    text = lab.file.read_text().replace('crew = "crew.csv"', "")
    keys = {"crew": "crew.csv", key: name.replace("\0", "\\u0000")}
    lab.file.write_text("".join(f'{k} = "{v}"\n' for k, v in keys.items()) + text)
    with pytest.raises(BadInput, match="check the path"):
        check(lab.file)


@pytest.fixture
def images(tmp_path):
    for name in ("corpus/a/1.png", "elsewhere/1.png"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    return tmp_path / "corpus"


def test_a_corpus_takes_in_linked_folders_and_no_pipes(images):
    (images / "b").symlink_to("../elsewhere")
    os.mkfifo(images / "a/2.png")
    found, _, aside = list_corpus(CorpusTable(images=images))
    assert ([each.name for each in found], aside) == (["a/1.png", "b/1.png"], ["a/2.png"])


@pytest.mark.parametrize(
    ("link", "target", "told"),
    [
        ("a/up", "..", "this is also"),
        ("b", "a", "this is also"),
        ("a/2.png", "1.png", "this is also"),
        ("b", "unmounted", "leads nowhere"),
        ("b", "b", "symbolic links"),
    ],
)
def test_a_corpus_with_a_link_that_would_add_or_lose_images(images, link, target, told):
    (images / link).symlink_to(target)
    with pytest.raises(BadInput, match=told):
        list_corpus(CorpusTable(images=images))


def test_a_corpus_of_too_many_images(images, monkeypatch):
    monkeypatch.setattr(corpus, "MAX_SAMPLES", 1)
    (images / "a/2.png").touch()
    with pytest.raises(BadInput, match="too many images"):
        list_corpus(CorpusTable(images=images))


@pytest.mark.parametrize("side", [9_000, 10_000, 30_000])
def test_an_image_of_too_many_pixels(images, side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIB4x", side, side, 8))
    saved(images / "a/1.png", b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    with pytest.raises(BadInput, match=r"1\.png is over the limit of 80,000,000 pixels"):
        of_corpus(CorpusTable(images=images), Toy(ToyOptions()))


def test_a_pair_with_one_item(lab):
    bench = {"adapter": "serial-lines", "port": "none", "numbers": [0]}
    with pytest.raises(BadInput, match="numbers number 2: is required"):
        check(lab.write(mated(), bench=bench).file)


def test_a_parquet_file_with_one_wrong_byte_is_read_or_refused(tmp_path):
    whole, refused = parquet(), 0
    for at in range(60, 90):  # in its first column, over which polars may panic
        try:
            read_scores(saved(tmp_path / "a", whole[:at] + b"\0" + whole[at + 1 :]))
        except BadInput:
            refused += 1
    assert refused
