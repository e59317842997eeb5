"""Backing a store up, and restoring it. The keys go to a file of their own."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import insert, select

from harness.errors import BadInput, NotAllowed, UnsoundJournal
from harness.lab import DEFAULT_STORE
from harness.lab.amending import Why
from harness.lab.audit import verify
from harness.lab.holding import Record
from harness.lab.output import output_folder
from harness.method import events
from harness.method.authority import admit
from harness.method.words import Cause, Staff
from harness.runner.recorder import now
from harness.store import keyring, samples, vault
from harness.store.copying import copying, refuse_unless_empty
from harness.store.erasure import erasing
from harness.store.journal import Journal
from harness.store.notes import NOTE
from harness.store.sqlite import FILE_NAME
from harness.store.store import Store, StoreLike
from harness.store.tables import evaluations, key_files, person_keys


def backup(store: StoreLike = DEFAULT_STORE, *, out: str | Path, keys: str | Path) -> int:
    """Safe during a run. Returns how many evaluations it holds."""
    out, keys = Path(out).absolute(), Path(keys).absolute()
    if out.exists() or out == keys:
        raise BadInput(f"{out}: that name is taken; give each backup a new one")
    if keys.exists():
        keyring.read(keys)  # so that somebody else's file is refused before anything is done
    with Store(store) as source, output_folder(out.parent) as folder:
        if not source.keys():
            raise BadInput(f"there is no evaluation in {source.name}; check --store")
        _remember(source, keys)
        with TemporaryDirectory(dir=folder) as scratch:
            with Store(scratch) as copy, copying(source, copy) as connection:
                count = len(connection.execute(select(evaluations.c.key)).all())
            _refuse_unsound(scratch, source.name)
            _save_keys(source, keys)  # after the copy, so that nobody in it lacks a key
            Path(scratch, FILE_NAME).replace(out)
    return count


def _remember(store: Store, keys: Path) -> None:
    store.put(key_files, {"path": str(keys.absolute())})


def _save_keys(store: Store, file: Path) -> None:
    with store.connection() as connection:
        keys = {row.person: row.secret for row in connection.execute(select(person_keys))}
    erased = [e.person for journal in store.journals() for _, e in journal.find(events.Erased)]
    with output_folder(file.parent):
        keyring.update(file, keys, erased)


def _refuse_unsound(copy: str, name: str | Path) -> None:
    with Store(copy) as opened:
        ids = list(opened.keys())
    for id_ in ids:
        if problem := verify(id_, copy).problem:
            raise UnsoundJournal(f"{name}: the journal of {id_!r} is not sound: {problem}")


async def restore(
    file: str | Path, store: StoreLike = DEFAULT_STORE, *, keys: str | Path, why: Why
) -> int:
    """Into an empty store. Each journal records it, since whatever came later is lost."""
    file, keys = Path(file), Path(keys)
    ring = keyring.read(keys)
    NotAllowed.unless(why.actor.role is Staff.EVALUATOR, "it takes an evaluator (--role evaluator)")
    if not file.is_file():
        raise BadInput(f"{file}: no such file; give one that `biorig backup` wrote")
    with Store(store) as target:
        refuse_unless_empty(target)
        with TemporaryDirectory() as scratch, Store(scratch) as copy:
            shutil.copyfile(file, Path(scratch, FILE_NAME))
            if not (count := len(copy.keys())):
                raise BadInput(f"{file}: it holds no evaluation; is it the right file?")
            _refuse_unsound(scratch, file)
            secrets = []
            for journal in copy.journals():
                secrets += await _bring_back(journal, ring, keys, why)
            _remember(copy, keys)
            with copying(copy, target) as connection:
                if secrets:
                    connection.execute(insert(person_keys), secrets)
    return count


async def _bring_back(
    journal: Journal, ring: keyring.Keyring, keys: Path, why: Why
) -> list[dict[str, object]]:
    """Erases whoever was erased since. Gives the rows of the others' keys."""
    record = Record.read(journal)
    roster, recorder = record.evaluation.roster, record.recorder()
    people, erased = roster.rank.keys() - roster.erased, set(ring.erased)
    if people - erased - ring.keys.keys():
        raise BadInput(f"{keys}: it lacks keys for {journal.id!r}; give the newest key file")
    with journal.store.connection() as connection:
        record.who = vault.unseal(connection, journal.key, ring.keys)
        noted = {note.person for note in samples.read(connection, journal.key, kind=NOTE)}
    stamp = why.stamp(record)
    recorder.note(events.Restored(now(), **stamp), admit)
    for person in sorted(people & erased):
        by, reason = stamp["by"], events.Reason(Cause.PRIVACY)
        recorder.note(events.Erased(now(), by, reason, person), admit)
        journal.attach(*erasing(journal.key, person))
    await recorder.commit()
    keys_ = ring.keys | journal.store.person_keys(journal)  # with that of this event's note
    owners = (people | noted | journal.store.person_keys(journal).keys()) & keys_.keys() - erased
    return [{"evaluation": journal.key, "person": p, "secret": keys_[p]} for p in owners]
