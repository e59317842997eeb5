"""Tables as people save them."""

import pytest

from harness.errors import BadInput
from harness.files.crew import read_crew
from harness.files.matrix import read_matrix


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
