"""A lab's own sheet: its headers and words, what it lacks, and the rows that are refused."""

import json
import random
from datetime import UTC, date, datetime

import pytest
import tomli_w
from xlsxwriter import Workbook

from biorig import Control, Withdraw
from biorig.errors import BadInput, NotAllowed
from tests.importing.sheets import imported, refusal, written
from tests.support.lab import EVALUATOR, attack, mated, non_mated, open_lab

TWO_BY_TWO = mated(min_subjects=2, min_trials=2, max_test_non_matches=2)
SHEET = "subject,result\nAnna,accept\nAnna,reject\nBo,accept\nBo,accept"


def places(lab):
    return [(a.subject, a.trial, a.attempt, a.outcome) for a in lab.attempts()]


def rates(status):
    return {rate.metric: rate.value for rate in status.tests[0].rates}


async def test_two_columns_are_judged_and_nothing_is_invented(lab):
    status = await imported(written(lab, TWO_BY_TWO), SHEET)

    assert (status.verdict, status.imported, status.simulated) == ("PASS", True, False)
    assert status.missing == {"enrolments": 2, "dates": 4, "durations": 4, "testers": 4}
    assert [rates(status)[each] for each in ("frr", "fte", "gfrr")] == [0.25, None, None]
    assert {(a.started_at, a.duration_ms, a.keyed_by) for a in lab.attempts()} == {(None,) * 3}
    assert [a.row for a in lab.attempts()] == [2, 3, 4, 5]
    assert lab.evaluation.rates().tests[0].times is None
    assert [entry.kind for entry in lab.evaluation.log()] == ["created", "imported"]
    assert (audit := lab.evaluation.verify()).sound
    assert audit.imported
    assert lab.status() == status


@pytest.mark.parametrize(
    "sheet",
    [
        "subject,result\nA,error\nA,match\nA,no match",
        "subject,trial,result\nA,2,no match\nA,1,error\nA,1,match",
        "subject,attempt,result\nA,1,error\nA,2,match\nA,1,no match",
        "subject,attempt,result\nA,3,no match\nA,1,error\nA,2,match",
        "Subject;Trial no.;Try;Result\nA;2;1;FAIL\nA;1;2;OK\na;1;1;FTA",
        "subject,time,result\nA,2026-03-04T09:02Z,reject\nA,2026-03-04T09:00Z,error\n"
        "A,2026-03-04T10:01+01:00,accept",
    ],
)
async def test_trials_follow_from_whatever_the_table_gives(lab, sheet):
    await imported(written(lab, mated(min_trials=2)), sheet)
    assert places(lab) == [("A", 1, 1, "ERROR"), ("A", 1, 2, "MATCH"), ("A", 2, 1, "NON_MATCH")]


async def test_an_export_is_judged_alike_in_any_row_order(lab):
    tests = mated(min_subjects=2, min_trials=2), attack(min_trials=2, max_test_matches=2)
    run = await lab.write(*tests, words="error " + "match " * 6 + "non_match match").run()
    lab.evaluation.export_attempts(table := lab.folder / "all.csv", "csv")
    header, *rows = table.read_text().splitlines()
    random.Random(1).shuffle(rows)
    for name, cut in (("by-seq", 0), ("by-time", 1)):
        table.write_text("\n".join(line.split(",", cut)[-1] for line in (header, *rows)))
        again = await open_lab(lab.folder / name).import_table(lab.file, table)
        assert (again.tests, again.verdict) == (run.tests, run.verdict)


async def test_the_file_and_the_caller_map_columns_words_and_constants(lab):
    table = {"columns": {"subject": ["Who", "Finger"], "person": "Who", "outcome": "In?"}}
    table |= {"words": {"outcome": {"1": "NON_MATCH", "0": "NON_MATCH"}}, "zone": "Europe/Berlin"}
    written(lab, mated(min_subjects=2), mated(id="other"), table=table)
    sheet = "Lab 4\n\nWho;Finger;In?;Date;Time;Score;Room\nAnna;L;1;13.01.2026;09:30;0,75;2\n"
    sheet += "Anna;R;0;01.02.2026;09:31;1,234;2\nTotal;;1"
    layout = {"constants": {"test": "mated"}, "words": {"outcome": {"1": "match"}}}
    status = await imported(lab, sheet, layout)

    first, second = lab.attempts()
    assert (first.subject, first.outcome, first.score, second.score) == (
        "Anna L",
        "MATCH",
        0.75,
        1.234,
    )
    assert second.started_at == datetime(2026, 2, 1, 8, 31, tzinfo=UTC)
    assert (status.tests[0].subjects, status.tests[0].people) == (2, 1)
    assert (status.source.header, status.source.passed_over) == (3, (6,))
    assert status.source.words == {"outcome": {"1": "MATCH", "0": "NON_MATCH"}}
    assert (status.verdict, status.tests[1].rule.name) == ("INCONCLUSIVE", "formula_1")


@pytest.mark.parametrize("word", ["PASS", "fail", "success", "OK"])
async def test_a_verdict_in_an_attacks_row_is_never_guessed(lab, word):
    written(lab, attack(controls=0))
    for layout in ({}, {"words": {"outcome": {word: "MATCH"}}}):
        assert f"row 2: what is {word!r} as attack_outcome?" in await refusal(
            lab, f"subject,result\nA,{word}", layout
        )
    layout = {"words": {"attack_outcome": {word: "MATCH"}}}
    assert (await imported(lab, f"subject,result\nA,{word}", layout)).verdict == "FAIL"


HEADER = "subject,trial,attempt,result"


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("A,1,1,error A,1,2,error A,1,3,error A,1,4,match", "row 5: it is an ATTEMPT beyond MAX"),
        ("A,1,1,reject A,1,2,accept", "row 3: it is an ATTEMPT after its TRIAL was decided"),
        ("A,1,1,error A,1,1,error", "row 3: it is the same ATTEMPT as row 2"),
        ("A,1,1,error A,1,3,match", "row 3: ATTEMPT 2 is missing"),
        ("A,2,1,match", "row 2: TRIAL 1 of this SUBJECT and SETTING is missing"),
        ("A,0,1,match", "row 2: TRIALs and ATTEMPTs are numbered from 1"),
        ("A,1,1,reject A,2,1,match A,3,1,match", "row 4: it is a TRIAL beyond MIN_TRIALS = 2"),
        (
            "A,1,1,reject A,2,1,match B,1,1,match B,2,1,match C,1,1,match",
            "row 6: it is a TRIAL beyond MIN_SUBJECTS = 2",
        ),
        ("A,1,1, ,1,1,match B,x,1,maybe", "row 2: it has no outcome"),
        ("A,1,1, ,1,1,match B,x,1,maybe", "row 3: subject: it is empty"),
        ("A,1,1, ,1,1,match B,x,1,maybe", "row 4: trial: 'x' is no whole number"),
        ("A,1,1,1", "row 2: what is '1' as outcome?"),
        ("A,1,1,match,more", "row 2: it has more cells than the header"),
    ],
)
async def test_a_row_without_a_place_is_refused_by_its_number(lab, rows, said):
    assert said in await refusal(written(lab, TWO_BY_TWO), "\n".join([HEADER, *rows.split()]))


@pytest.mark.parametrize(
    ("column", "cell", "said"),
    [
        ("test", "other", "what is 'other' as test?"),
        ("setting", "dark", "what is 'dark' as setting?"),
        ("claim", "S2", "only a non-mated TRIAL does"),
        ("claim", "S9", "'S9' is not in the crew table"),
        ("role", "control", "TEST mated has no controls"),
        ("ruling", "accept", "the profile has no OPERATOR"),
        ("date", "03/04/2026", "could be either of two days"),
        ("date", "2026-03-04 09:30", "the time has no zone"),
        ("date", "46023", "is no date"),
        ("date", "2126-01-01", "on which no test was made"),
        ("score", '"1,234"', "decimals or thousands"),
        ("duration_ms", "-1", "is no duration"),
    ],
)
async def test_a_cell_that_is_unclear_is_refused(lab, column, cell, said):
    lab.write(mated())
    found = await refusal(lab, f"subject,result,{column}\nS1,match,{cell}")
    assert "row 2: " in found
    assert said in found


async def test_no_mapping_hides_a_simulation_or_sets_a_column_aside_unseen(lab):
    sheet = "subject,result,simulated,attack_detected\nA,match,true,true"
    for layout in ({"ignore": "simulated"}, {"columns": {"reason": "simulated"}}):
        assert "cannot be set aside" in await refusal(written(lab, mated()), sheet, layout)
    assert "there is no 'simulated'" in await refusal(lab, sheet, {"words": {"simulated": {}}})
    status = await imported(lab, sheet, {"ignore": "attack_detected"})
    assert status.simulated
    assert status.source.ignored == ("attack_detected",)


async def test_a_workbook_gives_its_chosen_sheet_with_merged_ids_and_typed_times(lab):
    with Workbook(
        table := lab.folder / "years.xlsx", {"default_date_format": "d/m/yy h:mm"}
    ) as book:
        for name in ("2025", "2026"):
            sheet = book.add_worksheet(name)
            sheet.write_row("B3", ["Subject", "Accepted?", "Time"])
            sheet.merge_range("B4:B5", 7, book.add_format({"num_format": "000"}))
            sheet.write_column("C4", [True, name == "2025"])
            sheet.write_column("D4", [datetime(2026, 3, 4, 9, n) for n in (1, 2)])  # noqa: DTZ001
    store, file = open_lab(lab.store), written(lab, mated(min_trials=2)).file
    with pytest.raises(BadInput, match=r"put their rows on one sheet or, .* name it in sheet"):
        await store.import_table(file, table)
    await store.import_table(file, table, {"sheet": "2026", "zone": "Asia/Tokyo"})
    assert places(lab) == [("007", 1, 1, "MATCH"), ("007", 2, 1, "NON_MATCH")]
    assert (lab.attempts()[1].row, f"{lab.attempts()[1].started_at:%H:%M}") == (5, "00:02")


async def test_a_technology_test_is_computed_from_its_corpus(lab):
    file, *_ = open_lab(lab.store).init(lab.folder / "fido", "fido-biolevel-1")
    first = file.with_name("crew.csv").read_text().splitlines()[1].split(",")[0]
    (table := lab.folder / "t.csv").write_text(f"subject,test,result\n{first},false-rejects,ok")
    control, store = Control(), open_lab(lab.store)
    paused = await store.import_table(
        file, table, control=control, on_reading=lambda _: control.pause()
    )
    assert paused.state == "paused"
    status = await store.import_table(file, table)
    verdicts = {test.presentation: test.verdict for test in status.tests}
    assert (verdicts["technology"], status.state, status.simulated) == ("PASS", "finished", True)


async def test_rows_are_numbered_as_a_spreadsheet_shows_them(lab):
    sheet = 'Title\n\nsubject,result,comment\nA,match,"two\nlines"\n\nB,what,'
    assert "row 6: what is 'what'" in await refusal(written(lab, TWO_BY_TWO), sheet)


async def test_trials_that_make_up_for_errors_are_a_top_up(lab):
    written(lab, mated(min_trials=2, max_attempts=1))
    status = await imported(lab, "subject,result\nA,error\nA,match\nA,match")
    assert (status.tests[0].verdict, status.tests[0].topped_up) == ("PASS", 1)
    assert [point.kind for point in status.open_points] == ["top_up"]


async def test_the_labs_own_pairs_are_judged(lab):
    written(lab, non_mated(min_subjects=2), mated())
    sheet = "subject,claim,result\nA,C,reject\nB,A,accept\nA,a,accept"
    status = await imported(lab, sheet)
    assert [(t.verdict, t.trials.match) for t in status.tests] == [("FAIL", 1), ("PASS", 1)]


@pytest.mark.parametrize(
    ("roles", "kinds", "conclusive"),
    [
        ("trial:reject", ["no_controls"], 1),
        ("control:accept trial:reject", ["no_controls"], 1),
        ("control:reject control:accept trial:reject control:accept", [], 1),
        ("control:accept trial:reject control:reject", [], 0),
        ("control:reject trial:reject control:accept", [], 0),
    ],
)
async def test_attacks_count_only_between_controls_or_with_a_point(lab, roles, kinds, conclusive):
    rows = (f"A,{each.replace(':', ',')}" for each in roles.split())
    status = await imported(written(lab, attack()), "\n".join(["subject,role,result", *rows]))
    assert [point.kind for point in status.open_points] == kinds
    assert status.tests[0].conclusive == conclusive
    assert (status.verdict == "PASS") == bool(conclusive and not kinds)


async def test_a_missing_enrolment_blocks_only_a_criterion_on_it(lab):
    test = mated(min_subjects=2, criteria=[{"metric": "fte", "at_most": 0.4}])
    rows = ["subject,role,result", "C,enrol,failed", "A,,accept", "B,,accept", "A,enrol,ok"]
    status = await imported(written(lab, test), "\n".join(rows))
    assert (status.tests[0].rule.name, status.missing["enrolments"]) == ("not_measured", 1)
    status = await imported(written(lab, test, id="f"), "\n".join([*rows, "B,enrol,ok"]))
    assert (status.verdict, rates(status)["fte"]) == ("PASS", 1 / 3)


async def test_the_hours_after_an_enrolment_are_checked_where_the_table_can_tell(lab):
    def sheet(day):
        return f"subject,role,result,date\nA,enrol,ok,2026-03-01\nA,,ok,2026-03-0{day}"

    test = mated(min_hours_after_enrolment=48)
    assert "row 3: it comes less than 48 hours" in await refusal(written(lab, test), sheet(2))
    assert [p.kind for p in (await imported(lab, sheet(3))).open_points] == ["no_times"]
    assert [(a.started_at, a.day) for a in lab.attempts()][1] == (None, date(2026, 3, 3))
    assert (await imported(written(lab, test, id="f"), sheet(4))).verdict == "PASS"


async def test_a_criterion_on_attack_detection_needs_its_column(lab):
    written(lab, attack(controls=0, criteria=[{"metric": "apcer", "at_most": 0}]))
    assert "map one to attack_detected" in await refusal(lab, "subject,result\nA,reject")
    status = await imported(lab, "subject,result,attack detected\nA,reject,no")
    assert status.verdict == "FAIL"


async def test_an_overruling_by_nobody_or_by_a_tester_is_doubtful(lab):
    test, header = mated(max_test_non_matches=1), "subject,result,ruling,ruled_by,tester\n"
    for id_, operator, verdict in (("a", "Ola", "PASS"), ("b", "Tim", "INCONCLUSIVE")):
        written(lab, test, profile={"operator": True}, id=id_)
        assert (await imported(lab, f"{header}A,reject,accept,{operator},Tim")).verdict == verdict
    written(lab, test, profile={"operator": True}, id="c")
    assert (await imported(lab, f"{header}A,reject,accept,,")).verdict == "INCONCLUSIVE"


async def test_the_chain_has_no_crew_id_and_no_free_text_and_a_person_can_be_erased(lab):
    sheet = "subject,result,comment,artefact,attacker\nAnnabel,reject,her scar,annabel-1,Bodil\n"
    written(lab, attack(controls=0, min_subjects=2))
    await imported(lab, sheet + "Bodil,reject,,cast,Annabel")
    chain = json.dumps(lab.events()).lower()
    assert not any(word in chain for word in ("annabel", "bodil", "scar"))
    assert (lab.attempts()[0].reason, lab.attempts()[0].artefact) == ("her scar", "annabel-1")

    await lab.with_file.erase("Annabel", EVALUATOR)
    assert not any(word in repr(lab.attempts()).lower() for word in ("annabel", "scar"))
    assert (lab.status().verdict, lab.evaluation.verify().sound) == ("PASS", True)


async def test_nothing_can_be_added_or_taken_out_and_a_cleaned_table_names_the_first(lab):
    lab.write(mated(min_trials=2, max_test_non_matches=1), words="match match")
    assert (await imported(lab, "subject,result\nS1,reject\nS1,accept")).verdict == "FAIL"
    with pytest.raises(NotAllowed, match="none can be added or taken out"):
        await lab.evaluation.submit(Withdraw(lab.attempts()[0].seq), EVALUATOR)
    with pytest.raises(NotAllowed, match="cannot run"):
        await lab.run()
    with pytest.raises(BadInput, match="already an evaluation"):
        await imported(lab, cleaned := "subject,result\nS1,accept\nS1,accept")
    again = await imported(written(lab, mated(min_trials=2), id="again"), cleaned)
    assert [(each.id, each.verdict) for each in again.other_evaluations] == [("e", "FAIL")]


async def test_the_job_can_be_amended_and_the_report_says_what_is_missing(lab):
    await imported(written(lab, TWO_BY_TWO), SHEET)
    lab.file.write_text(lab.file.read_text() + tomli_w.dumps({"job": {"customer": "Acme"}}))
    await lab.amend()
    page = lab.evaluation.report(lab.folder / "report").read_text()

    for said in ("IMPORTED", "Acme", "Missing: enrolments, dates", "Not in the table, for 2"):
        assert said in page
    report = json.loads((lab.folder / "report/report.json").read_text())
    assert (report["first_result"], report["last_result"]) == (None, None)
    audit = open_lab(lab.store).verify_bundle(lab.folder / "report/evidence.zip")
    assert (audit.sound, audit.imported) == (True, True)


async def test_an_export_of_an_import_gains_nothing_and_a_backup_restores_it(lab):
    sheet = "subject,result,date\nA,reject,2026-03-04"
    was = await imported(written(lab, attack()), sheet)
    for form in ("csv", "xlsx"):
        lab.evaluation.export_attempts(table := lab.folder / f"again.{form}", form)
        again = await open_lab(lab.folder / form).import_table(lab.file, table)
        assert (again.tests, again.missing) == (was.tests, was.missing)
        assert [point.id for point in again.open_points] == ["no_controls:attack"]

    backup, keys = lab.folder / "backup", lab.folder / "keys"
    open_lab(lab.store).backup(backup, keys=keys)
    (restored := open_lab(lab.folder / "restored")).restore(backup, EVALUATOR, keys=keys)
    assert restored["e"].verify().sound
    assert restored["e"].status().source == was.source


async def test_a_blank_sheet_that_is_filled_in_lacks_only_times(lab):
    tests = TWO_BY_TWO, non_mated(min_subjects=3, retry_non_match=True), attack(min_trials=2)
    header, *rows = open_lab(lab.write(*tests).store).blank_sheet(lab.file).splitlines()
    is_intruder = (",trial," in row and not row.startswith("mated") for row in rows)
    words = ("reject" if each else "accept" for each in is_intruder)
    filled = (f"{r[:-4]}{word},,2026-03-04,Ida," for r, word in zip(rows, words, strict=True))
    status = await imported(lab, "\n".join([header, *filled]))
    assert (status.verdict, set(status.missing)) == ("PASS", {"times", "durations"})


def test_the_command_prints_and_exits_as_run_does(lab):
    written(lab, TWO_BY_TWO)
    (lab.folder / "t.csv").write_text("Who,In,Room\nA,1,x\nA,0,x\nB,0,x\nB,1,x")
    mapped = ["--column", "subject=Who", "--column", "outcome=In", "--word", "1=MATCH"]
    refused = lab.cli("import", lab.file, "t.csv", *mapped)
    assert refused.returncode == 2
    assert "row 3, row 4: what is '0' as outcome?" in refused.stderr
    assert not lab.store.exists()

    done = lab.cli("import", lab.file, "t.csv", *mapped, "--word", "0=non_match", "--json")
    assert (done.returncode, json.loads(done.stdout)["imported"]) == (1, True)
    assert "Ignored: Room" in done.stderr
