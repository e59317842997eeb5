"""Samples, export, erasure and backups."""

import asyncio
import json
import sqlite3
from base64 import b64encode
from contextlib import closing
from dataclasses import replace

import pytest

from biorig.errors import BadInput
from biorig.lab.devices import simulate
from biorig.store.journal.journal import Journal
from biorig.store.store import Store
from tests.support.lab import EVALUATOR, TESTER, attack, ef01, mated, non_mated, open_lab

CREW = "id,person,name\nleft-0451,Q0451,Zebedee Quux\nright-0451,Q0451,\nother,,Nobody\nthird,,"
CAMERA = {
    "adapter": "camera",
    "settle_s": 0,
    "matcher": {"kind": "simulated"},
    "simulator": {"fta": 0, "fnmr": 0, "fmr": 0},
}


def all_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def secrets_of(lab, subject_number=0):
    person = lab.events()[0]["crew"][subject_number]["person"]
    queries = ("wrapped FROM person_keys", "sealed FROM vault", "sealed FROM samples")
    return [row[0] for q in queries for row in lab.sql(f"SELECT {q} WHERE person = ?", person)]


async def erase(lab, person, why=TESTER):
    return await lab.with_file.erase(person, why)


async def test_samples_are_kept_only_where_the_profile_asks(lab):
    await lab.write(mated(), bench=CAMERA).run()
    assert lab.sql("SELECT * FROM samples") == []  # and the template went with its reference


async def test_after_an_erasure_nothing_of_the_person_is_left(lab):
    tests = mated(min_subjects=3), mated(id="later", min_hours_after_enrolment=1, min_subjects=3)
    before = await lab.write(*tests, crew=CREW, bench=CAMERA, profile={"keep_samples": True}).run()
    assert b"PNG" not in all_bytes(lab.store)
    files = lab.evaluation.export_person("Q0451", out=lab.folder / "out")
    document = json.loads(files[0].read_text())
    assert document["subjects"][0]["name"] == "Zebedee Quux"
    assert {each["subject"] for each in document["attempts"]} == {"left-0451", "right-0451"}
    assert sorted(file.suffix for file in files) == [".bin"] * 2 + [".json"] + [".png"] * 4
    secrets = secrets_of(lab)
    assert len(secrets) > 8

    with closing(sqlite3.connect(lab.store / "biorig.db")) as other_program:
        other_program.execute("SELECT * FROM vault").fetchall()  # which keeps the WAL in being
        done = await erase(lab, "left-0451", replace(TESTER, reason="Zebedee (Q0451) asked"))
        assert (lab.store / "biorig.db-wal").exists()
        left = all_bytes(lab.store)
    assert not [secret for secret in secrets if secret[:32] in left]
    assert not [word for word in (b"Zebedee", b"Quux", b"Q0451", b"-0451") if word in left]
    assert (done.failed, list((lab.folder / "out").iterdir())) == ([], [])
    assert "crew.csv" in done.beyond_reach[0]

    after = lab.status()
    assert lab.evaluation.verify().sound
    assert (after.verdict, after.tests[0]) == (before.verdict, before.tests[0])
    assert {a.subject for a in lab.attempts()} == {*done.pseudonyms, "other"}


async def test_someone_who_is_also_staff_stays_named_as_such(lab):
    await lab.write(mated(), crew=CREW, words="match").run(by="zebedee quux")
    assert any("as a tester" in each for each in (await erase(lab, "Q0451")).beyond_reach)
    assert not any("as a tester" in each for each in (await erase(lab, "other")).beyond_reach)


async def test_an_attacker_from_the_crew_is_erased_too(lab):
    lab.write(attack(controls=0), crew=CREW, words="non_match")
    await lab.run(attacker="Nobody")
    assert lab.attempts("trial")[0].attacker == "other"
    await erase(lab, "other")
    assert b"Nobody" not in all_bytes(lab.store)


async def test_keys_leave_no_stale_copy_in_a_large_crew(lab):
    await lab.write(mated(), crew=600, words="match").run()
    for number in (0, 299, 599):
        key = secrets_of(lab, number)[0]
        await erase(lab, f"S{number + 1}")
        assert key not in all_bytes(lab.store)
    assert lab.status().verdict == "PASS"


async def test_an_erasure_reaches_the_toe_or_says_that_it_did_not(lab):
    test = non_mated(min_subjects=3, min_trials=9)
    with simulate("ef01", ["fta=0"], memory=lab.folder / "flash") as port:
        bench = {"adapter": "ef01", "port": port}
        lab.write(test, bench=bench)
        await asyncio.to_thread(lab.cli, "run", lab.file, keys="\n\n\nq\n")
        assert len(list((lab.folder / "flash").iterdir())) == 3
        assert (await erase(lab, "S1")).failed == []
        assert len(list((lab.folder / "flash").iterdir())) == 2
    lab.write(test, bench=bench | {"port": str(lab.folder / "unplugged")})
    done = lab.cli("erase", lab.file, "S2", "--reason", "asked")
    assert (done.returncode, "NOT REACHED: 1 reference(s) on the TOE" in done.stdout) == (4, True)


async def test_a_row_that_was_left_behind_does_not_bring_them_back(lab):
    test = mated(min_subjects=2)
    await lab.write(test, words="match").run(present=["S1"])
    await erase(lab, "S2")
    with pytest.raises(BadInput, match="someone who was erased"):
        await lab.run()
    with pytest.raises(BadInput, match="someone who was erased"):
        await lab.amend()
    assert (await lab.write(test, crew="id\nS1\nS3", words="match match").run()).verdict == "PASS"


async def test_an_old_backup_does_not_bring_an_erased_person_back(lab):
    old, keys, new = lab.folder / "old.db", lab.folder / "safe/keys", lab.folder / "new"
    await lab.write(mated(min_subjects=3), crew=CREW, words="match match").run()
    open_lab(lab.store).backup(old, keys=keys)
    with Store(lab.store) as store:
        key = Journal.named(store, "e").person_keys()[lab.events()[0]["crew"][0]["person"]]
    assert key not in old.read_bytes()
    assert b64encode(key) in keys.read_bytes()
    await erase(lab, "Q0451")
    assert b64encode(key) not in all_bytes(keys.parent)

    with pytest.raises(BadInput, match="only an evaluator"):
        open_lab(new).restore(old, TESTER, keys=keys)
    with pytest.raises(BadInput, match="restore into a new"):
        open_lab(lab.store).restore(old, EVALUATOR, keys=keys)
    open_lab(new).restore(old, EVALUATOR, keys=keys)
    assert {a.subject[:2] for a in open_lab(new)["e"].attempts()} == {"s-", "ot"}
    lab.store = new
    lab.write(mated(min_subjects=3), crew="id,name\nother,Nobody\nthird,", words="match " * 3)
    (point,) = (await lab.run()).open_points
    assert point.kind == "restored"
    assert (await lab.do("rule", point=point.id, upheld=False)).verdict == "PASS"
    assert "restored" in [event["event"] for event in lab.events()]


async def test_a_key_file_that_is_too_old_is_refused(lab):
    await lab.write(mated(), words="match").run()
    open_lab(lab.store).backup(lab.folder / "1.db", keys=lab.folder / "old-keys")
    await lab.write(mated(), crew=4, words="match").amend()
    open_lab(lab.store).backup(lab.folder / "2.db", keys=lab.folder / "keys")
    with pytest.raises(BadInput, match="lacks keys"):
        open_lab(lab.folder / "new").restore(
            lab.folder / "2.db", EVALUATOR, keys=lab.folder / "old-keys"
        )
    assert not (lab.folder / "new").exists()


def test_a_backup_during_a_run_holds_all_that_was_shown(lab):
    lab.write(mated(min_trials=100_000), words="match " * 100_000)
    with lab.start("run", lab.file, "--follow") as process:
        shown = [json.loads(process.stdout.readline())["seq"] for _ in range(50)]
        done = lab.cli("backup", "--out", "b/1.db", "--keys", "keys")
        process.kill()
    assert done.returncode == 0
    why = "--reason", "the disk broke", "--role", "evaluator"
    assert lab.cli("restore", "b/1.db", "--keys", "keys", "--store", "new", *why).returncode == 0
    assert [a.seq for a in open_lab(lab.folder / "new")["e"].attempts()][:50] == shown
    assert open_lab(lab.folder / "new")["e"].verify().sound


async def test_a_witness_keeps_a_picture_of_each_attack(lab):
    with simulate("camera") as source:
        bench = ef01(witness={"source": source, "settle_s": 0})
        await lab.write(attack(min_trials=2), bench=bench).run()
    attacks = [a.seq for a in lab.attempts("trial")]
    assert [e["attempt"] for e in lab.events() if e["event"] == "kept"] == attacks
    (file,) = lab.evaluation.export_pictures(attacks[0], out=lab.folder)
    assert file.read_bytes().startswith(b"\x89PNG")
    assert lab.evaluation.verify().sound
    lab.sql("DELETE FROM samples WHERE name = ?", str(attacks[1]))
    assert f"witness picture of event {attacks[1]} is missing" in lab.evaluation.verify().problem


async def test_a_trace_is_vouched_for_by_its_event(lab):
    await lab.write(mated(), bench=ef01()).run()
    seq = lab.attempts("trial")[0].seq
    times = [line.ms for line in lab.evaluation.trace(seq)]
    assert times == sorted(times)
    assert times[0] < 0 < times[-1]
    lab.sql("UPDATE traces SET body = '[]' WHERE seq = ?", seq)
    assert f"trace of event {seq} is missing or altered" in lab.evaluation.verify().problem
