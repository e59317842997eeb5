"""What a store keeps beside its journals."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from datetime import UTC, datetime
from secrets import token_bytes

import pytest
from sqlalchemy import select

from biorig.errors import CannotWork
from biorig.method.events import Actor, Paused
from biorig.store import idempotency, server_state, tokens, vault
from biorig.store.db import tables
from biorig.store.idempotency import Call, KeyReused
from biorig.store.journal import blobs, summaries
from biorig.store.journal.journal import Journal
from biorig.store.journal.replay import fold
from biorig.store.store import Store
from tests.support.lab import EVALUATOR, mated, open_lab

PAUSED = Paused(datetime.now(UTC), Actor("somebody", "tester"), "a reason")


@pytest.fixture
def store(lab):
    with Store(lab.store) as opened:
        opened.make()
        yield opened


@pytest.fixture
async def journal(lab, store):
    await lab.write(mated(), words="match").run()
    fold(found := Journal.named(store, "e"))
    return found


def everything(store, table):
    return repr(store.rows(table.select()))


def test_a_token_is_found_by_its_secret_until_it_is_revoked(store):
    ann, bob = tokens.create(store, "ann", "tester"), tokens.create(store, "bob", "admin")
    assert astuple(tokens.find(store, ann))[:2] == ("ann", "tester")
    assert tokens.find(store, ann[:-1]) is tokens.find(store, "\udc80") is None
    assert ann not in everything(store, tables.tokens)
    assert (tokens.revoke(store, "ann"), tokens.revoke(store, "ann")) == (1, 0)
    assert (tokens.find(store, ann), tokens.find(store, bob).name) == (None, "bob")
    assert [(t.name, bool(t.revoked)) for t in tokens.listed(store)] == [("ann", 1), ("bob", 0)]


def test_of_many_calls_with_one_key_one_acts_and_the_rest_get_its_answer(store):
    with ThreadPoolExecutor(4) as pool:
        begun = list(pool.map(lambda _: Call(store, "token", "k").begin(b"ask"), range(4)))
    assert (begun.count(None), begun.count((None, None))) == (1, 3)
    Call(store, "token", "k").finish(201, b"Zebedee")
    assert Call(store, "token", "k").begin(b"ask") == (201, b"Zebedee")
    assert "Zebedee" not in everything(store, tables.answers)
    assert Call(store, "another token", "k").begin(b"ask") is None
    with pytest.raises(KeyReused):
        Call(store, "token", "k").begin(b"something else")


def test_a_key_is_free_again_once_abandoned_or_old(store, monkeypatch):
    (call := Call(store, "token", "k")).begin(b"ask")
    call.abandon()
    assert call.begin(b"ask") is None
    monkeypatch.setattr(idempotency, "KEPT_S", -1)
    assert call.begin(b"ask") is None


async def test_an_erasure_empties_answers_but_no_call_acts_again(lab, store, journal):
    done, late, other = (Call(store, "token", key) for key in "abc")
    for call, about in ((done, "e"), (late, None), (other, "other")):
        call.begin(b"S1", about)
    done.finish(200, b"S1")
    other.finish(200, b"S1")
    await lab.with_file.erase("S1", EVALUATOR)
    late.finish(200, b"S1")
    assert done.begin(b"S1") == late.begin(b"S1") == (200, None)
    assert other.begin(b"S1") == (200, b"S1")


def test_profiles_and_placements_are_replaced(store):
    for version in ("old", "new"):
        server_state.put_profile(store, "p", version.encode())
        server_state.place(store, "e", version)
    assert (server_state.profile_names(store), server_state.read_profile(store, "p")) == (
        ["p"],
        b"new",
    )
    assert (server_state.read_profile(store, "q"), server_state.benches(store)) == (
        None,
        {"e": "new"},
    )


def test_all_who_make_the_labs_key_at_once_get_the_same(store):
    with ThreadPoolExecutor(4) as pool:
        got = set(pool.map(lambda _: vault.obtain_lab_key(store, "k", token_bytes), range(4)))
    assert got == {vault.read_lab_key(store, "k")}


async def test_blocks_and_reports_come_with_their_event_or_not_at_all(store, journal):
    fold(loser := Journal.named(store, "e"))
    key, big = journal.key, token_bytes(3 << 20)
    journal.attach(*(blobs.adding_scores(key, "t", "scores", n, big + bytes(n)) for n in (1, 0)))
    journal.attach(blobs.adding_scores(key, "t", "templates", 0, b"kept"))
    journal.attach(blobs.adding_report(key, 7, {"b.pdf": b"pdf", "a.json": b"{}"}))
    await journal.append([PAUSED], None)
    loser.attach(blobs.adding_scores(key, "t", "scores", 2, b"lost"))
    with pytest.raises(CannotWork):
        await loser.append([PAUSED], None)
    stored = select(tables.blocks.c.number, tables.blocks.c.body).filter_by(kind="scores")
    assert sorted(store.rows(stored)) == [(0, big), (1, big + b"\0")]
    assert blobs.report_names(journal) == {7: ["a.json", "b.pdf"]}
    assert (blobs.read_report(journal, 7, "b.pdf"), blobs.read_report(journal, 2**70, "x")) == (
        b"pdf",
        None,
    )
    journal.attach((tables.deleting(tables.blocks, "kind"), [{"kind": "scores"}]))
    await journal.append([PAUSED], None)
    assert store.rows(stored) == []
    assert blobs.read_scores(journal, "t", "templates", 0) == b"kept"


async def test_use_cases_share_an_open_store_and_leave_it_open(lab, store, journal):
    await open_lab(lab.store).run(lab.write(mated(), words="match", id="f").file)
    assert [(s.id, s.status, s.seq) for s in summaries.read(store)] == [
        (id_, status := open_lab(lab.store)[id_].status(), status.seq) for id_ in "ef"
    ]
    await journal.append([PAUSED], None)
    assert journal.after(2, limit=3) == list(journal.read())[2:5]
    assert journal.after(journal.head.seq - 1) == [(journal.head.seq, PAUSED)]
    assert journal.after(2**70) == []
