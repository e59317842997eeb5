"""A report prints only the notes that its evaluator chose, and the store's copy goes with them."""

import json
from dataclasses import replace

import pytest
from openpyxl import load_workbook

from biorig import Strike
from biorig.errors import BadInput
from biorig.lab.reports import issue as issuing
from biorig.lab.reports.verify import verify_bundle
from tests.report.helpers import draft, issue, lab_file, members_of, words_of
from tests.support.lab import EVALUATOR, mated, open_lab

ECZEMA, LATE, STATEMENT = "Anna has <b>eczema</b>", "Ben is late", "as agreed with Cleo"
LEFT = {"report.json", "letter.pdf", "evidence.zip"}


@pytest.fixture
async def seqs(lab):
    """Of the notes on S1 and S2."""
    await lab.write(mated(min_subjects=3, min_trials=2), words="match").run()
    for subject, note in ("S1", ECZEMA), ("S2", LATE):
        await lab.do("skip", replace(EVALUATOR, reason=note, cause="absence"), subjects=[subject])
    return [note.seq for note in lab.evaluation.notes()]


@pytest.fixture
def notes_in(pages_of):
    def found(files):
        """Returns those that the PDF and the page print. No other file may have any."""
        printed, page = " ".join(pages_of(files["report.pdf"])), words_of(files)
        others = b"".join([*members_of(files["evidence.zip"]).values(), files["report.json"]])
        for note in ECZEMA, LATE, STATEMENT:
            assert note.split()[0].encode() + b" " + note.split()[1].encode() not in others
            assert (note in printed) == (note in page)
        return [note for note in (ECZEMA, LATE, STATEMENT) if note in page]

    return found


async def test_none_is_printed_unless_it_is_chosen(lab, seqs, notes_in, pages_of):
    assert notes_in(files := draft(lab)) == []
    assert "absence" in words_of(files)
    first = await issue(lab, replace(EVALUATOR, reason=STATEMENT))
    assert (first.notes, notes_in(lab.evaluation.call(issuing.issued, number=1))) == ([], [])

    assert f"{seqs[0]}  " in (listed := lab.cli("notes", "e").stdout)
    assert f"skipped: {ECZEMA}" in listed
    options = "--lab", lab_file(lab), "--role", "evaluator", "--reason", STATEMENT, "--out", "out"
    chosen = "--note", str(seqs[0]), "--print-reason", "--cause", "mistake"
    shown = lab.cli("authorise", "e", *options, *chosen).stderr
    assert (ECZEMA in shown, LATE in shown, "does not print: 2" in shown) == (True, False, True)
    files = lab.evaluation.call(issuing.issued, number=2)
    assert notes_in(files) == [ECZEMA, STATEMENT]
    why = f"Cause: mistake. Since that issue: 0 sittings, 0 amendments. {STATEMENT}"
    assert f"Replaces {first.report} {why}" in pages_of(files["report.pdf"])[0]
    assert lab.events()[-1]["notes"] == json.loads(files["report.json"])["notes"]
    assert lab.events()[-1]["notes"] == [seqs[0], first.seq + 1]
    assert verify_bundle(lab.folder / "out/evidence.zip").sound
    assert notes_in(draft(lab)) == []
    with pytest.raises(BadInput, match="event 1 has no note"):
        await issue(lab, notes=[1])


@pytest.mark.parametrize("how", ["erase", "strike"])
async def test_the_kept_copy_goes_with_its_note_and_the_bundle_stays(lab, seqs, how):
    for seq in seqs:
        await issue(lab, notes=[seq])
    before = [lab.evaluation.call(issuing.issued, number=number) for number in (1, 2)]
    kept = b"".join(
        body for (body,) in lab.sql("SELECT body FROM reports WHERE name LIKE 'report%'")
    )
    assert (b"%PDF" in kept, b"eczema" in kept) == (False, False)
    backup, keys = lab.folder / "backup", lab.folder / "keys"
    open_lab(lab.store).backup(backup, keys=keys)

    if how == "erase":
        await lab.with_file.erase("S1", EVALUATOR)
    else:
        await lab.evaluation.submit(Strike(seqs=seqs[:1]), EVALUATOR)
    assert lab.evaluation.call(issuing.issued, number=1) == {name: before[0][name] for name in LEFT}
    assert lab.evaluation.call(issuing.issued, number=2) == before[1]
    done = lab.cli("report", "e", "--issue", "1", "--out", "out")
    assert "note in its PDF and HTML page was deleted" in done.stderr
    assert verify_bundle(lab.folder / "out/evidence.zip").checked == ["report.json", "letter.pdf"]
    assert lab.evaluation.verify().sound
    with pytest.raises(BadInput, match="has no note"):
        await issue(lab, notes=seqs[:1])

    open_lab(restored := lab.folder / "new").restore(backup, EVALUATOR, keys=keys)
    assert open_lab(restored)["e"].call(issuing.issued, number=1).keys() == LEFT
    assert (
        open_lab(restored)["e"].call(issuing.issued, number=2)["report.pdf"]
        == before[1]["report.pdf"]
    )
    lab.sql("UPDATE reports SET body = x'00' WHERE name = 'report.pdf'")
    assert "missing or altered" in lab.evaluation.verify().problem


async def test_words_of_any_script_come_back_wherever_a_note_is_shown(lab, pages_of):
    persian = "\u0645\u06cc\N{ZWNJ}\u062e\u0648\u0627\u0647\u0645"
    typed = f"left\tearly {persian} Fin\N{SOFT HYPHEN}ger \N{RLM}\U0001fae8\uffff \N{RLO}pasted"
    await lab.write(mated(min_trials=2), words="match").run()
    await lab.withdraw(replace(EVALUATOR, reason=typed))
    (note,) = lab.evaluation.notes()
    assert note.text == typed
    shown = lab.cli("log", "e").stdout
    assert (f"left early {persian} Finger" in shown, "\N{RLO}" in shown) == (True, False)
    assert lab.cli("attempts", "e", "--format", "xlsx", "--out", "a.xlsx").returncode == 0
    *_, last_row = load_workbook(lab.folder / "a.xlsx").active.values
    assert any(persian in str(cell) for cell in last_row)

    await issue(lab, notes=[note.seq])
    files = lab.evaluation.call(issuing.issued, number=1)
    assert "left early" in " ".join(pages_of(files["report.pdf"]))
    assert (persian in words_of(files), "\N{RLO}" in words_of(files)) == (True, False)
