"""Backing a store up, and restoring it. The keys go to a file of their own."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from biorig.errors import BadInput, CannotWork, UnsoundJournal
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.notes import about, strike_out
from biorig.lab.core.output import output_folder
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import Evaluations, StoredEvaluation
from biorig.lab.reports.verify import verify
from biorig.method import events
from biorig.method.authority import admit
from biorig.method.vocabulary import Cause, Consent
from biorig.runner.recorder import now
from biorig.store import key_files
from biorig.store.backup import copy_records, owners_in, refuse_unless_empty, rekey, sealing_keys
from biorig.store.db.sqlite import FILE_NAME
from biorig.store.journal import notes
from biorig.store.journal.journal import Journal
from biorig.store.key_files import Keyring
from biorig.store.store import Incomplete, Store
from biorig.store.vault import FOR_REVIEW, count_samples, erasing


def backup(source: Store, out: str | Path, keys: str | Path) -> int:
    """Copies the store and checks the copy, also during a sitting. Returns how many it holds."""
    out, keys = Path(out).absolute(), Path(keys).absolute()
    if out.exists() or out.resolve() == keys.resolve():
        raise BadInput(f"{out}: that name is taken; give each backup a new one")
    if keys.exists():
        key_files.read(keys)  # so that somebody else's file is refused before anything is done
    Evaluations(source).require_any()
    with output_folder(out.parent) as folder:
        source.key.require()
        try:
            source.require_whole()
        except Incomplete as problem:  # it is the way on, and `restore` will record the loss
            logging.getLogger(__name__).warning("The store is not whole: %s.", problem)
        with TemporaryDirectory(prefix="biorig-unfinished-", dir=folder) as scratch:
            with Store(scratch) as copy:
                copy.skip_completeness_checks()
                copy_records(source, copy)
                count = _count_sound(copy, source.name)
                for_review = count_samples(copy, FOR_REVIEW)
            _save_keys(source, keys)  # after the copy, so that nobody in it lacks a key
            Path(scratch, FILE_NAME).replace(out)
        key_files.remember(source, keys)
    if for_review:
        logging.getLogger(__name__).warning(
            "%s holds %s sample(s) that are kept only for OPERATORs. A ruling cannot delete them "
            "there, so delete that file once a backup from after the rulings replaces it.",
            out,
            f"{for_review:,}",
        )
    return count


def _save_keys(store: Store, file: Path) -> None:
    with output_folder(file.parent):
        # It is listed once it exists, and before it has a key that an erasure could miss.
        key_files.update(file, {}, ())
        key_files.expect(store, file)
        journals = Journal.all_in(store)
        keys = {o: key for journal in journals for o, key in sealing_keys(journal).items()}
        key_files.update(file, keys, *_gone_and_withdrawn(journals))


def _gone_and_withdrawn(journals: list[Journal]) -> tuple[list[str], list[str]]:
    gone, withdrawn = [], []
    for journal in journals:
        gone += [event.person for _, event in journal.find(events.Erased)]
        gone += notes.struck_owners(journal)
        withdrawn += key_files.withdrawals(event for _, event in journal.find(events.Consented))
    return gone, withdrawn


def _count_sound(copy: Store, name: str | Path) -> int:
    for id_, key in (ids := copy.keys()).items():
        if problem := verify(StoredEvaluation(copy, key, id_)).problem:
            raise UnsoundJournal(f"{name}: the journal of {id_!r} is not sound: {problem}")
    return len(ids)


def restore(target: Store, file: str | Path, keys: str | Path, why: Why) -> int:
    """Fills an empty store from a backup. Returns how many evaluations it holds.

    Each journal records the restoring, since whatever came later is lost.
    """
    file, keys = Path(file), Path(keys)
    ring = key_files.read(keys)
    why.require_evaluator()
    if not file.is_file():
        raise BadInput(f"{file}: no such file; give one that `biorig backup` wrote")
    refuse_unless_empty(target)
    with TemporaryDirectory(prefix="biorig-unfinished-") as scratch, Store(scratch) as copy:
        _copy_into(scratch, file)
        copy.skip_completeness_checks()
        if not (journals := Journal.all_in(copy)):
            raise BadInput(f"{file}: it holds no evaluation; is it the right file?")
        rekey(copy, {journal.key: _keys_for(journal, ring, keys) for journal in journals})
        count = _count_sound(copy, file)
        for journal in journals:
            _bring_back(journal, ring, why)
        if struck := {o for each in journals for o in notes.struck_owners(each)} & {*ring.keys}:
            key_files.update(keys, {}, struck)
        key_files.remember(copy, keys)
        copy_records(copy, target, with_keys=True)
    return count


def _copy_into(scratch: str, file: Path) -> None:
    try:
        shutil.copyfile(file, Path(scratch, FILE_NAME))
        with suppress(FileNotFoundError):  # it may be a store's own, whose key was lost
            shutil.copyfile(f"{file}-wal", Path(scratch, f"{FILE_NAME}-wal"))
    except OSError as error:
        raise CannotWork(
            f"cannot copy {file} into the temporary folder: {error.strerror}; if that has too "
            "little room, name another in TMPDIR"
        ) from error


def _keys_for(journal: Journal, ring: Keyring, file: Path) -> dict[str, bytes]:
    if (owners := owners_in(journal) - {*ring.erased}) - ring.keys.keys():
        raise BadInput(f"{file}: it lacks keys for {journal.id!r}; give the newest key file")
    return {owner: ring.keys[owner] for owner in owners}


def _bring_back(journal: Journal, ring: Keyring, why: Why) -> None:
    """Records the restoring, and then the withdrawals and erasures that came after the backup."""
    loaded = Loaded.read(journal)
    roster, recorder, by = loaded.evaluation.roster, loaded.recorder, why.actor
    people, gone = roster.rank.keys() - roster.erased, {*ring.erased}
    asked, private = events.Reason(Cause.REQUEST), events.Reason(Cause.PRIVACY)
    owners = notes.owners(journal, notes.held(journal))
    # The erasure may have been made in a store that never had some of these notes.
    struck = {seq for seq in owners if owners[seq] in gone} | {*about(loaded, people & gone)}
    recorder.note(events.Restored(now(), **why.stamp(loaded.notebook)), admit)
    for person in sorted(people & {*ring.withdrawn, *gone}):
        if roster.consent[person] is not Consent.WITHDRAWN:
            recorder.note(events.Consented(now(), by, asked, person, Consent.WITHDRAWN), admit)
    for person in sorted(people & gone):
        recorder.note(events.Erased(now(), by, private, person), admit)
        journal.attach(*erasing(journal.key, person))
    strike_out(recorder, struck, by, private)
    recorder.commit_blocking()
