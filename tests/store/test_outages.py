"""Runs and claims while the PostgreSQL server restarts, or the link to it is cut."""

import asyncio
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from time import sleep

import pytest
from sqlalchemy import select

from biorig import Listener
from biorig.errors import CannotWork
from biorig.method.events import Actor, Paused
from biorig.store.db import postgres_session, writer
from biorig.store.db.tables import blocks
from biorig.store.journal import blobs
from biorig.store.journal.journal import Journal
from biorig.store.journal.replay import fold
from biorig.store.store import Store
from tests.store.databases import only_postgres
from tests.store.link import Link
from tests.support.lab import mated, open_lab

pytestmark = only_postgres

PAUSED = Paused(datetime.now(UTC), Actor("somebody", "tester"), "a reason")


@pytest.fixture
def link(lab, postgres):
    with closing(Link(postgres, lab.store)) as made:
        yield made


def until(condition):
    while not condition():
        sleep(0.02)


def opened(store, id_="e"):
    fold(journal := Journal.named(store, id_))
    return journal


def test_a_run_goes_on_through_a_crash_of_the_server_and_loses_nothing(lab, postgres):
    lab.write(mated(min_subjects=1, min_trials=200), words="match " * 200)
    with lab.start("run", lab.file, "--follow", pipesize=4096) as process:  # so it cannot run ahead
        shown = [process.stdout.readline() for _ in range(20)]
        postgres.stop(crash=True)
        with ThreadPoolExecutor() as pool:
            rest = pool.submit(process.stdout.readlines)
            assert any(b"is unreachable. Waiting up to 300 s" in line for line in process.stderr)
            postgres.start()
        shown += rest.result()
    assert process.returncode == 0
    made = lab.attempts()
    assert [json.loads(line)["seq"] for line in shown[: len(made)]] == [a.seq for a in made]
    assert [a.outcome for a in made if a.role == "trial"] == ["MATCH"] * 200
    assert lab.evaluation.verify().sound


def test_a_result_that_is_keyed_in_while_the_server_is_down_is_kept(lab, postgres):
    lab.write(mated(), bench={"adapter": "manual"})
    with lab.start("run", lab.file, stderr=subprocess.STDOUT, text=True) as process:

        def on_seeing(words):
            assert any(words in line for line in process.stdout)

        on_seeing("Press Enter when ready")
        print(file=process.stdin, flush=True)
        on_seeing("Did the TOE enrol them?")
        postgres.stop()
        print("y", file=process.stdin, flush=True)
        on_seeing("is unreachable")
        postgres.start()
        on_seeing("Press Enter when ready")
        process.communicate("q\n")
    assert [(a.role, a.outcome) for a in lab.attempts()] == [("enrolment", "MATCH")]


@pytest.mark.parametrize("lost", ["commit", "answer"])
async def test_a_commit_of_unknown_fate_is_made_exactly_once(lab, link, lost):
    await lab.write(mated(), words="match").run()
    before = len(lab.events())
    with Store(link.url) as store, store.claim_evaluation("e"):
        journal, link.to_lose = opened(store), lost
        journal.attach(blobs.adding_scores(journal.key, "t", "scores", 0, b"once"))
        await journal.append([PAUSED, PAUSED], None)
        assert link.to_lose is None
        await journal.append([PAUSED], None)
        assert store.rows(select(blocks.c.number, blocks.c.body)) == [(0, b"once")]
    assert len(lab.events()) == before + 3


async def test_a_server_that_stays_away_ends_the_run_which_can_be_resumed(lab, link, monkeypatch):
    monkeypatch.setattr(writer, "OUTAGE_S", 0.2)
    monkeypatch.setattr(postgres_session, "SILENCE_S", 1)
    lab.write(mated(min_trials=3), words="match " * 4)
    with pytest.raises(CannotWork, match="resume once it is back"):
        await open_lab(link.url).run(lab.file, listener=Listener(lambda _: link.cut()))
    until(lambda: lab.status().state == "paused")
    assert (await lab.run()).verdict == "PASS"


async def test_who_was_cut_off_loses_the_claim_and_cannot_write(lab, link, monkeypatch):
    for id_ in "ef":
        await lab.write(mated(), words="match", id=id_).run()
    monkeypatch.setattr(postgres_session, "SILENCE_S", 1)
    with Store(link.url) as far, Store(lab.store) as near:
        with far.claim("bench 'b'", guards="e"), far.claim_evaluation("f"):
            e, f, before = opened(far), opened(far, "f"), len(lab.events())
            link.cut()
            until(lambda: not near.is_claimed("bench 'b'"))
            with near.claim("bench 'b'"):
                pass
            link.is_cut = False
            appends = (journal.append([PAUSED], None) for journal in (e, f))
            refused, kept = await asyncio.gather(*appends, return_exceptions=True)
            assert ("another biorig took bench 'b'" in str(refused), kept) == (True, None)
            assert len(lab.events()) == before + 1
            assert near.is_claimed("evaluation 'f'")  # which nobody took meanwhile
        with far.claim("bench 'b'", guards="e"):
            await opened(far).append([PAUSED], None)


def test_a_restarted_server_keeps_claims_for_their_holders(lab, postgres, link, monkeypatch):
    with Store(link.url) as far, Store(lab.store) as near:
        with far.claim("kept"):
            with far.claim("given up"), near.claim("so that it has a session to lose"):
                link.cut()
                postgres.restart()
            with pytest.raises(CannotWork, match="kept is busy"), near.claim("kept"):
                pass
            link.is_cut = False
            until(lambda: not near.is_claimed("given up"))
            monkeypatch.setattr(postgres_session, "GRACE_S", 0)
            assert near.is_claimed("kept")
        assert not near.is_claimed("kept")
