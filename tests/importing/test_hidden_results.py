"""No row, id or mapping keeps a result out of the counts unseen."""

import pytest
from xlsxwriter import Workbook

from tests.importing.sheets import imported, refusal, written
from tests.support.lab import EVALUATOR, attack, mated, open_lab

FTE = mated(criteria=[{"metric": "fte", "at_most": 0.1}])
STRICT = mated(min_trials=2, max_test_non_matches=1)
CASTS = attack(min_trials=2)
JOINED = {"columns": {"outcome": ["result", "x"]}, "words": {"outcome": {"fail x": "MATCH"}}}


def sheet(header, rows):
    return "\n".join([header, *rows.split()])


def kinds(status):
    return [point.kind for point in status.open_points]


@pytest.mark.parametrize("tries", ["D,enrol,fail,yes", "D,enrol,void,", "D,enrol,ok,yes"])
@pytest.mark.parametrize(
    ("test", "kind"),
    [
        (FTE, "doubtful_trials"),
        (mated(), "failure_to_enrol"),
        (attack(controls=0), "failure_to_enrol"),
    ],
)
async def test_who_tried_to_enrol_and_never_did_raises_a_point(lab, tries, test, kind):
    answer = "reject" if test["id"] == "attack" else "accept"
    table = sheet("subject,role,result,withdrawn", f"{tries} A,enrol,ok, A,,{answer},")
    status = await imported(written(lab, test), table)
    assert (status.verdict, kinds(status)) == ("INCONCLUSIVE", [kind])
    assert (await lab.do("rule", point=status.open_points[0].id, upheld=True)).verdict == "FAIL"


@pytest.mark.parametrize(
    ("first", "second"),
    [("7", "007"), ("7", "7.0"), ("S01", "S1"), ("S01", "s 01"), ("S-1", "S_001")],
)
async def test_one_id_in_two_spellings_is_not_two_people(lab, first, second):
    table = f"subject,result\n{first},accept\n{second},accept"
    said = await refusal(written(lab, mated(min_subjects=2)), table)
    assert f"row 3: {second!r} and {first!r} may be the same SUBJECT" in said


async def test_a_crew_table_tells_such_ids_apart(lab):
    lab.write(mated(min_subjects=2), crew="id\n7\n007")
    assert (await imported(lab, "subject,result\n7,accept\n007,accept")).verdict == "PASS"


@pytest.mark.parametrize("cell", ['""""', "-", "#N/A", "#REF!", "#NV", "n/a", "〃"])
async def test_a_ditto_mark_or_an_error_cell_is_nobody(lab, cell):
    written(lab, mated(min_subjects=2))
    assert "names no SUBJECT" in await refusal(lab, f"subject,result\nA,accept\n{cell},accept")
    table = f"subject,person,result\nA,A,accept\nB,{cell},accept"
    assert "names no person" in await refusal(lab, table)


async def test_ids_that_differ_are_different_people(lab):
    ids = "1-11", "11-1", "111", "10", "100", "1", "1.5", "राम", "रम", "#2"
    table = sheet("subject,result", " ".join(f"{id_},accept" for id_ in ids))
    status = await imported(written(lab, mated(min_subjects=len(ids))), table)
    assert (status.verdict, status.tests[0].people) == ("PASS", len(ids))


@pytest.mark.parametrize("rival", ["Decision", "Match"])
async def test_a_rival_for_the_outcome_is_not_dropped(lab, rival):
    said = await refusal(written(lab, mated()), f"subject,Outcome,{rival}\nA,OK,reject")
    assert f"'Outcome' and {rival!r} could each give outcome" in said


async def test_a_simulated_bench_marks_a_table_that_has_lost_its_mark(lab):
    status = await imported(lab.write(mated()), "subject,result\nS1,accept")
    assert status.simulated
    assert "since the evaluation's bench is" in " ".join(status.source.assumptions)


async def test_an_erasure_leaves_the_imported_table_to_the_lab(lab):
    await imported(written(lab, attack(controls=0)), "subject,result,artefact\nA,reject,cast")
    left = (await lab.with_file.erase("A", EVALUATOR)).beyond_reach
    assert left[:2] == [
        "their rows in the table that was imported, which only the lab has",
        "1 ARTEFACT(s) made from them",
    ]


async def test_a_surplus_trial_is_refused_for_what_it_is(lab):
    said = await refusal(written(lab, mated()), sheet("subject,result", "A,ok B,reject C,ok"))
    beyond = "it is a TRIAL beyond MIN_SUBJECTS = 1 with MIN_TRIALS = 1, and"
    assert f"row 3: {beyond} goes against the TOE; keep every row" in said
    assert f"row 4: {beyond} would water the rates down; keep every row" in said


async def test_a_duplicate_without_attempt_numbers_names_the_first_row(lab):
    table = sheet("subject,trial,result", "A,1,accept A,2,accept A,1,accept")
    assert "row 4: it is an ATTEMPT after its TRIAL was decided, in row 2" in await refusal(
        written(lab, STRICT), table
    )


@pytest.mark.parametrize(
    ("test", "rows", "said"),
    [
        (STRICT, "practice:reject :accept :accept", None),
        (STRICT, ":accept practice:reject :accept", "practice after its SUBJECT's TRIALs"),
        (STRICT, ":accept:03-01 practice:reject:03-01 :accept:03-02", "no new sitting (row 3)"),
        (STRICT, ":accept:03-01 practice:reject:03-02 :accept:03-02", None),
        (STRICT, ":ok:03-01T23:30Z practice:fail:03-02T00:30Z :ok:03-02T00:31Z", "no new sitting"),
        (STRICT, ":ok:03-01T09:00Z practice:fail:03-01T14:00Z :ok:03-01T14:01Z", None),
        (STRICT, "enrol:fail enrol:ok :accept :accept", None),
        (STRICT, "enrol:ok :accept enrol:fail :accept", "who had enrolled (row 4)"),
        (CASTS, "control:accept :reject practice:accept :reject control:accept", "(row 4)"),
        (CASTS, "enrol:ok control:accept :reject enrol:ok :reject control:accept", "(row 5)"),
        (CASTS, "control:accept :reject control:accept :reject control:accept", "more controls"),
        (CASTS, "control:accept :reject :reject control:accept control:accept", "more controls"),
        (CASTS, "control:reject control:accept :reject :reject control:accept", None),
    ],
)
async def test_a_row_that_no_run_would_have_made_there_opens_a_point(lab, test, rows, said):
    lines = ("A," + row.replace(":", ",", 2).replace("03-", "2026-03-") for row in rows.split())
    status = await imported(written(lab, test), "\n".join(["subject,role,result,time", *lines]))
    assert kinds(status) == (["questioned_rows"] if said else [])
    assert said in status.open_points[0].question if said else status.verdict == "PASS"


async def test_practice_is_counted_in_view_and_its_point_outlives_an_export(lab):
    rows = "A,practice,fta A,practice,ok A,,ok A,practice,reject A,,ok"
    status = await imported(written(lab, STRICT), sheet("subject,role,result,Room", rows))
    assert (status.practice_rows, status.practice_rejected) == (3, 2)
    await lab.do("rule", point="questioned_rows:mated", upheld=True)
    page = lab.evaluation.report(lab.folder / "report").read_text()
    assert "3 rows of practice, of which the TOE rejected 2" in page
    assert "Room" in page

    lab.evaluation.export_attempts(table := lab.folder / "again.csv", "csv")
    again = await open_lab(lab.folder / "again").import_table(lab.file, table)
    assert (again.tests[0].verdict, kinds(again)) == ("INCONCLUSIVE", [])


async def test_an_exports_practice_in_a_second_sitting_opens_no_point(lab):
    await lab.write(STRICT, words="match " * 4).run_until(3, practice=1)
    await lab.run(practice=1)
    assert [a.role for a in lab.attempts()][-3:] == ["trial", "practice", "trial"]
    lab.evaluation.export_attempts(table := lab.folder / "all.csv", "csv")
    assert (await open_lab(lab.folder / "again").import_table(lab.file, table)).verdict == "PASS"


@pytest.mark.parametrize(
    ("header", "cells", "layout", "said"),
    [
        ("result", "reject", {"words": {"outcome": {"reject": "MATCH"}}}, "means NON_MATCH"),
        ("result", "fail", {"words": {"outcome": {"fail": "MATCH"}}}, "means NON_MATCH"),
        ("accepted", "no", {"words": {"outcome": {"no": "MATCH"}}}, "means NON_MATCH"),
        ("result,false_match", "ok,yes", {"words": {"false_match": {"yes": "no"}}}, "means yes"),
        ("result", "reject", {"ignore": "result", "constants": {"outcome": "MATCH"}}, "constant"),
        ("result", "void", {"constants": {"asked": "no"}}, "asked cannot be a constant"),
    ],
)
async def test_a_mapping_cannot_turn_a_result_round(lab, header, cells, layout, said):
    assert said in await refusal(written(lab, mated()), f"subject,{header}\nA,{cells}", layout)


@pytest.mark.parametrize(
    ("header", "rows", "layout", "said"),
    [
        ("result", "timeout ok", {"words": {"outcome": {"timeout": "MATCH"}}}, "words"),
        ("result", "0 1", {"words": {"outcome": {"0": "MATCH", "1": "MATCH"}}}, "words"),
        ("role,result", "trial,fail ,ok ,ok", {"words": {"role": {"trial": "practice"}}}, "words"),
        ("result", "ok ok", {"constants": {"attack_detected": "no"}}, "stated for every row"),
        ("outcome,match", "ok,no ok,yes", {"columns": {"outcome": "outcome"}}, "such (row 2)"),
        ("result,plan", "ok,ok fail,ok", {"columns": {"outcome": "plan"}}, "such (row 3)"),
        ("result,x", "fail,x ok,", JOINED, "such (row 2)"),
        ("result,false_match", "ok,yes ok,no", {"ignore": "false_match"}, "such (row 2)"),
        ("result,points", "ok,x ok,", {"columns": {"reason": "points"}}, "such (row 2)"),
        ("outcome,match", "ok,yes ok,yes", {"columns": {"outcome": "match"}}, None),
        ("result", "ok in", {"words": {"outcome": {"in": "MATCH", "ok": "MATCH"}}}, None),
    ],
)
async def test_any_other_mapping_that_changes_results_opens_a_point(
    lab, header, rows, layout, said
):
    table = sheet(f"subject,{header}", " ".join(f"A,{row}" for row in rows.split()))
    status = await imported(written(lab, STRICT), table, layout)
    assert kinds(status) == (["questioned_rows"] if said else [])
    assert said in status.open_points[0].question if said else status.verdict == "PASS"


async def test_a_sheet_cannot_say_that_a_void_hid_nothing(lab):
    table = sheet("subject,result,asked", "A,void,no A,accept, A,accept,")
    assert kinds(await imported(written(lab, STRICT), table)) == ["doubtful_trials"]


async def test_a_row_with_a_subject_and_an_outcome_is_no_comment_or_total(lab):
    rows = (
        "# day 1",
        "# 2 slipped,A,reject",
        "total,A,accept",
        "notes,subject,result",
        "Total,2,50%",
    )
    status = await imported(written(lab, STRICT), "\n".join(["notes,subject,result", *rows]))
    assert (status.verdict, status.source.passed_over) == ("FAIL", (2, 5, 6))


async def test_the_sheets_that_are_not_read_are_named_but_not_after_a_subject(lab):
    with Workbook(table := lab.folder / "t.xlsx") as book:
        for name in ("day 1", "day 2", "more", "Anna's", "empty"):
            each = book.add_worksheet(name)
            each.write_row(0, 0, ["subject", "result"] * name.startswith("day"))
            each.write_row(1, 0, ["Anna", "accept"] * (name != "empty"))
        book.get_worksheet_by_name("day 2").hide()
    source = (await open_lab(lab.store).import_table(written(lab, mated()).file, table)).source
    assert source.sheet == "day 1"
    assert source.other_sheets == ("day 2", "more", "(named after a SUBJECT)")
