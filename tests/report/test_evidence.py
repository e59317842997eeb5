"""A bundle verifies as it was made, and no other way."""

import asyncio
import json
import re
import shutil
import subprocess
from contextlib import suppress
from random import Random

import pytest

from biorig.errors import BadInput
from biorig.lab.reports import issue as issuing
from biorig.lab.reports.verify import verify_bundle
from biorig.report.evidence import bundle
from tests.report.forging import Forgery, hashed_anew
from tests.report.helpers import draft, issue
from tests.support.lab import LabFolder, attack, mated, open_lab


@pytest.fixture(scope="module")
def issued(tmp_path_factory):
    """The lab, and the files of its report of a FAIL."""
    lab = LabFolder(tmp_path_factory.mktemp("issued"))
    tests = mated(min_trials=2, max_test_non_matches=1), attack(controls=0)
    asyncio.run(lab.write(*tests, words="match non_match non_match").run())
    asyncio.run(issue(lab))
    return lab, lab.evaluation.call(issuing.issued, number=1)


@pytest.fixture
def forgery(issued, tmp_path):
    return Forgery(issued[1], tmp_path)


def backdated(lines, n):
    return [*lines[:n], re.sub(rb'"at":"\d{4}', b'"at":"1999', lines[n], count=1), *lines[n + 1 :]]


def swapped(lines, n):
    return [*lines[:n], *lines[n : n + 2][::-1], *lines[n + 2 :]]


def test_it_verifies_with_no_store(issued, forgery, tmp_path):
    lab, files = issued
    assert hashed_anew(forgery.lines) == forgery.lines
    pem, fingerprint = open_lab(lab.store).signing_key.public()
    for name, data in (files | {"lab.pem": pem.encode()}).items():
        (tmp_path / name).write_bytes(data)
    done = LabFolder(tmp_path).cli("verify", "evidence.zip", "--key", "lab.pem", "--json")
    audit, model = json.loads(done.stdout), json.loads(files["report.json"])
    assert (done.returncode, audit["verdict"], audit["signer"]) == (0, "FAIL", fingerprint)
    assert (audit["report"], audit["head"]) == (model["id"], model["head"])
    assert (audit["authorised_by"], len(audit["checked"])) == ("the evaluator", 4)
    assert not (tmp_path / "biorig-data").exists()
    assert forgery.audit(key=fingerprint.upper()).sound
    assert "not the key that was given" in forgery.audit(key="0" * 64).problem
    with pytest.raises(BadInput, match="no Ed25519 public key"):
        forgery.audit(key=tmp_path / "report.json")


def test_openssl_accepts_the_signature(forgery, tmp_path, lacking):
    if not shutil.which("openssl"):
        lacking("openssl")
    for name, data in forgery.members.items():
        (tmp_path / name).write_bytes(data)
    options = "-verify -pubin -inkey signer.pem -rawin -in manifest.json -sigfile manifest.sig"
    assert subprocess.run(["openssl", "pkeyutl", *options.split()], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("cover_up", [list, hashed_anew])
@pytest.mark.parametrize(
    "tamper", [backdated, swapped, lambda lines, n: lines[:n] + lines[n + 1 :]], ids=list("bsd")
)
def test_any_event_that_is_changed_moved_or_dropped_is_named(forgery, tamper, cover_up):
    assert len(forgery.lines) > 12
    for n in range(len(forgery.lines) - (tamper is not backdated)):
        problem = forgery.audit(cover_up(tamper(forgery.lines, n))).problem
        assert problem.startswith(f"event {n + 1} ")


def test_an_end_that_is_cut_off_or_added_is_named(forgery):
    lines = forgery.lines
    for n in range(len(lines)):
        assert f"ends at event {n}," in forgery.audit(lines[:n]).problem
    assert f"event {len(lines)} cannot" in forgery.audit([*lines[:-1], lines[-1][:-9]]).problem
    longer = hashed_anew([*lines, lines[-1]])
    assert f"event {len(longer)} comes after" in forgery.audit(longer).problem


def test_in_a_long_journal_a_stretch_is_named(issued, tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "MAX_MARKS", 3)
    forgery = Forgery(issued[0].evaluation.call(issuing.issued, number=1), tmp_path)
    problem = forgery.audit(hashed_anew(backdated(forgery.lines, 8))).problem
    first, last = map(int, re.match(r"one of events (\d+) to (\d+) ", problem).groups())
    assert 1 < first <= 9 <= last < len(forgery.lines)


@pytest.mark.parametrize("file", ["findings.json", "report.json"])
@pytest.mark.parametrize(
    ("alter", "problem"),
    [
        (lambda s: s.update(verdict="PASS"), "has PASS for verdict, and the journal gives FAIL"),
        (lambda s: s["tests"][0].update(verdict="PASS"), "PASS for tests > mated > verdict"),
        (lambda s: s["tests"][0]["rates"][0].update(count=0), "rates > frr > count"),
        (lambda s: s["tests"][0]["rates"][0].update(value=0.49), "0.49 for tests > mated > rates"),
        (lambda s: s["tests"][0]["rates"][0].update(bound=0.0), "rates > frr > bound"),
        (lambda s: s["tests"][0]["limits"][0].update(count=0), "limits > MAX_TEST_NON_MATCHES"),
        (lambda s: s["tests"][0]["settings"][0]["trials"].update(match=2), "k > trials match"),
        (lambda s: s["tests"][1].update(meaning="vulnerable"), "attack > meaning"),
        (lambda s: s.update(state="aborted"), "aborted for state"),
        (lambda s: s["tests"].pop(), "1 for the number of tests"),
        (lambda s: s.update(simulated=False), "simulated"),
        (lambda s: s.update(not_tested=[]), "not_tested"),
    ],
)
def test_an_altered_verdict_is_named(forgery, file, alter, problem):
    document = json.loads((forgery.members | forgery.files)[file])
    alter(document.get("status", document))
    if file == "report.json":
        forgery.path.with_name(file).write_text(json.dumps(document))
    else:
        forgery.members[file] = json.dumps(document)
    found = forgery.audit().problem
    assert found.startswith(file)
    assert problem in found


@pytest.mark.parametrize(
    ("alter", "problem"),
    [
        (lambda r: None, None),
        (lambda r: r["rates"]["headline"][0]["rate"].update(value=0.0), "headline > mated > rate"),
        (lambda r: r["rates"]["headline"].pop(0), "rates headline"),
        (lambda r: r["rates"]["tests"][0]["rates"][0].update(total=99), "frr > total"),
        (lambda r: r["rates"]["tests"][1]["worst_species"].clear(), "attack > worst_species"),
        (lambda r: r["profile"]["test"][0].update(max_attempts=1), "MAX_ATTEMPTS was 3"),
        (lambda r: r["toe"].update(version="2"), "has 2 for toe version"),
        (lambda r: r.update(head="0" * 64), "for head"),
        (lambda r: r.update(authorisation={"by": "A", "reason": "", "replaces": None}), "for auth"),
    ],
)
def test_a_wrong_report_is_not_sound_although_it_was_signed(issued, tmp_path, alter, problem):
    forgery = Forgery(draft(issued[0]), tmp_path)
    report = json.loads(forgery.files["report.json"])
    alter(report)
    forgery.path.with_name("report.json").write_bytes(text := json.dumps(report).encode())
    lines, files = forgery.lines, bundle.digests({"report.json": text})
    audit = forgery.audit(lines, **forgery.signed_anew(lines, report_files=files))
    assert audit.sound if problem is None else problem in audit.problem


@pytest.mark.parametrize("name", ["report.pdf", "report.html", "report.json"])
def test_an_altered_report_beside_it_is_named(forgery, name):
    forgery.path.with_name(name).write_bytes(forgery.files[name] + b" ")
    assert forgery.audit().problem == f"{name} is not the file that was signed"


def test_the_other_members_are_covered(forgery):
    members, audit = forgery.members, forgery.audit
    looser = members["profile.json"].replace(b'non_matches": 1', b'non_matches": 9')
    assert "MAX_TEST_NON_MATCHES was 1 and is now 9" in audit(profile_json=looser).problem
    assert "its signature" in audit(manifest_json=members["manifest.json"] + b" ").problem
    assert "does not cover" in audit(verdict_txt=b"PASS").problem
    for name in (name.replace(".", "_") for name in members):
        assert "is missing" in audit(**{name: None}).problem
        assert not audit(**{name: b"{}"}).sound


def test_a_forger_with_another_key_must_still_follow_the_method(forgery, issued):
    def problem(lines, **manifest):
        lines = hashed_anew(lines)
        return forgery.audit(lines, **forgery.signed_anew(lines, **manifest)).problem

    lines = forgery.lines
    assert problem(lines) is None
    ours = open_lab(issued[0].store).signing_key.public()[1]
    assert "its signer is" in forgery.audit(key=ours, **forgery.signed_anew(lines)).problem
    bad = next(n for n, line in enumerate(lines) if b"NON_MATCH" in line)
    mended = [*lines[:bad], lines[bad].replace(b"NON_MATCH", b"MATCH"), *lines[bad + 1 :]]
    assert "records FAIL for TEST mated, and the ATTEMPTs give PASS" in problem(mended)
    words = "records Vulnerable for TEST attack, and the ATTEMPTs give Resisted"
    assert words in problem(
        [line.replace(b'"attack":"FAIL"', b'"attack":"PASS"') for line in lines]
    )
    assert "TRIALs still due" in problem(lines[: bad - 1] + lines[bad + 1 :])
    assert "does not authorise" in problem(lines[:-1])
    assert "does not authorise" in problem(lines, report_files={})
    by_a_tester = lines[-1].replace(b'"role":"evaluator"', b'"role":"tester"')
    assert "does not authorise" in problem([*lines[:-1], by_a_tester])
    assert "signs no event" in forgery.audit([], **forgery.signed_anew(lines, marks={})).problem
    senseless = lines[-1].replace(b'"issued"', b'"revised"').partition(b'"report"')[0]
    assert "makes no sense" in problem([*lines, senseless + b'"profile":{}}}\n'])
    assert "\x1b" not in forgery.audit(**forgery.signed_anew(lines, **{"\x1b[2J": 1})).problem


def test_a_damaged_file_is_not_sound_and_never_a_crash(forgery):
    whole, random = forgery.files["evidence.zip"], Random(0)
    spots = [*random.sample(range(len(whole)), 40), *range(len(whole) - 200, len(whole))]
    found = []
    for spot in spots:
        forgery.path.write_bytes(whole[:spot] + bytes([whole[spot] ^ 0x11]) + whole[spot + 1 :])
        with suppress(BadInput):  # a size beyond the limits
            found.append(verify_bundle(forgery.path))
    assert {audit.verdict for audit in found} == {None, "FAIL"}  # some bytes of a zip mean nothing
    forgery.path.write_bytes(whole[:-30])
    done = LabFolder(forgery.path.parent).cli("verify", "evidence.zip")
    assert (done.returncode, "no whole zip file" in done.stdout) == (1, True)


def test_limits(forgery, monkeypatch):
    with pytest.raises(BadInput, match=r"findings\.json is above the limit of 16 MiB"):
        forgery.audit(findings_json=bytes(bundle.MAX_MEMBER_BYTES + 1))
    assert "far too many" in forgery.audit(**{f"{n:0999}": b"" for n in range(1100)}).problem
    monkeypatch.setattr(bundle, "MAX_EVENT_BYTES", 200)
    assert "event 1 cannot be read (it is too long)" in forgery.audit().problem
    monkeypatch.setattr(bundle, "MAX_JOURNAL_BYTES", 200)
    with pytest.raises(BadInput, match=r"journal\.jsonl is above"):
        forgery.audit()
    with forgery.path.open("wb") as file:
        file.truncate(bundle.MAX_BUNDLE_BYTES + 1)
    with pytest.raises(BadInput, match="1,024 MiB"):
        verify_bundle(forgery.path)
    forgery.path.unlink()
    with pytest.raises(BadInput, match="check the path"):
        verify_bundle(forgery.path)


async def test_the_key_moves_to_another_store(issued, lab):
    with pytest.raises(BadInput, match="no evaluation"):
        open_lab(lab.store).signing_key.public()
    await lab.write(mated(), words="match").run()
    assert (
        open_lab(lab.store).signing_key.public() != open_lab(issued[0].store).signing_key.public()
    )
    open_lab(issued[0].store).signing_key.save(out=(saved := lab.folder / "key.pem"))
    assert saved.stat().st_mode & 0o077 == 0
    with pytest.raises(BadInput, match="Ed25519 private key"):
        open_lab(lab.store).signing_key.use(file=lab.file)
    open_lab(lab.store).signing_key.use(file=saved)
    assert (
        open_lab(lab.store).signing_key.public() == open_lab(issued[0].store).signing_key.public()
    )
