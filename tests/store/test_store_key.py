"""A copy of the database alone neither signs as the lab nor reads the vault."""

import stat
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from biorig.report.evidence.signing import lab_key
from biorig.server.benches.config import Config
from biorig.server.server import Server
from biorig.store.db.store_key import KeyMissing
from biorig.store.journal.journal import Journal
from biorig.store.store import Store
from tests.store.databases import bytes_of, only_postgres, only_sqlite
from tests.support.lab import TESTER, mated, open_lab


def key_file(lab):
    with Store(lab.store) as store:
        return store.database.key_file


async def begin(lab):
    await lab.write(mated(min_subjects=3), words="match " * 9).run(present=["S1"])
    open_lab(lab.store).signing_key.public()


async def test_no_key_is_ever_sent_to_the_database(lab, request):
    if on_postgres := isinstance(lab.store, str):
        postgres = request.getfixturevalue("postgres")
        postgres.admin(f"ALTER DATABASE {lab.store.rpartition('/')[2]} SET log_statement = 'all'")
    with Store(lab.store) as store:  # which keeps SQLite's WAL in being
        store.make()
        await begin(lab)
        await lab.write(mated(min_subjects=3), crew=4).amend()  # a recruit, and a note
        keys = [
            lab_key(store).private_bytes_raw(),
            *Journal.named(store, "e").person_keys().values(),
        ]
        open_lab(lab.store).signing_key.replace()
        keys.append(lab_key(store).private_bytes_raw())
        keys.append(bytes.fromhex(key_file(lab).read_text().split()[-1]))
        stored = bytes_of(lab, request)
    if on_postgres:
        logs = postgres.folder / "log", *(postgres.data / "pg_wal").glob("0*")
        stored += b"".join(file.read_bytes() for file in logs)
    ((wrapped,),) = lab.sql("SELECT wrapped FROM lab_keys")
    assert (len(keys), wrapped in stored, wrapped.hex().encode() in stored) == (
        8,
        True,
        on_postgres,
    )
    assert not [key for key in keys if key in stored or key.hex().encode() in stored]
    assert stat.S_IMODE(key_file(lab).stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "is missing"),
        ("", "is no store key"),
        (f"biorig store key 1\n{'0' * 64}\n", "is the key of another store"),
    ],
)
async def test_without_its_key_a_store_says_so_and_makes_no_other(lab, text, cause):
    await begin(lab)
    file, pem = key_file(lab), open_lab(lab.store).signing_key.public()
    right, rows = file.read_text(), lab.sql("SELECT * FROM lab_keys")
    file.unlink() if text is None else file.write_text(text)
    for use in (
        lab.attempts,
        lambda: open_lab(lab.store).signing_key.public(),
        lambda: open_lab(lab.store).signing_key.replace(),
        lambda: Server(lab.store, Config(None)),
    ):
        with pytest.raises(KeyMissing, match=f"store.key {cause}"):
            use()
    for id_ in ("new", "e"):
        with pytest.raises(KeyMissing, match="biorig restore"):
            await lab.write(mated(min_subjects=3), words="match " * 9, id=id_).run()
    assert lab.evaluation.verify().sound
    assert (file.read_text() if file.exists() else None) == text
    assert lab.sql("SELECT * FROM lab_keys") == rows

    file.write_text(right)
    assert ((await lab.run()).verdict, open_lab(lab.store).signing_key.public()) == ("PASS", pem)


async def test_no_key_is_made_over_sealed_data_whose_check_value_is_gone(lab):
    await begin(lab)
    key_file(lab).unlink()
    lab.sql("DELETE FROM key_check")
    with pytest.raises(KeyMissing):
        open_lab(lab.store).signing_key.replace()
    assert not key_file(lab).exists()


def test_a_key_that_a_killed_start_left_is_taken_up(lab):
    with Store(lab.store) as store:
        store.make()
        left = store.key.read_or_make()
    with Store(lab.store) as store:
        store.key.require()
        assert store.key.read_or_make() == left


@only_postgres
def test_of_two_computers_that_start_at_once_one_makes_the_key(lab, monkeypatch):
    stores, together = [], Barrier(2, timeout=60)
    for name in "ab":
        monkeypatch.setenv("BIORIG_STORE_KEY", str(lab.folder / f"{name}.key"))
        stores.append(Store(lab.store))

    def start(store):
        with store:
            store.make()
            together.wait()
            store.key.require()

    with ThreadPoolExecutor(2) as pool:
        failures = [each.exception() for each in [pool.submit(start, s) for s in stores]]
    assert sorted(isinstance(each, KeyMissing) for each in failures) == [False, True]
    assert (None in failures, len(list(lab.folder.glob("*.key")))) == (True, 1)


@only_postgres
async def test_a_further_computer_is_given_the_file(lab, monkeypatch):
    await begin(lab)
    (given := lab.folder / "given.key").write_bytes(key_file(lab).read_bytes())
    with monkeypatch.context() as further:
        further.setenv("HOME", str(lab.folder / "further"))
        with pytest.raises(KeyMissing, match="BIORIG_STORE_KEY"):
            lab.attempts()
        further.setenv("BIORIG_STORE_KEY", str(given))
        await lab.write(mated(min_subjects=3), crew=4, words="match " * 9).amend()
        await lab.with_file.erase("S2", TESTER)
    with Store(lab.store) as store:
        assert {p.id for p in Journal.named(store, "e").particulars().values()} == {
            "S1",
            "S3",
            "S4",
        }


@only_postgres
async def test_another_spelling_of_the_address_finds_the_key(lab):
    await begin(lab)
    first, lab.store = key_file(lab), lab.store.replace(":5432", "")
    assert key_file(lab) != first
    assert lab.attempts()[0].subject == "S1"


@only_sqlite
async def test_a_database_under_another_name_has_its_key_beside_it(lab):
    lab.store = f"sqlite:///{lab.folder}/deep/lab.db"
    await begin(lab)
    (lab.folder / "deep").rename(lab.folder / "moved")
    assert (lab.folder / "moved/lab-store.key").is_file()
    lab.store = f"sqlite:///{lab.folder}/moved/lab.db"
    assert (await lab.run()).verdict == "PASS"


@only_sqlite
async def test_the_signing_key_is_replaced_by_a_command(lab):
    await begin(lab)
    _, old = open_lab(lab.store).signing_key.public()
    assert lab.cli("signing-key", "--replace", "--save", "key.pem").returncode == 2
    done = lab.cli("signing-key", "--replace")
    pem, new = open_lab(lab.store).signing_key.public()
    assert (done.stdout, old in done.stderr, new != old) == (pem, True, True)
