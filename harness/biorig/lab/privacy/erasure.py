"""A person's right to their data, and to its erasure."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from msgspec import json

from biorig.errors import BadInput, BiorigError
from biorig.files.evaluation import read_evaluation
from biorig.lab import DEFAULT_STORE
from biorig.lab.core.loader import Loaded, holding, reading
from biorig.lab.core.notes import KeptNote, Mentions, about, listed, strike_out
from biorig.lab.core.reasons import Why
from biorig.lab.core.status import journal_of
from biorig.lab.privacy.personal_data import gather
from biorig.lab.privacy.strike import clear_copies, in_words, printed_in
from biorig.lab.read import exports
from biorig.lab.read.attachments import Written, write_out
from biorig.lab.run.connect import bench_for_removals
from biorig.lab.run.sitting import Control, Listener, drive
from biorig.lab.setup.bench import rewire
from biorig.method import events
from biorig.method.authority import admit
from biorig.method.vocabulary import Cause, Consent
from biorig.runner.options import Visit
from biorig.runner.recorder import Recorder, now
from biorig.store.erasure import beyond_reach, erasing
from biorig.store.store import Store, StoreLike
from biorig.store.vault import backup_key_files, notes, samples, vault
from biorig.store.vault.samples import FILE


def export(
    id_: str, store: StoreLike = DEFAULT_STORE, *, person: str, out: str | Path
) -> list[Path]:
    """All that this evaluation holds about them: person.json, and their pictures and templates."""
    with reading(id_, store) as record:
        person = record.names.person(person)
        files, keys = gather(record, person)
        return [
            write_out(record.journal, keys, person, Path(out) / name, data)
            for name, data in files.items()
        ]


def personal_files(id_: str, store: StoreLike = DEFAULT_STORE, *, subject: str) -> dict[str, bytes]:
    """What `export` would write for the person behind that pseudonym, by name."""
    with reading(id_, store) as record:
        if not (subject in record.who and (person := record.evaluation.roster.person.get(subject))):
            raise BadInput("nobody in the crew has that pseudonym")
        return gather(record, person)[0]


@dataclass(frozen=True)
class Erasure:
    pseudonyms: list[str]  # under which their results stay
    deleted_files: list[str]
    failed: list[str]  # what biorig should have reached, and could not
    beyond_reach: list[str]  # what the lab must see to
    notes: list[KeptNote] = field(default_factory=list)  # those that stay, and may name them too


async def erase(
    file: str | Path,
    store: StoreLike = DEFAULT_STORE,
    *,
    person: str,
    why: Why,
    control: Control | None = None,
) -> Erasure:
    """Deletes their key, details, samples, notes, references and exported files. Verdicts stay."""
    path = Path(file)
    definition = read_evaluation(path)

    async def clear_toe(record: Loaded, recorder: Recorder, by: events.Actor) -> str | None:
        try:
            async with AsyncExitStack() as stack:
                wiring, stop = rewire(path)[1], control or Control()
                bench = bench_for_removals(stack, path, wiring, record, stop)
                nobody = Visit(by, present=())
                return (await drive(record, recorder, bench, nobody, Listener())).state_reason
        except BiorigError as error:
            return str(error)

    tables = f"{definition.crew}", f"{definition.artefacts}"
    return await erase_in(definition.id, store, person, why, tables, clear_toe)


async def erase_in(
    id_: str,
    store: StoreLike,
    person: str,
    why: Why,
    tables: tuple[str, str] = ("the lab's crew table", "the lab's register"),
    clear_toe: Callable[[Loaded, Recorder, events.Actor], Awaitable[str | None]] | None = None,
) -> Erasure:
    """`clear_toe` gives the cause, if it fails. Without it, the TOE is left to the next sitting."""
    with Store(store) as opened, holding(journal_of(opened, id_)) as record:
        journal, roster, recorder = record.journal, record.evaluation.roster, record.recorder()
        person, by = record.names.person(person), why.actor
        reason = events.Reason(why.cause_or(Cause.PRIVACY))  # its note would go with them
        result = Erasure(roster.subjects[person], [], [], [*_beyond_reach(tables, record, person)])
        if roster.consent[person] is not Consent.WITHDRAWN:
            recorder.note(events.Consented(now(), by, reason, person, Consent.WITHDRAWN), admit)
        await recorder.commit()

        enrolments, cause = record.evaluation.enrolments, None
        if clear_toe and (enrolments.unwanted or enrolments.strays):
            cause = await clear_toe(record, recorder, by)
        if left := len(enrolments.unwanted + enrolments.strays):
            where = f"on the TOE ({cause})" if cause else "on the TOE"
            result.failed.append(f"{left} reference(s) {where}; the next sitting removes them")
        _delete_files(record, person, result)
        # The key files come first, while the person can still be named to try again.
        theirs = about(record, [person])
        owners = [person, *notes.owners(journal, theirs).values()]
        backup_key_files.tell(opened, erased=owners)
        result.beyond_reach.extend(printed_in(journal, theirs))
        strike_out(recorder, theirs, by, reason)
        recorder.note(events.Erased(now(), by, reason, person), admit)
        journal.attach(*erasing(journal.key, person))
        await recorder.commit()
        clear_copies(journal, owners, result.failed, result.beyond_reach)
        result.notes.extend(listed(journal))
        return result


def _delete_files(record: Loaded, person: str, result: Erasure) -> None:
    journal = record.journal
    with journal.store.connection() as connection:
        keys = vault.keys(connection, journal.key)
        rows = list(samples.read(connection, journal.key, kind=FILE, person=person))
    digests: dict[str, set[str]] = {}
    for written in (json.decode(row.opened(keys), type=Written) for row in rows):
        digests.setdefault(written.path, set()).add(written.digest)
    for path, known in sorted(digests.items()):
        try:
            if sha256(Path(path).read_bytes()).hexdigest() not in known:
                result.failed.append(f"{path}, which has changed since it was exported")
                continue
            Path(path).unlink()
            result.deleted_files.append(path)
        except FileNotFoundError:
            result.beyond_reach.append(f"{path}, if it was moved and not deleted")
        except OSError as error:
            result.failed.append(f"{path} ({error.strerror})")


def _beyond_reach(tables: tuple[str, str], record: Loaded, person: str) -> Iterator[str]:
    (crew, register), evaluation, store = tables, record.evaluation, record.journal.store
    subjects = evaluation.roster.subjects[person]
    yield f"their rows in {crew}; delete them before the next sitting"
    if made := sum(a.source in subjects for a in evaluation.register.artefacts.values()):
        yield f"{made} ARTEFACT(s) made from them, and their rows in {register}"
    yield from _by_the_journal(record, person)
    names = {record.who[subject].person for subject in subjects}
    for other in (journal for journal in store.journals() if journal.id != record.journal.id):
        if names & {each.person for each in store.particulars(other).values()}:
            yield f"evaluation {other.id!r}, which has the same id; if it is them, erase there too"
    yield from beyond_reach(store)
    yield from (export.in_words for export in exports.holding_id_of(record.journal, person))
    yield "what else was saved, such as from `run --follow`, and copies of store or key files"


def _by_the_journal(record: Loaded, person: str) -> Iterator[str]:
    subjects, mentions = record.evaluation.roster.subjects[person], Mentions(record)
    transactions, staff, old_reasons = 0, set[str](), []
    for seq, event in record.journal.read():
        if isinstance(event, events.Attempt):
            transactions += bool(event.transaction) and event.place.subject in subjects
            staff.update(filter(None, [event.attacker]))
        elif isinstance(event, events.Started):
            staff.add(event.by.name)
        elif _has_typed_reason(event) and person in mentions.of_event(event):
            old_reasons.append(seq)
    if transactions:
        yield f"{transactions} transaction(s) on the TOE's SERVER"
    if any(record.names.may_be(person, name) for name in staff):
        yield "their name as a tester or an ATTACKER, which the journal keeps for good"
    if old_reasons:
        yield f"the reasons that an earlier version wrote into events {in_words(old_reasons)}"


def _has_typed_reason(event: events.Event) -> bool:
    """Whether a person's own words are in the journal, as in format 1."""
    is_typed = isinstance(event, events.Amendment | events.Aborted)
    is_text = isinstance(getattr(event, "reason", None), str)
    return is_typed and is_text and not isinstance(event, events.Reviewed | events.Registered)
