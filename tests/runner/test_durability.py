"""The real command, killed or starved of disk."""

import asyncio
import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing
from random import Random

import msgspec
import pytest

from biorig import Listener
from tests.support.lab import BIORIG, LabFolder, as_told, attack, ef01, mated, non_mated


def words(count):
    return " ".join(Random(1).choices(["match", "non_match", "error"], [6, 2, 2], k=count))


def assert_nothing_lost_or_doubled(lab, unbroken, output):
    shown = [json.loads(line) for line in output.splitlines()]
    stored = {record.seq: json.loads(msgspec.json.encode(record)) for record in lab.attempts()}
    assert shown
    assert len({record["seq"] for record in shown}) == len(shown)
    assert all(as_told(stored[record["seq"]]) == record for record in shown)
    assert unbroken.cli("run", unbroken.file).returncode in (0, 1, 3)
    assert lab.counted() == unbroken.counted()
    assert (lab.status().state, lab.status().enrolment.still_held) == ("finished", 0)
    assert lab.evaluation.verify().sound


KILLS = 55 if "SOAK_FAULTS" in os.environ else 11  # for each bench


@pytest.mark.soak
@pytest.mark.parametrize(
    ("bench", "subjects", "trials"),
    [(None, KILLS // 2, 120), (ef01(simulator={"fta": 0.1, "fnmr": 0.1}), 2 * KILLS, 3)],
    ids=["scripted", "ef01"],
)
def test_sigkill_at_random_moments(tmp_path, bench, subjects, trials):
    size = {"min_subjects": subjects, "min_trials": trials}
    tests = mated(**size), non_mated(**size), attack(**size)
    lab, unbroken = (
        LabFolder(tmp_path / name).write(*tests, crew=subjects, bench=bench, words=words(24_000))
        for name in ("killed", "unbroken")
    )
    random, output = Random(KILLS), b""
    for kill in range(KILLS):
        with lab.start("run", lab.file, "--follow") as run:
            if kill == 0:  # while the store is being made
                while not lab.store.exists():
                    time.sleep(0.001)
            else:
                output += run.stdout.readline()
            time.sleep(random.uniform(0, 0.012))
            run.kill()
            output += run.stdout.read()
            assert run.wait() == -signal.SIGKILL

    output += lab.cli("run", lab.file, "--follow").stdout.encode()
    assert_nothing_lost_or_doubled(lab, unbroken, output)
    assert sum(a.outcome == "VOID" for a in lab.attempts()) > KILLS / 5
    assert not list(lab.store.rglob("*.template"))


def pair(tmp_path):
    test = mated(min_subjects=3, min_trials=200)
    return (
        LabFolder(tmp_path / name).write(test, words=words(2000)) for name in ("full", "unbroken")
    )


@pytest.mark.parametrize("kib", [4, 40, 300])
def test_writes_that_fail_stop_the_run_and_it_resumes(tmp_path, kib):
    lab, unbroken = pair(tmp_path)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (kib << 10, kib << 10))

    stopped = lab.cli("run", lab.file, "--follow", preexec_fn=limit_file_size)
    assert stopped.returncode == 4
    assert "the disk is full" in stopped.stderr
    assert "Traceback" not in stopped.stderr
    output = stopped.stdout + lab.cli("run", lab.file, "--follow").stdout
    assert_nothing_lost_or_doubled(lab, unbroken, output)


def on_a_small_disk(lab, lacking, script):
    """Runs shell commands with 512 KiB mounted at disk/, seen by them alone."""
    (lab.folder / "disk").mkdir()
    mount = "mount -t tmpfs -o size=512k none disk"
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.call([*unshare, mount], cwd=lab.folder):
        lacking("unshare, and the right to mount a tmpfs")
    command = [*unshare, f"{mount}; {script}", BIORIG]
    return subprocess.run(command, cwd=lab.folder, capture_output=True, text=True, input="\n" * 9)


def test_a_disk_that_is_really_full(tmp_path, lacking):
    lab, unbroken = pair(tmp_path)
    run = '"$0" run evaluation.toml --store disk/store --follow; echo "exit $?" >&2'
    script = f"{run}; mount -o remount,size=64m disk; {run}; cp -r disk/store biorig-data"
    done = on_a_small_disk(lab, lacking, script)
    assert "the disk is full; free some space" in done.stderr.partition("exit 4")[0]
    assert "exit 4" in done.stderr
    assert_nothing_lost_or_doubled(lab, unbroken, done.stdout)


def test_nobody_is_asked_to_present_when_the_disk_is_nearly_full(lab, lacking):
    lab.write(mated(), bench=ef01(presenter={"kind": "terminal"}))
    done = on_a_small_disk(lab, lacking, '"$0" run evaluation.toml --store disk/store')
    assert (done.returncode, "almost full" in done.stderr) == (4, True)
    assert "Present now" not in done.stderr


async def test_a_lone_sitting_leaves_its_loop_free_while_another_program_locks_the_store(lab):
    lab.write(mated(min_trials=3), words="match " * 3)
    with ExitStack() as stack:

        def lock_for_a_moment(attempt):
            if attempt.role == "enrolment":
                other = stack.enter_context(closing(sqlite3.connect(lab.store / "biorig.db")))
                other.execute("BEGIN IMMEDIATE")
                asyncio.get_running_loop().call_later(0.1, other.rollback)

        status = await lab.run(listener=Listener(lock_for_a_moment))
    assert (status.verdict, len(lab.attempts("trial"))) == ("PASS", 3)
