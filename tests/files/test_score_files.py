"""A score file as people save it reads as the clean one, or is refused with its place."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from biorig.errors import BadInput
from biorig.files.scores import formats
from biorig.files.scores.comparisons import read_classes, read_scores

ROWS = [("Zoë", "Zoë", 0.75), ("Zoë", "7", -0.25), ("7", "Zoë", 1.5), ("7", "7", None)]
CLEAN = "reference,probe,score\nZoë,Zoë,0.75\nZoë,7,-0.25\n7,Zoë,1.5\n7,7,\n"
BARE = "Zoë Zoë a 0.75\nZoë 7 b -0.25\n7 Zoë a 1.5\n7 7 b nan\n"
MATRIX = ",Zoë,7\nZoë,0.75,1.5\n7,-0.25,\n"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(text, name="s.csv"):
    Path(name).write_bytes(text.encode())
    return Path(name)


def rows_of(path, **options):
    found = read_scores(path, **options).comparisons
    names = found.reference.names
    assert list(found.mated) == list(found.reference.codes == found.probe.codes)
    return [
        (names[a], names[b], None if np.isnan(score) else score)
        for a, b, score in zip(found.reference.codes, found.probe.codes, found.score, strict=True)
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "  "),
        CLEAN.replace("\n", ",\n") + ",,,\n  \n",
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("Zoë,Zoë", '"Zoë", "Zoe\u0308"').replace("-0.25", "\u22122.5E-1"),
        CLEAN.replace("7,7,", "7,7,#N/A"),
        CLEAN.replace("reference,probe,score", "Reference ID,Probe-ID,Score (raw)"),
        "Face score report\nScore,cosine\n\n" + CLEAN,
        ",reference,probe,score,note\n0,Zoë,Zoë,0.75,\n1,Zoë,7,-0.25,x\n2,7,Zoë,1.5\n3,7,7,NaN,\n",
        BARE,
        "# run 2\nMy scores\n" + BARE.replace(" ", " \t ") + "# the end\n",
        BARE.replace(" ", ","),
        BARE.replace(".", ","),
        MATRIX,
        "Run 2\n\nprobe" + MATRIX.replace(",", ";").replace(".", ","),
    ],
)
def test_text(text):
    assert rows_of(written(text)) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("reference,probe,score\n", "no row of scores"),
        ("a,b,c\nx,y,z\n", "line 1: not a known layout"),
        ("0.5\n0.7\n", "as mated and non_mated"),
        ("0.9,0.1,0.2\n0.1,0.1,0.3\n", "line 1: not a known layout"),
        ("probe,score\na,1\n", "nothing tells mated rows"),
        ("q1 t1 0.5\nq1 t2 0.1\n", "give true_pairs"),
        ("mated,score,distance\n1,2,3\n", "columns score=NAME"),
        ("mated,score\n1,2\n2,3\n", "line 3: '2' does not say"),
        ("mated;score\n1;1,234\n0;7\n", "line 2: .* may mark thousands"),
        ("mated;score\n1;0,5\n0;1.234\n", "line 2: .* may mark thousands"),
        ("\n\n" + CLEAN.replace("1.5", "1,5"), "line 6: more cells"),
        (CLEAN.replace("1.5", "about 1.5"), "line 4: 'about 1.5' is not a score"),
        (CLEAN.replace("1.5", "1.5-"), "line 4: '1.5-' is not a score"),
        (CLEAN.replace("7,Zoë", '"7,Zoë'), "line 4: a quotation mark"),
        (CLEAN.replace("7,Zoë", ",Zoë"), "line 4: '' is no reference id"),
        (CLEAN.replace("7,7", "7,007"), "'007' and '7' may be one person"),
        (CLEAN.replace("Zoë,Zoë", "Zoë,ZOË"), "may be one person"),
        (MATRIX + "Total,0.5,1.5\n", "line 4: 'Total' is no probe id"),
        (CLEAN.replace("7,Zoë", "7,zoë."), "may be one person"),
        (MATRIX + "Made on Monday\n", "line 4: a row without scores"),
        (MATRIX.replace("0.75", "high"), "line 2: 'high' is not a score"),
        ("first,second,finger,value\n1,1,2,0.5\n1,2,2,0.1\n", "line 1: not a known layout"),
        (MATRIX + "7,1,2\n", "line 4: this id has a second row"),
        (BARE + "7 7 b c 3\n", "line 5: more cells"),
        (BARE + "7 7 0.5\n", "line 5: a cell is missing"),
        ("1 0.5\n0 0.1\n-1 0.2\n", "line 3: .* one of them may mean unknown"),
    ],
)
def test_what_is_doubtful_is_refused(text, message):
    with pytest.raises(BadInput, match=f"^s.csv: .*({message})"):
        read_scores(written(text))


@pytest.mark.parametrize(
    "text",
    [
        "0.5\nnan\n2\n",
        'score\n0,5\n""\n2\n\n',
        "Genuine scores\n0.5\n#N/A\n2",
        "a b 0.5\nc d NaN\ne f 2\n",
        "a,0.5\nb,\nc,2\n",
        "note;distance\nx;0,5\ny;\nz;2\n",
    ],
)
def test_a_file_of_one_class(text):
    found = read_classes(written(text), written("0.25\n", "n.txt")).comparisons
    np.testing.assert_equal(found.score, [0.5, np.nan, 2, 0.25])
    assert list(found.mated) == [True, True, True, False]


def test_a_file_of_one_class_leaves_nothing_to_a_guess():
    other = written("0.25\n", "n.txt")
    with pytest.raises(BadInput, match=r"line 1: .* could mark decimals or columns"):
        read_classes(written("0,5\n0,75\n"), other)
    with pytest.raises(BadInput, match="is no comparison"):
        read_classes(written("a 1\nb 2\nTotal 3\n"), other)
    with pytest.raises(BadInput, match="line 2: not a known layout"):
        read_classes(written('Export\n""\n1\n'), other)
    assert "empty lines passed over: 1" in read_classes(written("1\n\n2\n\n"), other).notes[0]


def test_parquet_in_batches_with_the_users_own_names(monkeypatch):
    monkeypatch.setattr(formats, "BATCH", 3)
    frame = pl.DataFrame(
        ROWS, {"a": pl.Categorical, "b": pl.String, "cos": pl.Float32}, orient="row"
    )
    frame.write_parquet(path := Path("s[1].data"))
    assert rows_of(path, columns={"reference": "a", "probe": "b", "score": "cos"}) == ROWS
    with pytest.raises(BadInput, match="columns score=NAME with one of: a, b, cos"):
        read_scores(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(BadInput, match="damaged"):
        read_scores(path)


def test_parquet_with_ids_of_other_types():
    frame = pl.DataFrame({"reference": [1, 2], "probe": [1.0, 1.0], "score": [9, 1]})
    frame.write_parquet(path := Path("s.parquet"))
    assert rows_of(path) == [("1", "1", 9), ("2", "1", 1)]
    frame.with_columns(probe=pl.lit(b"\xff")).write_parquet(path)
    with pytest.raises(BadInput, match="numbers and text"):
        read_scores(path)


def test_a_workbook():
    def book(*sheets):
        with xlsxwriter.Workbook("s.xlsx", {"strings_to_numbers": True}) as workbook:
            workbook.add_worksheet("Notes").write(0, 0, "Made on Monday")
            for name in sheets:
                sheet = workbook.add_worksheet(name)
                for number, row in enumerate([["Run 2"], ["Reference", "Probe", "Score"], *ROWS]):
                    sheet.write_row(number + 2, 1, row)
        return Path("s.xlsx")

    assert rows_of(book("Face")) == ROWS
    with pytest.raises(BadInput, match="the sheets Face, Finger"):
        read_scores(book("Face", "Finger"))


def test_an_error_cell_is_no_score_and_no_id():
    def book(column):
        with xlsxwriter.Workbook("s.xlsx") as workbook:
            sheet = workbook.add_worksheet()
            for number, row in enumerate([["reference", "probe", "score"], *ROWS]):
                sheet.write_row(number, 0, row)
            sheet.write("A2", "Zoë\r")
            sheet.write_formula(4, column, "=NA()", None, "#N/A")
        return Path("s.xlsx")

    assert rows_of(book(2)) == ROWS
    with pytest.raises(BadInput, match="row 5: '' is no probe id"):
        read_scores(book(1))


def test_two_fingers_of_one_person_are_not_a_non_mated_pair():
    text = (
        "reference,probe,reference_person,probe_person,score\nA1,A1,A,A,9\nA1,A2,A,A,8\nA1,B1,A,B,1"
    )
    found = read_scores(written(text)).comparisons
    assert (list(found.score), found.left_out, found.probe.names) == ([9, 1], 1, ["A", "B"])


def test_ids_of_samples_are_not_taken_for_people():
    file = read_scores(written("ref,probe,label,score\na1,a2,genuine,9\na1,b1,Impostor,1"))
    assert (list(file.comparisons.mated), file.comparisons.reference) == ([True, False], None)
    assert "not taken as people" in file.notes[0]


def test_unicode_is_read_and_a_code_page_is_refused():
    for encoding in ("utf-16", "utf-32"):
        Path("s.csv").write_text(CLEAN, encoding)
        assert rows_of(Path("s.csv")) == ROWS
    Path("s.csv").write_text(CLEAN, "cp1252")
    with pytest.raises(BadInput, match="line 2: not UTF-8"):
        read_scores(Path("s.csv"))


def test_limits(monkeypatch):
    monkeypatch.setattr(formats, "MAX_TEXT_BYTES", 10)
    monkeypatch.setattr(formats, "MAX_PARQUET_ROWS", 1)
    pl.DataFrame({"score": [1, 2]}).write_parquet("s.parquet")
    for path in (written(CLEAN), Path("s.parquet")):
        with pytest.raises(BadInput, match="over the limit"):
            read_scores(path)
