"""A SQLite database that holds less than was shown is not taken for whole."""

import shutil

import pytest

from biorig.store.store import Incomplete, Store
from tests.support.lab import EVALUATOR, LabFolder, mated, open_lab

TEST = mated(min_subjects=3, max_test_non_matches=1)


@pytest.fixture
async def lab(tmp_path):
    """It has failed, and `older` is its folder from before that."""
    lab = LabFolder(tmp_path).write(TEST, words="match " + "non_match " * 6)
    await lab.run(present=["S1"])
    shutil.copytree(lab.store, lab.folder / "older")
    open_lab(lab.store).backup(lab.folder / "backup.db", keys=lab.folder / "keys")
    assert (await lab.run()).verdict == "FAIL"
    return lab


async def assert_refused(lab, cause):
    assert cause in lab.evaluation.verify().problem
    for use in (lab.status, lab.attempts, lambda: lab.evaluation.report(out=lab.folder)):
        with pytest.raises(Incomplete, match=cause):
            use()
    with pytest.raises(Incomplete, match=cause):
        await lab.write(TEST, words="match " * 3).run()


async def test_a_database_that_was_swapped_for_an_older_copy(lab):
    shutil.copy(lab.folder / "older/biorig.db", lab.store)
    await assert_refused(lab, "an older copy")


async def test_a_database_that_was_copied_with_nothing_but_its_key(lab):
    (lab.store / "biorig.db-marks").unlink()
    await assert_refused(lab, "marks is missing")


@pytest.mark.parametrize("in_a_new_folder", [False, True])
async def test_a_backup_that_was_renamed(lab, in_a_new_folder):
    if in_a_new_folder:
        (folder := lab.folder / "new").mkdir()
        lab.store = folder
    shutil.copy(lab.folder / "backup.db", lab.store / "biorig.db")
    await assert_refused(lab, "is a backup")


async def test_an_evaluation_that_was_lost_whole_does_not_begin_again(lab):
    shutil.copy(lab.store / "biorig.db", lab.folder / "one.db")
    await lab.write(mated(), words="match", id="second").run()
    shutil.copy(lab.folder / "one.db", lab.store / "biorig.db")
    with pytest.raises(Incomplete, match="lacks an evaluation"):
        await lab.run()


@pytest.mark.parametrize("marks", ["behind", "zeroed", "torn", "cut"])
async def test_what_a_power_cut_can_do_to_the_marks_is_no_alarm(lab, marks):
    older = (lab.folder / "older/biorig.db-marks").read_bytes()
    left = {"behind": older, "zeroed": bytes(16), "torn": older[:9] + b"\x7f" + older[10:]}
    (lab.store / "biorig.db-marks").write_bytes(left.get(marks, older[:11]))
    assert lab.evaluation.verify().sound


async def test_a_restored_store_has_its_marks(lab):
    open_lab(lab.folder / "new").restore(
        lab.folder / "backup.db", EVALUATOR, keys=lab.folder / "keys"
    )
    lab.store = lab.folder / "new"
    lab.sql("DELETE FROM events WHERE seq = (SELECT max(seq) FROM events)")  # the restoring
    lab.sql("UPDATE evaluations SET summary_seq = 0")
    assert "an older copy" in lab.evaluation.verify().problem


async def test_a_lab_that_lost_the_store_key_restores_its_database_and_log(tmp_path):
    lab, keys = (
        LabFolder(tmp_path / "other").write(TEST, words="non_match " * 9),
        tmp_path / "its-keys",
    )
    await lab.run_until(1)
    open_lab(lab.store).backup(lab.folder / "backup.db", keys=keys)
    with Store(lab.store) as held:  # which keeps the newest events in the WAL
        held.keys()
        await lab.run()
        made = lab.attempts()
        (lab.store / "biorig-store.key").unlink()
        open_lab(lab.folder / "new").restore(lab.store / "biorig.db", EVALUATOR, keys=keys)
    lab.store = lab.folder / "new"
    assert (lab.status().verdict, lab.attempts()) == ("FAIL", made)
