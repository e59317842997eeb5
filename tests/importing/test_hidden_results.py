"""No row, id or mapping keeps a result out of the counts unseen."""

import pytest

from tests.importing.sheets import imported, refusal, written
from tests.support.lab import EVALUATOR, attack, mated

FTE = mated(criteria=[{"metric": "fte", "at_most": 0.1}])
STRICT = mated(min_trials=2, max_test_non_matches=1)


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
