"""The chain, the cache and the vault, in a real database."""

import asyncio
import json
import stat
from datetime import UTC, datetime
from hashlib import sha256

import pytest

from biorig.errors import CannotWork, UnsoundJournal
from biorig.method.events import Actor, Paused
from biorig.store.journal.journal import Journal
from biorig.store.journal.replay import fold
from biorig.store.store import Store
from tests.store.databases import only_sqlite
from tests.support.lab import attack, ef01, mated

PAUSED = Paused(datetime.now(UTC), Actor("somebody", "tester"), "a reason")


@pytest.fixture
async def failed(lab):
    await lab.write(
        mated(min_trials=3, max_test_non_matches=1), words="match non_match match"
    ).run()
    return lab


def rechain(lab, events):
    """What somebody who knows the format would do."""
    lab.sql("DELETE FROM events")
    digest = bytes(32)
    for seq, event in enumerate(events, 1):
        body = json.dumps(event).encode()
        digest = sha256(digest + body).digest()
        lab.sql("INSERT INTO events VALUES (1, ?, ?, ?)", seq, body, digest)
    lab.sql(
        "UPDATE evaluations SET summary = ?, summary_seq = ?, summary_hash = ?", b"", seq, digest
    )


def alter(lab, table, column, old, new):
    for (was,) in lab.sql(f"SELECT {column} FROM {table}"):
        lab.sql(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", was.replace(old, new), was)


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("UPDATE events SET body = substr(body, 2) WHERE seq = 9", "event 9 does not match"),
        ("UPDATE events SET hash = body WHERE seq = 4", "event 4 does not match"),
        ("DELETE FROM events WHERE seq = 9", "event 9 is missing"),
        ("DELETE FROM events WHERE seq > 7", "it ends at event 7"),
        ("DELETE FROM events", "it ends at event 0"),
        ("UPDATE events SET seq = 100 WHERE seq = 6", "event 6 is missing"),
    ],
)
async def test_an_altered_journal_is_found_and_not_used(failed, statement, problem):
    failed.sql(statement)
    assert problem in failed.evaluation.verify().problem
    with pytest.raises(UnsoundJournal, match=problem):
        await failed.run()
    with pytest.raises(UnsoundJournal, match=problem):
        failed.evaluation.report(out=failed.folder)


@only_sqlite
async def test_a_result_that_was_edited_by_hand_fails_verify(failed):
    failed.sql("UPDATE events SET body = replace(body, 'NON_MATCH', 'MATCH')")  # now text, no blob
    done = failed.cli("verify", "e")
    assert (done.returncode, "event 9 does not match" in done.stdout + done.stderr) == (1, True)


async def test_the_documented_format_is_the_real_one(failed):
    rechain(failed, failed.events())
    assert failed.evaluation.verify().sound


async def test_a_recorded_verdict_that_the_attempts_do_not_give_is_found(failed):
    events = failed.events()
    next(event for event in events if event["event"] == "finished")["verdict"] = "PASS"
    rechain(failed, events)
    assert (
        "records PASS for the product, and the ATTEMPTs give FAIL"
        in failed.evaluation.verify().problem
    )


async def test_an_attempt_that_the_method_forbids_is_found(failed):
    events = failed.events()
    rechain(failed, events[:9] + events[7:])  # the rejected TRIAL is made again
    assert (
        "event 10 is not allowed: it begins an ATTEMPT that is not due"
        in failed.evaluation.verify().problem
    )


async def test_an_event_from_a_newer_version_is_not_half_understood(failed):
    events = failed.events()
    events[8]["withdrawn"] = True
    rechain(failed, events)
    assert "event 9 cannot be read" in failed.evaluation.verify().problem


async def test_an_altered_cache_is_found_and_rebuilt(failed):
    alter(failed, "evaluations", "summary", b"FAIL", b"PASS")
    assert "cached status differed" in failed.evaluation.verify().problem
    assert failed.status().verdict == "FAIL"


async def test_an_unreadable_cache_is_passed_over(failed):
    before = failed.status()
    failed.sql("UPDATE evaluations SET summary = ?", b"\0")
    assert failed.status() == before


async def test_of_two_writers_one_wins_and_other_journals_go_on(failed):
    await failed.write(mated(), words="match", id="other").run()
    with Store(failed.store) as store:
        journals = [Journal.named(store, id_) for id_ in ("e", "e", "other")]
        for journal in journals:
            fold(journal)
        appends = (journal.append([PAUSED], None) for journal in journals)
        first, second, other = await asyncio.gather(*appends, return_exceptions=True)
        assert (first, other) == (None, None)
        assert "another process wrote" in str(second)
        with pytest.raises(CannotWork, match="must be read again"):
            await journals[1].append([PAUSED], None)
    assert sum(event["event"] == "paused" for event in failed.events()) == 2
    assert failed.evaluation.verify().sound


@only_sqlite
async def test_every_connection_syncs_fully(failed):
    with Store(failed.store) as store, store.connection() as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


@only_sqlite
async def test_no_name_address_or_secret_is_written_in_the_clear(lab):
    crew = "id,name,person\nZebedee,Z. Quillfeather,Quill\nYolanda,Y. Marchbanks,March"
    secret = {"password": 1234567891}
    bench = ef01(simulator=secret | {"cannot_enrol": ["Zebedee"]}, port="/dev/ttyRIG", **secret)
    await lab.write(mated(), attack(), crew=crew, bench=bench).run_until(5)
    lab.evaluation.report(out=lab.store)

    stored = b"".join(file.read_bytes() for file in lab.store.rglob("*") if file.is_file())
    for text in ("Zebedee", "Yolanda", "Quill", "March", "1234567891", "ttyRIG", str(lab.folder)):
        assert text.encode() not in stored
    assert {a.subject for a in lab.attempts()} == {"Zebedee", "Yolanda"}
    assert stat.S_IMODE((lab.store / "biorig.db").stat().st_mode) == 0o600


async def test_without_its_key_a_person_is_a_pseudonym_and_the_chain_is_whole(failed):
    failed.sql("DELETE FROM person_keys")
    assert {a.subject for a in failed.attempts()} == {failed.events()[0]["crew"][0]["subject"]}
    assert failed.evaluation.verify().verdict == "FAIL"
