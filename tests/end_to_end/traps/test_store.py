"""Ways in which a copy, a backup or a table could lose a result or override a person's will."""

import json
import shutil

from tests.support.lab import EVALUATOR, TESTER, mated, open_lab


def test_db_without_wal(lab):
    lab.write(mated(min_trials=100_000), words="match " * 100_000)
    with lab.start("run", lab.file, "--follow") as process:
        shown = [json.loads(process.stdout.readline())["seq"] for _ in range(40)]
        process.kill()
    shutil.copytree(lab.store, lab.folder / "whole")
    shutil.copytree(lab.store, lab.folder / "copy", ignore=shutil.ignore_patterns("*-wal", "*-shm"))
    for store in (lab.store, lab.folder / "whole"):
        assert open_lab(store)["e"].verify().sound
        assert [each.seq for each in open_lab(store)["e"].attempts()][:40] == shown

    assert lab.cli("verify", "e", "--store", "copy").returncode != 0
    resumed = lab.cli("run", lab.file, "--store", "copy")
    assert (resumed.returncode, "`biorig restore`" in resumed.stderr) == (4, True)


async def test_a_lab_that_lost_its_log_goes_on_by_a_restore(lab):
    await lab.write(mated(min_subjects=3), words="match " * 3).run(present=["S1"])
    before = (lab.store / "biorig.db").read_bytes()
    await lab.run(present=["S2"])
    (lab.store / "biorig.db").write_bytes(before)
    done = lab.cli("backup", "--out", "left.db", "--keys", "keys")
    assert (done.returncode, "not whole" in done.stderr) == (0, True)
    lab.store = lab.folder / "new"
    open_lab(lab.store).restore(lab.folder / "left.db", EVALUATOR, keys=lab.folder / "keys")
    assert (await lab.run()).state == "finished"
    assert "restored" in [event["event"] for event in lab.events()]


async def test_future_consent(lab):
    crew = "id,person,consent\nS1,A,2099-06-01\nS2,B,yes\nS3,B,\nS4,C,yes"
    await lab.write(mated(min_subjects=4), crew=crew, words="match " * 4).run()
    assert {each.subject for each in lab.attempts()} == {"S4"}


async def test_restore_forgets_withdrawal(lab):
    await lab.write(mated(min_subjects=3), words="match " * 3).run(present=["S1"])
    open_lab(lab.store).backup(lab.folder / "b.db", keys=lab.folder / "keys")
    await lab.do("withdraw_consent", TESTER, person="S2")
    lab.store = lab.folder / "new"
    open_lab(lab.store).restore(lab.folder / "b.db", EVALUATOR, keys=lab.folder / "keys")
    await lab.run()
    assert {each.subject for each in lab.attempts()} == {"S1", "S3"}
    assert lab.evaluation.outstanding().have_left == ["S2"]


async def test_failed_backup_blocks_erase(lab):
    await lab.write(mated(), words="match").run()
    (lab.folder / "typo").touch()
    for keys in ("typo/keys", "k" * 250):
        assert lab.cli("backup", "--out", "b.db", "--keys", keys).returncode != 0
    done = await lab.with_file.erase("S1", TESTER)
    assert (done.failed, "their key in" in str(done.beyond_reach)) == ([], False)
