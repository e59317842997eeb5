"""The job belongs to its evaluation, and no customer learns of another's work."""

import json
import re
import tomllib
from random import Random

import pytest

import biorig
from biorig import BadInput, CannotWork, NeedsEvaluator, NotAllowed, Outdated, SetJob, Why
from biorig.files.job import JobTable
from biorig.lab.reports.basis import Sources
from biorig.lab.reports.issue import authorise
from biorig.method.job import is_same_customer
from tests.report.helpers import draft, lab_file, members_of, model_of, words_of
from tests.support.lab import EVALUATOR, ROOT, TESTER, mated, open_lab

ACME = {"customer": "Acme Locks Ltd", "order": "PO-1042", "declared": {"frr": 0.25}}
FAILS = "non_match " * 3


async def evaluate(lab, id_="e", customer=None, words="match", **keys):
    job = {"job": {"customer": customer}} if customer else {}
    await lab.write(mated(max_test_non_matches=1), words=words, id=id_, **job | keys).run()
    return open_lab(lab.store)[id_]


def issued(lab, confirm=(), **keys):
    number = lab.evaluation.authorise(
        EVALUATOR, lab_file=lab_file(lab, **keys), confirm=confirm
    ).number
    return {
        file.name: file.read_bytes()
        for file in lab.evaluation.export_issue(number, lab.folder / "out")
    }


def all_that_is_sent(files, pages_of):
    inside = members_of(files["evidence.zip"]).values()
    texts = (data.decode(errors="replace") for data in (files["report.json"], *inside))
    return " ".join([*texts, words_of(files), *pages_of(files["report.pdf"])])


async def test_a_job_goes_from_the_file_to_the_report_and_the_labs_file_gives_none(lab, caplog):
    job = ACME | {"address": "1 Lock Lane", "section": [{"title": "Purpose", "text": "A tender."}]}
    await evaluate(lab, job=job)
    left_over = {
        "customer": "Zeta",
        "reference": "Zeta",
        "received": "Zeta",
        "declared": {"far": 1},
    }
    files = draft(lab, place="Room 2", **left_over)
    for words in ("Customer Acme Locks Ltd 1 Lock Lane", "PO-1042", "25%", "A tender.", "Room 2"):
        assert words in words_of(files)
    assert b"Zeta" not in files["report.json"]
    assert model_of(files)["job"]["declared"] == model_of(files)["lab"]["declared"] == {"frr": 0.25}
    assert "go unused: customer, reference, received, declared" in caplog.text
    assert not re.search("after results|job details|Other evaluations", words_of(files))


async def test_a_corrected_customer_reaches_the_lab_and_a_backup_and_not_the_new_one(lab, pages_of):
    await evaluate(lab, job=(copied := {"customer": "Zeta", "order": "Zeta 7"}))
    lab.write(mated(max_test_non_matches=1), job=ACME)
    with pytest.raises(BadInput, match=r"(?s)was 'Zeta' and is now 'Acme Locks Ltd'.*biorig amend"):
        await lab.run()
    with pytest.raises(NeedsEvaluator):
        await lab.amend(TESTER)
    await lab.amend(Why("it was copied from Zeta's", "Eva", "evaluator"))
    lab.write(mated(max_test_non_matches=1), job=copied)  # a stale file must not undo that
    with pytest.raises(BadInput, match="no changes"):
        await lab.amend()
    files = issued(lab)
    assert "Zeta" not in all_that_is_sent(files, pages_of)
    assert b"Acme" not in b"".join(members_of(files["evidence.zip"]).values())
    front = pages_of(files["report.pdf"])[0]
    assert re.search(r"The customer was changed on [\d-]+, after results had been recorded", front)
    assert "The declared rates were entered on" in front
    assert "entered declared rates and changed customer, order in the job details" in words_of(
        files
    )
    assert biorig.Lab.verify_bundle(lab.folder / "out/evidence.zip").sound

    await lab.do("strike", seqs=[note.seq for note in lab.evaluation.notes()])
    backup, keys = lab.folder / "backup.db", lab.folder / "keys.json"
    open_lab(lab.store).backup(backup, keys=keys)
    (restored := open_lab(lab.folder / "restored")).restore(backup, EVALUATOR, keys=keys)
    assert restored["e"].job().customer == "Acme Locks Ltd"
    assert any("was 'Zeta' and is now 'Acme Locks Ltd'" in e.what for e in restored["e"].log())


async def test_keys_are_set_one_by_one_also_after_an_abort_and_bad_ones_are_refused(lab):
    await lab.write(mated(min_trials=2), words="match match", job=ACME).run_until(1)
    await lab.with_file.abort(EVALUATOR)
    await lab.do("set_job", keys={"Place": "On site", "order": ""})
    job = lab.evaluation.job()
    assert (job.customer, job.order, job.place) == ("Acme Locks Ltd", "", "On site")
    for keys, problem in (
        ({"costumer": "x"}, r"^unknown key 'costumer'; did you mean customer"),
        ({"customer": "two\nlines"}, r"^customer: must be one line"),
        ({"declared": {"frr": 5}}, r"^declared > frr"),
        ({"declared": {"frrr": 0}}, r"^declared > frrr: should be"),
        ({"place": " On site "}, "changes nothing"),
    ):
        with pytest.raises(BadInput, match=problem):
            await lab.do("set_job", keys=keys)
    seen = lab.status().seq
    await lab.do("set_job", keys={"order": "1"})
    with pytest.raises(Outdated, match="entered order"):
        await lab.do("set_job", Why("mine", "Eva", "evaluator", seen=seen), keys={"order": "2"})


async def test_a_report_lists_its_customers_evaluations_and_gives_no_sign_of_others(lab, pages_of):
    await evaluate(lab, "ours-before", "ACME-LOCKS, Limited", FAILS)
    for id_, customer, words in (("zeta-1", "Zeta", FAILS), ("zeta-2", "Zeta", "match")):
        await evaluate(lab, id_, customer, words)
    await evaluate(lab, "zeta-3", "Zeta")
    lab.sql("UPDATE events SET body = x'00' WHERE evaluation = (SELECT max(key) FROM evaluations)")
    await evaluate(lab, "nobodys", None, FAILS)
    await evaluate(lab, job=ACME)
    assert [(o.id, o.customer, o.verdict, o.is_listed) for o in lab.evaluation.others()] == [
        ("ours-before", "ACME-LOCKS, Limited", "FAIL", True),
        ("zeta-1", "Zeta", "FAIL", False),
        ("zeta-2", "Zeta", "PASS", False),
        ("zeta-3", "Zeta", None, False),
        ("nobodys", "", "FAIL", False),
    ]
    with pytest.raises(NotAllowed, match=r"pass: 'zeta-3' \(cannot be read; Zeta\); 'nobodys' "):
        issued(lab, ["zeta-1"])
    with pytest.raises(BadInput, match=r"'ours-before' is no evaluation .* leaves out"):
        issued(lab, ["ours-before"])
    assert not lab.evaluation.issues()
    files = issued(lab, ["zeta-1", "zeta-3", "nobodys"])
    assert not re.search(
        "(?i)zeta|nobodys|confirmed|cannot be read", all_that_is_sent(files, pages_of)
    )
    model = model_of(files)
    assert ([each["id"] for each in model["others"]], model["unreadable"]) == (["ours-before"], 0)
    assert "did not pass: ours-before (FAIL)." in words_of(files)
    assert "lists 1 other evaluation of this TOE for this customer" in words_of(files)

    await lab.do("strike", seqs=[lab.status().seq])
    entry = next(each for each in lab.evaluation.log() if each.kind == "issued")
    assert "confirmed as another customer's: 'zeta-1' (FAIL, finished; Zeta)" in entry.what
    assert not re.search("(?i)zeta|confirmed", all_that_is_sent(draft(lab), pages_of))


@pytest.mark.parametrize("way", ["another spelling", "no customer", "amend the failed one"])
async def test_no_new_start_hides_a_fail(lab, way):
    failed = await evaluate(lab, "failed", "Acme", FAILS)
    again = {"another spelling": "Acme Europe", "no customer": None}.get(way, "Acme")
    await evaluate(lab, customer=again)
    if way == "amend the failed one":
        basis = lab.evaluation.call(Sources.read, lab_file(lab)).basis
        await failed.submit(SetJob({"customer": "Zeta"}), EVALUATOR)
        with pytest.raises(Outdated, match="another evaluation"):
            lab.evaluation.call(
                authorise, EVALUATOR, lab_file(lab), basis=basis, confirm=["failed"]
            )
    with pytest.raises(NotAllowed, match=r"'failed' \(FAIL, finished; (Zeta; earlier )?Acme\)"):
        issued(lab)


async def test_a_fail_needs_nothing_confirmed(lab):
    await evaluate(lab, "theirs", "Zeta", FAILS)
    await evaluate(lab, customer="Acme", words=FAILS)
    assert "ther evaluation" not in words_of(issued(lab))


async def test_a_baseline_must_be_the_same_customers(lab):
    first = await evaluate(lab, "first", "Zeta")
    for customer in ("Acme", None):
        with pytest.raises(BadInput, match=r"baseline 'first' does not have this .* customer"):
            await evaluate(lab, customer=customer, baseline="first")
    await evaluate(lab, customer="Zeta Ltd", baseline="first")
    await lab.do("set_job", keys={"customer": "Acme"})
    assert b'"first"' not in draft(lab)["report.json"]
    with pytest.raises(NotAllowed, match="the evidence would name it"):
        issued(lab)
    await first.submit(SetJob({"customer": "Acme"}), EVALUATOR)
    assert model_of(issued(lab))["baseline"]["id"] == "first"


async def test_with_no_jobs_only_a_report_to_somebody_else_tells_customers_apart(lab):
    theirs = await evaluate(lab, "theirs")
    theirs.authorise(EVALUATOR, lab_file=lab_file(lab, customer="Zeta\n1 Zeta Road"))
    await evaluate(lab, "unissued", words=FAILS)
    await evaluate(lab)
    for customer, listed in (
        ("Acme", [False, True]),
        ("Zeta Ltd", [True] * 2),
        ("", [False, True]),
    ):
        others = lab.evaluation.others(lab_file=lab_file(lab, customer=customer))
        assert [each.is_listed for each in others] == listed
    assert [each["id"] for each in model_of(issued(lab, customer="Acme"))["others"]] == ["unissued"]


async def test_a_job_that_was_deleted_or_altered_in_the_store_is_found_out(lab):
    await evaluate(lab, customer="Zeta")
    await lab.do("set_job", keys={"customer": "Acme"})
    last = "kind = 'annex job' AND name != '2'"
    lab.sql(f"UPDATE samples SET sealed = zeroblob(99) WHERE {last}")
    with pytest.raises(CannotWork, match=r"annex of event \d+ is altered"):
        draft(lab)
    lab.sql(f"DELETE FROM samples WHERE {last}")
    with pytest.raises(CannotWork, match="not the journal's"):
        draft(lab)
    assert re.search(r"annex of event \d+ is missing", lab.evaluation.verify().problem)


async def test_the_commands(lab):
    await evaluate(lab, "failed", "Zeta", FAILS)
    await evaluate(lab, job=ACME)
    signed = "--role", "evaluator", "--reason", "asked for"
    done = lab.cli("job", "e", "--declared", "FAR=0.001", "--order", "", "--json", *signed)
    assert json.loads(done.stdout)["declared"] == {"frr": 0.25, "far": 0.001}
    assert "Recorded: job > order was 'PO-1042' and is now not set" in done.stderr
    assert "give METRIC=RATE" in lab.cli("job", "e", "--declared", "frr", *signed).stderr
    line = "'failed' (FAIL, finished; Zeta), SIMULATED. The report does NOT list it."
    assert line in lab.cli("status", "e").stdout
    assert line in lab.cli("report", "e", "--out", "out").stderr
    command = "authorise", "e", "--out", "out", "--lab", lab_file(lab), *signed
    assert "name it in --confirm" in lab.cli(*command).stderr
    assert lab.cli(*command, "--confirm", "failed").returncode == 0


def test_names_of_customers():
    random = Random(15)
    for name in ("Müller & Søn", "Łódź Locks", "Замок", "ロック"):
        for form in ("", " Ltd.", ", Inc", " S.A.", " A/S", " GmbH & Co. KG", " Sp. z o.o."):
            typed = "".join(random.choice([c.upper(), c, f"{c}-", f" {c}"]) for c in name)
            assert is_same_customer(typed + form, name + " B.V."), typed + form
    for pair in (("Müller & Søn", "muller and son"), ("AcmeLtd", "Acme Ltd"), ("", "")):
        assert is_same_customer(*pair)
    for pair in (("Tesa", "Te"), ("Lock 1", "Lock 2"), ("-", ""), ("?", "!"), ("ハン", "バン")):
        assert not is_same_customer(*pair)
    assert not is_same_customer("AB Ltd", "SA Ltd")
    assert not is_same_customer("Vi SA", "Visa Inc")


async def test_a_file_that_changes_otherwise_does_not_undo_a_correction(lab):
    await lab.write(mated(), words="match", job={"customer": "Zeta"}).run()
    await lab.do("set_job", keys={"customer": "Acme"})
    for sections in [{"title": "Aim", "text": "To see."}], []:
        await lab.write(mated(), job={"customer": "Zeta", "section": sections}).amend()
        job = lab.evaluation.job()
        assert (job.customer, len(job.section)) == ("Acme", len(sections))


async def test_one_without_a_customer_lists_none_that_was_issued_to_somebody(lab, pages_of):
    await lab.write(mated(), words="match", id="zeta-lock").run()
    open_lab(lab.store)["zeta-lock"].authorise(EVALUATOR, lab_file=lab_file(lab, customer="Zeta"))
    await lab.write(mated(), words="match", job={"order": "7"}).run()
    assert "zeta" not in all_that_is_sent(draft(lab), pages_of).lower()


def test_the_documented_job_is_valid():
    text = re.search("```toml\n(.*?)```", (ROOT / "docs/jobs.md").read_text("utf-8"), re.S)[1]
    assert JobTable.model_validate(tomllib.loads(text)["job"]).declared
