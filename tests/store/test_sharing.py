"""Several programs at one store, and records on their way from one store to another."""

import asyncio
import subprocess
import sys

import pytest

from biorig import Listener
from biorig.errors import BadInput, CannotWork
from biorig.store import server_state, tokens, vault
from biorig.store.journal import blobs
from biorig.store.journal.journal import Journal
from biorig.store.store import Store
from tests.store.databases import PostgresLab
from tests.support.lab import EVALUATOR, LabFolder, ef01, mated, open_lab

HOLDER = """
import sys
from biorig.store.store import Store
with Store(sys.argv[1]) as store, store.claim("bench 'b'"):
    print(flush=True)
    input()
"""


def test_a_claim_has_one_holder_and_ends_with_them(lab):
    command = [sys.executable, "-c", HOLDER, lab.store]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with Store(lab.store) as store, subprocess.Popen(command, **pipes) as holder:
        assert holder.stdout.readline()
        assert (store.is_claimed("bench 'b'"), store.is_claimed("bench 'c'")) == (True, False)
        with pytest.raises(CannotWork, match="bench 'b' is busy"), store.claim("bench 'b'"):
            pass
        holder.kill()
        holder.wait()
        with store.claim("bench 'b'"):
            assert store.is_claimed("bench 'b'")
            with pytest.raises(CannotWork, match="busy"), store.claim("bench 'b'"):
                pass
        assert not store.is_claimed("bench 'b'")


async def test_a_letter_from_another_program_reaches_the_run(lab):
    lab.write(mated(min_trials=100_000), words="match " * 100_000)
    begun = asyncio.Event()
    run = asyncio.create_task(lab.run(listener=Listener(lambda _: begun.set())))
    await begun.wait()
    assert lab.status().state == "running"
    await lab.do("pause")
    assert "it was needed" in (await run).state_reason


async def test_a_backup_of_one_kind_is_restored_into_the_other(lab, postgres):
    elsewhere = LabFolder(lab.folder) if isinstance(lab, PostgresLab) else None
    elsewhere = elsewhere or PostgresLab(lab.folder, postgres.emptied_database())
    files = {"out": lab.folder / "backup.db", "keys": lab.folder / "keys"}
    await lab.write(mated(min_trials=4), bench=ef01(), profile={"keep_samples": True}).run()
    with Store(lab.store) as store:
        store.apply(
            blobs.adding_scores(1, "t", "scores", 0, b"s"), blobs.adding_report(1, 1, {"r": b"r"})
        )
        server_state.put_profile(store, "p", b"old")
        token, signing = tokens.create(store, "ann", "admin"), b"the signing key"
        vault.obtain_lab_key(store, "signing", lambda: signing)
    assert open_lab(lab.store).backup(**files) == 1
    assert signing not in files["out"].read_bytes()

    with Store(elsewhere.store) as store:
        server_state.put_profile(store, "p", b"new")
        open_lab(elsewhere.store).restore(files["out"], EVALUATOR, keys=files["keys"])
        journal = Journal.named(store, "e")
        assert (
            blobs.read_scores(journal, "t", "scores", 0),
            blobs.read_report(journal, 1, "r"),
        ) == (
            b"s",
            b"r",
        )
        assert (server_state.read_profile(store, "p"), tokens.find(store, token)) == (b"new", None)
    assert elsewhere.attempts() == lab.attempts()
    assert elsewhere.evaluation.verify().sound
    assert (await elsewhere.write(mated(), words="match", id="next").run()).verdict == "PASS"
    with pytest.raises(BadInput, match="restore into a new"):
        open_lab(elsewhere.store).restore(files["out"], EVALUATOR, keys=files["keys"])
