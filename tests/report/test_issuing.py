"""Drafts, issues and reissues, and what an erasure does to them."""

import json
from dataclasses import replace

import pytest

from biorig.errors import BadInput, Outdated, UnsoundJournal
from biorig.lab.reports import issue as issuing
from biorig.lab.reports.verify import verify_bundle
from biorig.store.db.high_water_marks import Marks
from tests.report.helpers import draft, issue, lab_file, members_of, model_of, words_of
from tests.support.lab import EVALUATOR, TESTER, ef01, mated, open_lab

CREW = "id,person,name,gender\nleft-0451,Q0451,Zebedee Quux,unusual\nother-7,,Yolanda March,"
CAMERA = {
    "adapter": "camera",
    "settle_s": 0,
    "search_s": 0,
    "matcher": {"kind": "simulated"},
    "simulator": {"fta": 0, "fnmr": 0, "fmr": 0},
}


async def test_a_reissue_cites_the_one_that_it_replaces_and_both_are_kept(lab, pages_of):
    await lab.write(mated(), words="match").run()
    with pytest.raises(BadInput, match="only an evaluator"):
        await issue(lab, TESTER)
    first = await issue(lab, customer="Wrong")
    files = lab.evaluation.call(issuing.issued, number=1)
    options = "--lab", lab_file(lab, customer="Right"), "--reason", "a name", "--role", "evaluator"
    assert lab.cli("authorise", "e", "--out", "out", *options).returncode == 0

    listed = lab.evaluation.issues()
    assert (listed[0], listed[1].replaces) == (first, first.report)
    pages = pages_of((lab.folder / "out/report.pdf").read_bytes())
    assert f"Replaces {first.report}" in pages[0]
    assert all(listed[1].report in page and "DRAFT" not in page for page in pages)
    assert verify_bundle(lab.folder / "out/evidence.zip").report == listed[1].report

    open_lab(lab.store).backup(lab.folder / "backup", keys=lab.folder / "keys")
    assert lab.evaluation.call(issuing.issued, number=1) == files
    with pytest.raises(BadInput, match="no issue 3"):
        lab.evaluation.call(issuing.issued, number=3)
    lab.sql("UPDATE reports SET body = x'00' WHERE name = 'report.pdf'")
    assert (
        f"report.pdf of event {first.seq} is missing or altered" in lab.evaluation.verify().problem
    )
    with pytest.raises(UnsoundJournal):
        lab.evaluation.call(issuing.issued, number=1)


async def test_an_evaluation_whose_process_died_is_issued_with_its_void(lab):
    await lab.write(mated(min_trials=2), words="match match").run()
    intent = max(n for n, event in enumerate(lab.events(), 1) if event["event"] == "intent")
    lab.sql("DELETE FROM events WHERE seq > ?", intent)
    lab.sql("UPDATE evaluations SET summary_seq = 1, summary = x'00'")
    lab.sql("UPDATE evaluations SET summary_hash = (SELECT hash FROM events WHERE seq = 1)")
    Marks(lab.store / "biorig.db-marks").begin({1: intent})
    with pytest.raises(Outdated, match="1 ATTEMPT was made"):  # no draft had that VOID
        await issue(lab, replace(EVALUATOR, seen=intent))
    await issue(lab)
    lab.evaluation.export_issue(1, out=lab.folder)
    model = json.loads((lab.folder / "report.json").read_text("utf-8"))
    assert (model["status"]["state"], model["voids"][0]["count"]) == ("paused", 1)
    assert verify_bundle(lab.folder / "evidence.zip").verdict == "INCONCLUSIVE"


async def test_no_file_names_anyone_and_the_bundle_outlives_an_erasure(lab, pages_of):
    secret = {"password": 1234567891}
    bench = ef01(simulator=secret, port="/dev/ttyRIG", **secret)
    await lab.write(mated(min_subjects=2, min_trials=2), crew=CREW, bench=bench).run_until(3)
    await lab.withdraw(replace(EVALUATOR, reason="Zebedee (left-0451) used a thumb"))
    await lab.run()
    await issue(lab, replace(EVALUATOR, reason="as agreed with Yolanda"))
    files = lab.evaluation.call(issuing.issued, number=1)
    said = b"".join([*members_of(files["evidence.zip"]).values(), files["report.json"]])
    said = said.decode("latin-1") + words_of(files) + str(pages_of(files["report.pdf"]))
    assert "withdrew the MATCH" in said
    for word in (
        "used a thumb",
        "Zebedee",
        "Quux",
        "Yolanda",
        "left-0451",
        "Q0451",
        "other-7",
        "unusual",
        "ttyRIG",
    ):
        assert word not in said
    assert "1234567891" not in said
    assert str(lab.folder) not in said

    lab.evaluation.export_issue(1, out=lab.folder / "out")
    await lab.with_file.erase("Q0451", TESTER)
    assert verify_bundle(lab.folder / "out/evidence.zip").sound
    assert lab.evaluation.call(issuing.issued, number=1) == files
    lab.evaluation.report(out=lab.folder / "out")
    after = verify_bundle(lab.folder / "out/evidence.zip")
    assert (after.verdict, after.authorised_by) == ("PASS", None)


async def test_a_picture_takes_an_evaluator_and_goes_with_its_person(lab):
    profile = {"keep_samples": True}
    await lab.write(mated(min_subjects=2), crew=CREW, bench=CAMERA, profile=profile).run()
    plots = draft(lab)["report.html"].count(b"<img")
    chosen = [attempt.seq for attempt in lab.attempts("trial")]
    await issue(lab, pictures=chosen)
    files = lab.evaluation.call(issuing.issued, number=1)
    assert files["report.html"].count(b"<img") - plots == len(model_of(files)["pictures"]) == 2
    assert b"/Subtype/Image" in files["report.pdf"]
    kept = b"".join(
        body for (body,) in lab.sql("SELECT body FROM reports WHERE name LIKE 'report%'")
    )
    assert b"%PDF" not in kept
    assert b"<img" not in kept + b"".join(members_of(files["evidence.zip"]).values())
    for out in ("out", "overwritten"):
        lab.evaluation.export_issue(1, out=lab.folder / out)
    lab.evaluation.report(out=lab.folder / "overwritten")

    done = await lab.with_file.erase("other-7", TESTER)
    recall = f"handed out of report {model_of(files)['id']}, which shows their picture"
    assert any(recall in line for line in done.beyond_reach)
    left = {"evidence.zip", "report.json", "letter.pdf"}
    assert (done.failed, {file.name for file in (lab.folder / "out").iterdir()}) == ([], left)
    assert lab.evaluation.call(issuing.issued, number=1).keys() == left
    assert verify_bundle(lab.folder / "out/evidence.zip").sound
    assert lab.evaluation.verify().sound
    with pytest.raises(BadInput, match="none of ATTEMPT"):
        await issue(lab, pictures=chosen)
    await lab.do("withdraw_consent", person="Q0451")
    with pytest.raises(BadInput, match="no longer consents"):
        await issue(lab, pictures=chosen[:1])


async def test_any_event_after_the_one_that_was_seen_refuses_it(lab):
    await lab.write(mated(min_trials=3), words="match match match").run_until(2)
    seen = model_of(draft(lab))["status"]["seq"]
    assert f"Journal {seen} events" in words_of(draft(lab))
    await lab.run()
    with pytest.raises(Outdated, match=r"has changed since you looked: .*ATTEMPTs? w"):
        await issue(lab, replace(EVALUATOR, seen=seen))
    with pytest.raises(Outdated, match="no event 999"):
        await issue(lab, replace(EVALUATOR, seen=999))
    seen = lab.status().seq
    await issue(lab, replace(EVALUATOR, seen=seen))
    options = "--lab", lab_file(lab), "--reason", "again", "--role", "evaluator", "--seen", seen
    done = lab.cli("authorise", "e", "--out", "out", *map(str, options))
    assert (done.returncode, "authorised report e/1-" in done.stderr) == (2, True)
    assert len(lab.evaluation.issues()) == 1
