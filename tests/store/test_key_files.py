"""The key file of a backup follows the store's withdrawals and erasures."""

import asyncio
import shutil
from dataclasses import replace

import pytest

from biorig import Listener
from biorig.errors import BadInput, CannotWork
from biorig.lab.core.notes import notes_of
from biorig.store import key_files
from biorig.store.journal.journal import Journal
from biorig.store.store import Store
from tests.api.served import Served
from tests.store.databases import only_sqlite
from tests.support.lab import EVALUATOR, TESTER, mated, open_lab

CREW = "id,consent\nS1,yes\nS2,yes\nS3,yes"
LONG = {"crew": CREW, "words": "match " * 100_000}
TEST = mated(min_subjects=2, min_trials=100_000)


@pytest.fixture
async def keys(lab):
    await lab.write(TEST, **LONG).run_until(2)
    open_lab(lab.store).backup(lab.folder / "b.db", keys=(keys := lab.folder / "disk/keys"))
    return keys


async def restored(lab, keys):
    open_lab(lab.folder / "new").restore(lab.folder / "b.db", EVALUATOR, keys=keys)
    return lab.folder / "new"


async def by_the_table(lab):
    await lab.write(TEST, **LONG | {"crew": CREW.replace("S2,yes", "S2,withdrawn")}).run_until(1)


async def during_a_run(lab):
    begun = asyncio.Event()
    run = asyncio.create_task(lab.run(listener=Listener(lambda _: begun.set())))
    await begun.wait()
    await lab.do("withdraw_consent", TESTER, person="S2")
    await lab.do("pause")
    await run


async def by_the_api(lab):
    served = await Served(lab).start(None)
    try:
        await served.tester.do("/evaluations/e/withdraw-consent", person="S2", reason="by letter")
    finally:
        await served.stop()


@pytest.mark.parametrize("withdraw", [by_the_table, during_a_run, by_the_api])
async def test_a_withdrawal_survives_a_restore(lab, keys, withdraw):
    await withdraw(lab)
    assert open_lab(await restored(lab, keys))["e"].outstanding().have_left == ["S2"]


@only_sqlite
async def test_a_key_file_on_an_unplugged_disk_is_named_and_catches_up(lab, keys):
    keys.rename(away := lab.folder / "away")
    done = lab.cli("withdraw-consent", "e", "S2", "--reason", "by letter")
    assert (done.returncode, f"did not reach {keys}" in done.stderr) == (0, True)
    (failure,) = (await lab.with_file.erase("S3", TESTER)).failed
    assert (str(keys) in failure, keys.exists()) == (True, False)

    away.rename(keys)
    open_lab(lab.store).backup(lab.folder / "later.db", keys=keys)
    found = open_lab(await restored(lab, keys))["e"].outstanding()
    assert (found.have_left, found.reserves) == (["S2"], [])


async def test_a_path_that_format_0001_remembered_blocks_no_erasure(lab, keys):
    impossible, absent = lab.file / "keys", lab.folder / "unplugged/keys"
    lab.sql("DELETE FROM key_files")
    for path in (impossible, absent, keys):
        lab.sql("INSERT INTO key_files (path) VALUES (?)", str(path))
    done = await lab.with_file.erase("S3", TESTER)
    named = [str(path) in str(done.beyond_reach) for path in (impossible, absent, keys)]
    assert (done.failed, named) == ([], [False, True, False])

    keys.unlink()  # which was seen meanwhile, and so is known to have keys
    (failure,) = (await lab.with_file.erase("S2", TESTER)).failed
    assert str(keys) in failure


async def test_a_note_comes_back_unless_it_was_deleted(lab, keys):
    for subject in ("S2", "S3"):
        why = replace(TESTER, reason=f"{subject} asked")
        await lab.do("withdraw_consent", why, person=subject)
    (lab.folder / "b.db").unlink()
    open_lab(lab.store).backup(lab.folder / "b.db", keys=keys)
    assert len(key_files.read(keys).keys) == 5
    await lab.with_file.erase("S2", TESTER)
    assert len(key_files.read(keys).keys) == 3
    with Store(await restored(lab, keys)) as store:
        assert [*notes_of(Journal.named(store, "e")).values()] == ["S3 asked", EVALUATOR.reason]


async def test_a_backup_that_fails_at_its_last_step_blocks_no_erasure(lab, keys):
    in_the_way = lab.folder / "typo"  # made for the key file, where the backup was to go
    with pytest.raises(CannotWork):
        open_lab(lab.store).backup(in_the_way, keys=in_the_way / "keys")
    shutil.rmtree(in_the_way)
    done = await lab.with_file.erase("S3", TESTER)
    assert (done.failed, str(in_the_way) in str(done.beyond_reach)) == ([], True)


@only_sqlite
async def test_a_backup_never_takes_the_place_of_its_key_file(lab, keys):
    (link := lab.folder / "link").symlink_to(keys.parent)
    with pytest.raises(BadInput, match="that name is taken"):
        open_lab(lab.store).backup(link / "new", keys=keys.with_name("new"))


@only_sqlite
async def test_a_key_file_that_was_moved_is_reached_through_a_link(lab, keys):
    keys.symlink_to(moved := keys.rename(lab.folder / "moved"))
    assert not (await lab.with_file.erase("S3", TESTER)).failed
    assert len(key_files.read(moved).erased) == 1


@only_sqlite
async def test_a_restoring_says_how_to_keep_the_signing_key(lab, keys):
    options = "--keys", keys, "--store", "new", "--role", "evaluator", "--reason", "it failed"
    assert "signing-key --use" in lab.cli("restore", "b.db", *options).stdout
