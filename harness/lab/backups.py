"""Backing a store up, and restoring it. The keys go to a file of their own."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.errors import BadInput, NotAllowed, UnsoundJournal
from harness.lab import DEFAULT_STORE
from harness.lab.amending import Why
from harness.lab.audit import verify
from harness.lab.holding import Record
from harness.lab.notes import about, strike_out
from harness.lab.output import output_folder
from harness.method import events
from harness.method.authority import admit
from harness.method.words import Cause, Consent, Staff
from harness.runner.recorder import now
from harness.store import key_files, keyring, notes
from harness.store.copying import copy_records, owners_in, refuse_unless_empty, rekey, sealing_keys
from harness.store.erasure import erasing
from harness.store.journal import Journal
from harness.store.keyring import Keyring
from harness.store.sqlite import FILE_NAME
from harness.store.store import Store, StoreLike
from harness.store.wholeness import Incomplete, require_whole


def backup(store: StoreLike = DEFAULT_STORE, *, out: str | Path, keys: str | Path) -> int:
    """Safe during a run. Returns how many evaluations it holds."""
    out, keys = Path(out).absolute(), Path(keys).absolute()
    if out.exists() or out.resolve() == keys.resolve():
        raise BadInput(f"{out}: that name is taken; give each backup a new one")
    if keys.exists():
        keyring.read(keys)  # so that somebody else's file is refused before anything is done
    with Store(store) as source, output_folder(out.parent) as folder:
        if not source.keys():
            raise BadInput(f"there is no evaluation in {source.name}; check --store")
        source.key.require()
        try:
            require_whole(source)
        except Incomplete as problem:  # it is the way on, and `restore` will record the loss
            logging.getLogger(__name__).warning("The store is not whole: %s.", problem)
        with TemporaryDirectory(dir=folder) as scratch:
            with Store(scratch) as copy:
                copy.take_as_it_is()
                copy_records(source, copy)
                count = _count_sound(copy, source.name)
            _save_keys(source, keys)  # after the copy, so that nobody in it lacks a key
            Path(scratch, FILE_NAME).replace(out)
        key_files.remember(source, keys)
    return count


def _save_keys(store: Store, file: Path) -> None:
    with output_folder(file.parent):
        # It is listed once it exists, and before it has a key that an erasure could miss.
        keyring.update(file, {}, ())
        key_files.expect(store, file)
        journals = store.journals()
        keys = {o: key for journal in journals for o, key in sealing_keys(journal).items()}
        keyring.update(file, keys, *_gone_and_withdrawn(journals))


def _gone_and_withdrawn(journals: list[Journal]) -> tuple[list[str], list[str]]:
    gone, withdrawn = [], []
    for journal in journals:
        gone += [event.person for _, event in journal.find(events.Erased)]
        gone += notes.struck_owners(journal)
        withdrawn += key_files.withdrawals(event for _, event in journal.find(events.Consented))
    return gone, withdrawn


def _count_sound(copy: Store, name: str | Path) -> int:
    for id_ in (ids := copy.keys()):
        if problem := verify(id_, copy).problem:
            raise UnsoundJournal(f"{name}: the journal of {id_!r} is not sound: {problem}")
    return len(ids)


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
            with suppress(FileNotFoundError):  # it may be a store's own, whose key was lost
                shutil.copyfile(f"{file}-wal", Path(scratch, f"{FILE_NAME}-wal"))
            copy.take_as_it_is()
            if not (journals := copy.journals()):
                raise BadInput(f"{file}: it holds no evaluation; is it the right file?")
            rekey(copy, {journal.key: _keys_for(journal, ring, keys) for journal in journals})
            count = _count_sound(copy, file)
            for journal in journals:
                await _bring_back(journal, ring, why)
            if struck := {o for each in journals for o in notes.struck_owners(each)} & {*ring.keys}:
                keyring.update(keys, {}, struck)
            key_files.remember(copy, keys)
            copy_records(copy, target, with_keys=True)
    return count


def _keys_for(journal: Journal, ring: Keyring, file: Path) -> dict[str, bytes]:
    if (owners := owners_in(journal) - {*ring.erased}) - ring.keys.keys():
        raise BadInput(f"{file}: it lacks keys for {journal.id!r}; give the newest key file")
    return {owner: ring.keys[owner] for owner in owners}


async def _bring_back(journal: Journal, ring: Keyring, why: Why) -> None:
    """Records the restoring, and then the withdrawals and erasures that came after the backup."""
    record = Record.read(journal)
    roster, recorder, by = record.evaluation.roster, record.recorder(), why.actor
    people, gone = roster.rank.keys() - roster.erased, {*ring.erased}
    asked, private = events.Reason(Cause.REQUEST), events.Reason(Cause.PRIVACY)
    owners = notes.owners(journal, notes.held(journal))
    # The erasure may have been made in a store that never had some of these notes.
    struck = {seq for seq in owners if owners[seq] in gone} | {*about(record, people & gone)}
    recorder.note(events.Restored(now(), **why.stamp(record)), admit)
    for person in sorted(people & {*ring.withdrawn, *gone}):
        if roster.consent[person] is not Consent.WITHDRAWN:
            recorder.note(events.Consented(now(), by, asked, person, Consent.WITHDRAWN), admit)
    for person in sorted(people & gone):
        recorder.note(events.Erased(now(), by, private, person), admit)
        journal.attach(*erasing(journal.key, person))
    strike_out(recorder, struck, by, private)
    await recorder.commit()
