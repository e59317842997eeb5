"""A lab that upgrades in the midst of its work, from format 0001 and rules 1."""

import json

import pytest

from biorig.lab.reports.verify import verify_bundle
from biorig.server.benches.config import Config
from biorig.server.server import Server
from biorig.store.journal import summaries
from biorig.store.journal.journal import Journal
from biorig.store.store import Store
from tests.report.helpers import members_of
from tests.stored_formats.stores import VISITS, unpack
from tests.support.lab import EVALUATOR, TESTER, open_lab


@pytest.fixture(autouse=True)
def visits(lab):
    unpack(VISITS, lab)


def made(records):
    return [(each.seq, each.subject, each.claim, each.outcome) for each in records]


def made_then(lab):
    lines = map(json.loads, (lab.folder / "attempts.jsonl").read_text().splitlines())
    return [(each["seq"], each["subject"], each["claim"], each["outcome"]) for each in lines]


async def finish(lab):
    then = made_then(lab)
    assert any(claim for _, _, claim, _ in then)
    status = await lab.run()
    assert (status.state, status.trials_done) == ("finished", 12)
    assert made(lab.attempts())[: len(then)] == then
    assert lab.evaluation.verify().sound
    return status


async def test_a_half_run_evaluation_is_resumed_to_its_end(lab):
    assert "S2 used the wrong finger" in [entry.reason for entry in lab.evaluation.log()]
    assert (await finish(lab)).verdict == "PASS"


async def test_its_backup_is_restored_without_the_erased_person_and_resumed(lab):
    new = lab.folder / "new"
    if isinstance(lab.store, str):
        lab.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        new = lab.store
    old = lab.folder / "backup.db"
    assert open_lab(new).restore(old, EVALUATOR, keys=lab.folder / "keys") == 3
    lab.store = new
    with Store(new) as store:
        names = {each.id for each in Journal.named(store, "e").particulars().values()}
    assert names == {"S1", "S2", "S3", "S4", "S5"}
    await finish(lab)


def test_an_issued_report_stays_byte_for_byte_and_the_lab_keeps_its_key(lab):
    pem, fingerprint = open_lab(lab.store).signing_key.public()
    assert pem == (lab.folder / "lab.pem").read_text()
    open_lab(lab.store)["pictured"].export_issue(1, out=lab.folder / "again")
    then, now = (lab.folder / each / "evidence.zip" for each in (".", "again"))
    assert members_of(now.read_bytes()) == members_of(then.read_bytes())
    audit = verify_bundle(now, fingerprint)  # it holds the files' digests
    assert (audit.problem, len(audit.checked)) == (None, 3)


def test_with_a_new_key_an_earlier_issue_has_the_same_report_under_the_new_signature(lab):
    old = open_lab(lab.store).signing_key.replace()
    _, new = open_lab(lab.store).signing_key.public()
    open_lab(lab.store)["pictured"].export_issue(1, out=lab.folder / "again")
    then, now = (verify_bundle(lab.folder / each / "evidence.zip") for each in (".", "again"))
    assert (then.signer, now.signer, now.problem) == (old, new, None)
    assert new != old
    assert (now.head, len(now.checked)) == (then.head, 3)


def test_a_verdict_of_the_old_rules_is_never_shown(lab):
    assert b'"verdict":"PASS"' in lab.sql("SELECT summary FROM evaluations WHERE key = 1")[0][0]
    assert open_lab(lab.store)["steered"].status().verdict != "PASS"


@pytest.mark.parametrize("is_served", [False, True])
def test_each_status_is_derived_again_and_then_cached(lab, is_served):
    with Store(lab.store) as store:
        assert [each.status for each in summaries.read(store)] == [None] * 3
        if is_served:
            shown = reversed(Server(lab.store, Config(None)).listed())
        else:
            shown = [open_lab(lab.store)[id_].status() for id_ in store.keys()]  # noqa: SIM118
        verdicts = [each.verdict for each in shown]
        assert [each.status.verdict for each in summaries.read(store)] == verdicts


async def test_a_journal_that_todays_rules_judge_otherwise_is_backed_up_and_restored(lab):
    await lab.do("withdraw_consent", TESTER, person="S5")  # into the key file of format 0001
    assert open_lab(lab.store)["steered"].verify().rule_changes
    files = {"out": lab.folder / "today.db", "keys": lab.folder / "keys"}
    open_lab(lab.store).backup(**files)
    open_lab(lab.folder / "new").restore(files["out"], EVALUATOR, keys=files["keys"])
    audit = open_lab(lab.folder / "new")["steered"].verify()
    assert (audit.problem, bool(audit.rule_changes)) == (None, True)
