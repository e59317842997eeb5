"""A store on a disk that cannot be written, as in an archive."""

import shutil
import subprocess
import sys

import pytest

from biorig.store.store import Store
from tests.support.lab import ROOT, mated

READER = """
import asyncio, io, sys
import biorig
store, file = sys.argv[1:]
lab = biorig.Lab(store)
lab["e"].export_attempts(listed := io.BytesIO(), "jsonl")
print(lab["e"].status().trials_done, len(listed.getvalue().splitlines()))
print(lab["e"].verify().sound)
try:
    asyncio.run(lab.run(file))
except biorig.CannotWork as error:
    print(error)
"""
MOUNT = 'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && exec "$@"'


@pytest.mark.parametrize("was_killed", [False, True])
async def test_it_is_read_whole_and_not_run(lab, lacking, was_killed):
    if subprocess.run(["unshare", "-rm", "true"]).returncode:  # noqa: ASYNC221
        lacking("the right to mount")
    lab.write(mated(min_trials=3), words="match match match")
    archive = lab.folder / "a ?#%20 b"
    with Store(lab.store) as held:  # which keeps the newest events in the WAL
        held.make()
        held.keys()
        await lab.run_until(3)
        if was_killed:
            shutil.copytree(lab.store, archive)
    if not was_killed:
        shutil.copytree(lab.store, archive)
    assert (archive / "biorig.db-wal").exists() == was_killed
    command = ["unshare", "-rm", "sh", "-c", MOUNT, archive, sys.executable, "-c", READER]
    read = subprocess.run(  # noqa: ASYNC221
        [*command, archive, lab.file], capture_output=True, text=True, cwd=ROOT
    )
    counts, is_sound, refusal = read.stdout.splitlines()
    assert (counts, is_sound) == (f"{lab.status().trials_done} {len(lab.attempts())}", "True")
    assert "Read-only file system" in refusal
    assert "will not know of this list" in read.stderr
