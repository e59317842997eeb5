"""A person's right to their data, and to its erasure."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from msgspec import json
from msgspec.structs import asdict

from harness.errors import BadInput, BiorigError
from harness.files.evaluation import read_evaluation
from harness.lab import DEFAULT_STORE
from harness.lab.connecting import bench_for_removals
from harness.lab.holding import Record, holding, reading
from harness.lab.pictures import Written, file_name, write_out
from harness.lab.reasons import Why
from harness.lab.results import attempts, journal_of
from harness.lab.running import Control, Listener, drive
from harness.lab.wiring import rewire
from harness.method import events
from harness.method.authority import admit
from harness.method.words import Consent
from harness.runner.recorder import Recorder, now
from harness.runner.visit import Visit
from harness.store import key_files, samples, vault
from harness.store.erasure import beyond_reach, erasing, scrub
from harness.store.samples import FILE
from harness.store.store import Store, StoreLike


def export(
    id_: str, store: StoreLike = DEFAULT_STORE, *, person: str, out: str | Path
) -> list[Path]:
    """All that this evaluation holds about them: person.json, and their pictures and templates."""
    with reading(id_, store) as record:
        person = record.names.person(person)
        files, keys = _gather(record, person)
        return [
            write_out(record.journal, keys, person, Path(out) / name, data)
            for name, data in files.items()
        ]


def personal_files(id_: str, store: StoreLike = DEFAULT_STORE, *, subject: str) -> dict[str, bytes]:
    """What `export` would write for the person behind that pseudonym, by name."""
    with reading(id_, store) as record:
        if not (subject in record.who and (person := record.evaluation.roster.person.get(subject))):
            raise BadInput("nobody in the crew has that pseudonym")
        return _gather(record, person)[0]


def _gather(record: Record, person: str) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Their files, and everybody's keys."""
    journal, evaluation, who = record.journal, record.evaluation, record.who
    subjects = evaluation.roster.subjects[person]
    ids = {who[subject].id for subject in subjects}
    artefacts = [a for a in evaluation.register.artefacts.values() if a.source in subjects]
    document = {
        "evaluation": journal.id,
        "consent": evaluation.roster.consent[person],
        "subjects": [{"pseudonym": s, "id": who[s].id, **who[s].details} for s in subjects],
        "artefacts": [
            {"id": who[a.id].id, "species": a.species, "made": a.made, **who[a.id].details}
            for a in artefacts
        ],
        # Without the ids of others, and their reasons, which may name them.
        "attempts": [
            {
                key: value
                if key not in ("subject", "claim") or value in {*ids, None}
                else "another"
                for key, value in asdict(each).items()
                if key != "reason" or not each.withdrawn
            }
            for each in attempts(journal.id, journal.store)
            if each.subject in ids or each.claim in ids
        ],
    }
    with journal.store.connection() as connection:
        keys = vault.keys(connection, journal.key)
        kept = [s for s in samples.read(connection, journal.key, person=person) if s.kind != FILE]
    files = {"person.json": json.format(json.encode(document))}
    files |= {file_name(sealed): sealed.opened(keys) for sealed in kept}
    return files, keys


@dataclass(frozen=True)
class Erasure:
    pseudonyms: list[str]  # under which their results stay
    deleted_files: list[str]
    failed: list[str]  # what biorig should have reached, and could not
    beyond_reach: list[str]  # what the lab must see to


async def erase(
    file: str | Path,
    store: StoreLike = DEFAULT_STORE,
    *,
    person: str,
    why: Why,
    control: Control | None = None,
) -> Erasure:
    """Their key, details, samples, references on the TOE and exported files. Verdicts stay."""
    path = Path(file)
    definition = read_evaluation(path)

    async def clear_toe(record: Record, recorder: Recorder, by: events.Actor) -> str | None:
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
    clear_toe: Callable[[Record, Recorder, events.Actor], Awaitable[str | None]] | None = None,
) -> Erasure:
    """`clear_toe` gives the cause, if it fails. Without it, the TOE is left to the next sitting."""
    with Store(store) as opened, holding(journal_of(opened, id_)) as record:
        journal, roster, recorder = record.journal, record.evaluation.roster, record.recorder()
        person, stamp = record.names.person(person), why.stamp(record)
        result = Erasure(roster.subjects[person], [], [], [*_beyond_reach(tables, record, person)])
        if roster.consent[person] is not Consent.WITHDRAWN:
            recorder.note(
                events.Consented(now(), **stamp, person=person, consent=Consent.WITHDRAWN), admit
            )
        await recorder.commit()

        enrolments, cause = record.evaluation.enrolments, None
        if clear_toe and (enrolments.unwanted or enrolments.strays):
            cause = await clear_toe(record, recorder, stamp["by"])
        if left := len(enrolments.unwanted + enrolments.strays):
            where = f"on the TOE ({cause})" if cause else "on the TOE"
            result.failed.append(f"{left} reference(s) {where}; the next sitting removes them")
        _delete_files(record, person, result)
        # The key files come first, while the person can still be named to try again.
        key_files.tell(opened, erased=[person])
        recorder.note(events.Erased(now(), **stamp, person=person), admit)
        journal.attach(*erasing(journal.key, person))
        await recorder.commit()
        for missed in key_files.tell(opened, erased=[person]):  # a backup may have run meanwhile
            told = result.failed if missed.was_seen else result.beyond_reach
            told.append(f"their key in {missed.in_words}")
        result.failed.extend(scrub(opened))
        return result


def _delete_files(record: Record, person: str, result: Erasure) -> None:
    journal = record.journal
    with journal.store.connection() as connection:
        keys = vault.keys(connection, journal.key)
        notes = list(samples.read(connection, journal.key, kind=FILE, person=person))
    digests: dict[str, set[str]] = {}
    for written in (json.decode(note.opened(keys), type=Written) for note in notes):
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


def _beyond_reach(tables: tuple[str, str], record: Record, person: str) -> Iterator[str]:
    (crew, register), evaluation, store = tables, record.evaluation, record.journal.store
    subjects = evaluation.roster.subjects[person]
    yield f"their rows in {crew}; delete them before the next sitting"
    if made := sum(a.source in subjects for a in evaluation.register.artefacts.values()):
        yield f"{made} ARTEFACT(s) made from them, and their rows in {register}"
    theirs = (a for _, a in record.journal.find(events.Attempt) if a.place.subject in subjects)
    if count := sum(bool(attempt.transaction) for attempt in theirs):
        yield f"{count} transaction(s) on the TOE's SERVER"
    staff = {started.by.name for _, started in record.journal.find(events.Started)}
    if any(record.names.may_be(person, name) for name in staff):
        yield "their name as a tester, which the journal keeps for good"
    names = {record.who[subject].person for subject in subjects}
    for other in (journal for journal in store.journals() if journal.id != record.journal.id):
        if names & {each.person for each in store.particulars(other).values()}:
            yield f"evaluation {other.id!r}, which has the same id; if it is them, erase there too"
    yield from beyond_reach(store)
    yield "what was saved from `biorig attempts`, and the lab's own copies of store or key files"
