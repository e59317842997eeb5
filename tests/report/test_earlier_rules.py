"""Records that rules 1 made: what differs today is told of, and never taken for tampering."""

import json
import re
from zipfile import ZipFile

import pytest

from biorig import Rule
from biorig.errors import CannotWork
from biorig.lab.reports import draft as reporting
from biorig.lab.reports import issue as issuing
from biorig.lab.reports.verify import verify_bundle
from biorig.method.vocabulary import RULES
from biorig.report.evidence import bundle
from tests.report.forging import Forgery, hashed_anew
from tests.report.helpers import draft, issue, lab_file, members_of, model_of, words_of
from tests.report.rules_1 import ARCHIVE
from tests.support.lab import EVALUATOR, mated, open_lab


@pytest.fixture
def old(lab):
    with ZipFile(ARCHIVE) as archive:
        archive.extractall(lab.folder)
    return lab


@pytest.fixture
def forgery(old):
    return Forgery(open_lab(old.store)["withdrawn"].call(issuing.issued, number=1), old.folder)


def changes(audit):
    assert (audit.problem, audit.sound) == (None, not audit.rule_changes)
    return [
        (re.sub(r"[\d/].*", "", c.record).strip(), c.recorded, c.today, c.rule and c.rule.name)
        for c in audit.rule_changes
    ]


def test_findings_that_agree_are_sound(old):
    open_lab(old.store)["clean"].export_issue(1, out=old.folder / "out")
    for what in "clean", "clean/evidence.zip", "out/evidence.zip":
        done = old.cli("verify", what)
        assert (done.returncode, "clean: sound." in done.stdout) == (0, True)
    assert "does not say whether the lab has other evaluations" in done.stdout


def test_a_store_gives_both_verdicts_and_the_rule(old):
    lost = "PASS", "INCONCLUSIVE", "doubtful_trials"
    assert changes(open_lab(old.store)["withdrawn"].verify()) == [
        ("event", *lost),
        ("report withdrawn", *lost),
        ("the cached status", *lost),
    ]
    done = old.cli("verify", "flawless")
    assert done.returncode == 3
    assert re.search(
        r"rules 1: FAIL \(event \d+.* today's rules 2: INCONCLUSIVE. Rule too_few_for_bound",
        done.stdout,
    )
    assert "sound" not in done.stdout.lower()


def test_a_figure_that_differs_is_named(old):
    forgery = Forgery(open_lab(old.store)["clean"].call(issuing.issued, number=1), old.folder)
    findings = forgery.members["findings.json"].replace(b'"bound": null', b'"bound": 0.5', 1)
    members = bundle.digests(forgery.members | {"findings.json": findings})
    audit = forgery.audit(
        findings_json=findings, **forgery.signed_anew(forgery.lines, members=members)
    )
    assert changes(audit) == [("findings.json", "PASS", "PASS", None)]
    assert "0.5 for tests > mated > rates > frr > bound" in audit.rule_changes_in_words[0]


def test_a_cached_verdict_is_told_of_and_replaced(old):
    found = changes(open_lab(old.store)["certain"].verify())
    assert found == [("the cached status", "INCONCLUSIVE", "FAIL", "certain")]
    assert open_lab(old.store)["certain"].verify().sound


def test_an_old_issue_keeps_its_bundle_which_gives_both_verdicts(old):
    open_lab(old.store)["withdrawn"].export_issue(1, out=old.folder / "out")
    again, then = (
        members_of((old.folder / folder / "evidence.zip").read_bytes())
        for folder in ("out", "withdrawn")
    )
    for members in again, then:  # the manifest names the version that packed it
        members["manifest.json"] = json.loads(members["manifest.json"]) | {"version": ""}
        del members["manifest.sig"]
    assert again == then
    lost = "PASS", "INCONCLUSIVE", "doubtful_trials"
    assert changes(verify_bundle(old.folder / "out/evidence.zip")) == [
        (record, *lost) for record in ("event", "findings.json", "report.json")
    ]
    done = old.cli("verify", "withdrawn/evidence.zip", "--json")
    audit = json.loads(done.stdout)
    assert (done.returncode, audit["sound"], audit["problem"]) == (3, False, None)
    assert (audit["rules"], audit["verdict"]) == (1, "INCONCLUSIVE")


async def test_it_is_backed_up_ruled_on_and_reissued_under_todays_rules(old):
    first = open_lab(old.store)["withdrawn"].call(issuing.issued, number=1)
    assert open_lab(old.store).backup(old.folder / "backup", keys=old.folder / "keys") == 4
    (point,) = open_lab(old.store)["withdrawn"].status().open_points
    await open_lab(old.store)["withdrawn"].submit(Rule(point=point.id, upheld=False), EVALUATOR)
    open_lab(old.store)["withdrawn"].authorise(EVALUATOR, lab_file=lab_file(old))
    open_lab(old.store)["withdrawn"].export_issue(2, out=old.folder / "out")
    audit = verify_bundle(old.folder / "out/evidence.zip")
    assert (audit.rules, audit.verdict) == (RULES, "PASS")
    assert changes(audit) == [("event", "PASS", "INCONCLUSIVE", "doubtful_trials")]
    assert open_lab(old.store)["withdrawn"].call(issuing.issued, number=1) == first


async def test_a_report_says_that_the_chain_has_reasons(old):
    said = "kept reasons in its chain as they were typed (2 events)"
    assert said in old.cli("report", "withdrawn", "--out", "out").stderr
    words = words_of(open_lab(old.store)["withdrawn"].call(reporting.draft))
    assert (said in words, "the wrong finger" in words) == (True, True)
    assert not model_of(open_lab(old.store)["flawless"].call(reporting.draft))["reasons_in_chain"]
    await old.write(mated(min_trials=2), words="match").run()
    assert not model_of(draft(old))["reasons_in_chain"]


def test_tampering_with_an_old_bundle_is_still_tampering(forgery, old):
    findings, lines = forgery.members["findings.json"], forgery.lines
    assert changes(forgery.audit())
    failed = findings.replace(b'"verdict": "PASS"', b'"verdict": "FAIL"')
    assert "not the file that was signed" in forgery.audit(findings_json=failed).problem
    assert old.cli("verify", forgery.path).returncode == 1
    backdated = hashed_anew([re.sub(rb'"at":"\d{4}', b'"at":"1999', line) for line in lines])
    assert "not as it was signed" in forgery.audit(backdated).problem

    # No rules give other counts of what the TOE answered, whoever signs for them.
    fewer = findings.replace(b'"withdrawn": 1', b'"withdrawn": 0')
    members = bundle.digests(
        {"findings.json": fewer, "profile.json": forgery.members["profile.json"]}
    )
    audit = forgery.audit(findings_json=fewer, **forgery.signed_anew(lines, members=members))
    assert "has 0 for tests > others > withdrawn" in audit.problem

    report = forgery.files["report.json"].replace(b'"verdict": "PASS"', b'"verdict": "FAIL"')
    forgery.path.with_name("report.json").write_bytes(report)
    assert "different findings" in forgery.audit().problem


async def test_claiming_earlier_rules_gains_nothing_and_later_ones_ask_for_an_upgrade(lab):
    await lab.write(mated(max_test_non_matches=1), words="non_match").run()
    forgery = Forgery(draft(lab), lab.folder)
    stated = json.loads(forgery.members["findings.json"]) | {"verdict": "PASS", "rules": 1}

    def audit(lines, findings=forgery.members["findings.json"], **manifest):
        members = {"findings.json": findings, "profile.json": forgery.members["profile.json"]}
        lines, manifest = hashed_anew(lines), manifest | {"members": bundle.digests(members)}
        return forgery.audit(
            lines, findings_json=findings, **forgery.signed_anew(lines, **manifest)
        )

    def claiming(rules, tag=b'"finished"', verdict=b"PASS"):
        return [
            line.replace(b'"rules":%d' % RULES, b'"rules":%d' % rules).replace(b"FAIL", verdict)
            if tag in line
            else line
            for line in forgery.lines
        ]

    as_old = {"findings": json.dumps(stated).encode(), "format": "biorig evidence 1", "rules": 1}
    assert "has PASS for verdict" in audit(forgery.lines, **as_old).problem
    assert "records PASS for TEST mated" in audit(claiming(1), **as_old).problem
    # Someone who writes a whole journal anew can claim them, and is still shown the FAIL.
    rewritten = audit(claiming(1, b'"event"'), **as_old)
    assert (rewritten.sound, rewritten.verdict) == (False, "FAIL")

    with pytest.raises(CannotWork, match=r"event \d+ was made under rules 99.* upgrade"):
        audit(claiming(99, verdict=b"FAIL"))
    with pytest.raises(CannotWork, match="upgrade"):
        audit(forgery.lines, rules=99, format="biorig evidence 99", unknown=True)
    done = lab.cli("verify", forgery.path)
    assert (done.returncode, "upgrade" in done.stderr) == (4, True)


async def test_a_journal_of_later_rules_is_not_judged_by_these(lab, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("biorig.runner.run.RULES", RULES + 1)
        later.setattr("biorig.method.verdict.product.RULES", RULES + 1)
        await lab.write(mated(min_trials=2), words="match").run()
    for command in ("status", "e"), ("verify", "e"), ("run", lab.file):
        done = lab.cli(*command)
        assert (done.returncode, "upgrade" in done.stderr) == (4, True)


async def test_a_cache_that_claims_earlier_rules_is_never_shown(lab):
    await lab.write(mated(max_test_non_matches=1), words="non_match").run()
    await issue(lab)
    assert [event.get("rules") for event in lab.events() if event["event"] == "issued"] == [RULES]
    ((cache,),) = lab.sql("SELECT summary FROM evaluations")
    forged = json.loads(cache) | {"verdict": "PASS", "rules": 1}
    lab.sql("UPDATE evaluations SET summary = ?", json.dumps(forged).encode())
    assert lab.status().verdict == "FAIL"
    audit = lab.evaluation.verify()
    assert (audit.verdict, changes(audit)) == ("FAIL", [])
