"""Tables as people save them."""

from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
import xlsxwriter

from biorig.errors import BadInput
from biorig.files.formats.records import read_date
from biorig.files.scores.matrix import read_matrix
from biorig.files.tables import read_crew


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_bytes(text.encode())
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n007,a\n7,b\nZoë,c",
        "\ufeffID;Name\r\n007;a\r\n7;b\r\nZoë;c\r\n;\r\n",
        "name\tid\ra\t007\rb\t7\rc\tZoe\u0308",
        'Crew of the door lock, March\n\n"id", "name"\n "007", "a"\n\n7, b\nZoë, c',
        "sep=;\nid;name\n007;a,b\n7;c,d\nZoë;e,f",
        "```\nid,age\n---,---\n007,1\n7,2\nZoë,3\nTotal,6\n```",
        "id\n007\n# left the study\n7\nid\nZoë\n",
        ",,\n,id,name\n,007,a\n,7,b\n,Zoë,c,,",
    ],
)
def test_a_crew_however_it_is_saved(saved, text):
    assert [row.id for row in read_crew(saved(text))] == ["007", "7", "Zoë"]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "no header row"),
        ("name\nA", "a column named id"),
        ("id\n", "nobody is listed"),
        ("id\nA\n\nA ", "line 4: the id 'A' is also on line 2"),
        ("id,name\n,Ann", "line 2: the id must have"),
        ("id,ID\nA,B", "two columns are named 'id'"),
        ("id\nSmith, Ann", "line 2: more cells than the header"),
        ('id,name\nA,"Ann\nB,Bob', "line 2: .* quotation marks"),
        ("id,Evaluater?\nA,yes", "meant to be evaluator"),
        ("id,Person ID\nA,Ann", "meant to be person"),
        ("id,person\nL,Ann\nR,ann", "line 3: is 'ann' the person 'Ann'"),
        ("id\nS01\ns01", "also on line 2"),
        ("id,evaluator\nA;yes", "another separator"),
        ("id\nA;Ann Smith", "another separator"),
        ("ID,Study 42\nid,evaluator\nA,yes", "line 2: this looks like a second header"),
        ("id,consent,Consent withdrawn\nA,yes,2027-01-04", "has this person withdrawn"),
        ("id,consent\nA,perhaps", "write yes or a date"),
        ("id,Consent given?\nA,no", "meant to be consent"),
        ("id,evaluator\nA,perhaps", "write yes or no"),
    ],
)
def test_a_crew_that_is_wrong_or_ambiguous(saved, text, told):
    with pytest.raises(BadInput, match=told):
        read_crew(saved(text))


@pytest.mark.parametrize(
    "text", ["Scores\n\n;A;B\r\nA;80,5;3\r\nB;4;60\r\n", "probe\tA\tB\t\nA\t8.05e1\t3.0\nB\t4\t60"]
)
def test_a_matrix_however_it_is_saved(saved, text):
    clean = read_matrix(saved(",A,B\nA,80.5,3\nB,4,60"))
    assert list(clean.rows["A"]) == [80.5, 3]
    assert read_matrix(saved(text)).digest() == clean.digest()
    assert read_matrix(saved(",A,B\nA,80.5,3\nB,4,61")).digest() != clean.digest()


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (",A,B\nA,1", "line 2: 1 scores for 2 ids"),
        (",A,B\nA,,2", "'' is not a score"),
        (",A\nA,nan", "'nan' is not a score"),
        (",A,A\nA,1,2", "stands twice"),
        (",A\nA,1\nA,2", "a second row"),
        (";A\nA;1,234", "decimals or thousands"),
    ],
)
def test_a_matrix_that_is_wrong_or_ambiguous(saved, text, told):
    with pytest.raises(BadInput, match=told):
        read_matrix(saved(text))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_crew_in_any_usual_encoding(tmp_path, encoding):
    (tmp_path / "crew.csv").write_text("id\tname\r\nZoë\tJosé", encoding)
    (row,) = read_crew(tmp_path / "crew.csv")
    assert (row.id, row.details) == ("Zoë", {"name": "José"})


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "crew.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Bring ID")
        sheet = book.add_worksheet("Crew")
        sheet.write("B1", "Crew of the door lock")
        sheet.write_row("B3", ["ID", "Consent", "Age"])
        sheet.write("B4", 7, book.add_format({"num_format": "000"}))
        sheet.write("C4", date(2026, 1, 4), book.add_format({"num_format": "dd/mm/yy"}))
        sheet.write_row("B6", [7, True, 34.0])
        sheet.write_row("B7", ["07", False])
    assert [(r.id, r.consent, r.details) for r in read_crew(tmp_path / "crew.xlsx")] == [
        ("007", "given", {}),
        ("7", "given", {"age": "34"}),
        ("07", "missing", {}),
    ]


def test_a_workbook_that_is_ambiguous_broken_or_too_large(tmp_path):
    file = tmp_path / "crew.xlsx"
    with xlsxwriter.Workbook(file) as book:
        for name in ("Old", "New"):
            book.add_worksheet(name).write_column("A1", ["id", "S1"])
    with pytest.raises(BadInput, match="'Old' and 'New' each have"):
        read_crew(file)
    file.write_bytes(file.read_bytes()[:-99])
    with pytest.raises(BadInput, match="not a whole xlsx"):
        read_crew(file)
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("sheet", bytes(257 << 20))
    with pytest.raises(BadInput, match="above the limit of 256 MiB"):
        read_crew(file)


def test_consent_is_the_persons_and_the_most_guarded_row_decides(saved):
    text = "id,person,consent\nA1,A,yes\nA2,A,\nB1,B,Withdrawn\nB2,B,yes\nC,,\nD,,yes"
    consents = [row.consent for row in read_crew(saved(text))]
    assert consents == ["missing", "missing", "withdrawn", "withdrawn", "missing", "given"]


@pytest.mark.parametrize(
    ("today", "consents"),
    [
        ("2027-02-28", ["missing", "missing"]),
        ("2027-03-01", ["given", "missing"]),
        ("2027-04-03", ["given", "given"]),
    ],
)
def test_a_date_is_consent_from_its_day_on_however_it_is_read(saved, monkeypatch, today, consents):
    monkeypatch.setattr("biorig.files.formats.records.today", lambda: date.fromisoformat(today))
    crew = read_crew(saved("id,consent\nA,2027-03-01\nB,03/04/2027"))
    assert [row.consent for row in crew] == consents


@pytest.mark.parametrize(
    "text", ["2027-01-13", "13.1.2027", "13/01/2027", "1/13/27", "Jan 13, 2027"]
)
def test_a_day_however_it_is_spelt(text):
    assert read_date("made", text) == date(2027, 1, 13)


@pytest.mark.parametrize(
    ("text", "told"),
    [("01/02/2027", "either of two"), ("January 2027", "no date"), ("12", "no date")],
)
def test_a_day_that_is_in_doubt(text, told):
    with pytest.raises(ValueError, match=told):
        read_date("made", text)


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "crew.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["id", "person", "evaluator"])
        sheet.write_column("A2", ["left", "right", "B"])
        sheet.merge_range("B2:B3", "A")
        sheet.merge_range("C2:C3", "yes")
    rows = [(row.person, row.evaluator) for row in read_crew(tmp_path / "crew.xlsx")]
    assert rows == [("A", True), ("A", True), ("B", False)]


@pytest.mark.parametrize("cell", ["27-01-20", "270120", "20-01-27"])
def test_a_short_year_may_come_first_in_a_consent(saved, monkeypatch, cell):
    monkeypatch.setattr("biorig.files.formats.records.today", lambda: date(2027, 1, 2))
    (row,) = read_crew(saved(f"id,consent\nA,{cell}"))
    assert (row.consent, row.consent_from) == ("missing", date(2027, 1, 20))


@pytest.mark.parametrize("cell", ["0001-01-01", "1899-12-30", "1/1/1900", "1970-01-01"])
def test_what_programs_write_for_an_empty_date_is_no_consent(saved, cell):
    with pytest.raises(BadInput, match=r"line 2: consent is .* write the true day, or no"):
        read_crew(saved(f"id,consent\nA,{cell}"))
