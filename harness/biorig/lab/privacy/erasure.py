"""Erasing a person from an evaluation."""

from asyncio import to_thread
from collections.abc import Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import json

from biorig.errors import BiorigError, UnsoundJournal
from biorig.files.evaluation import read_evaluation
from biorig.lab.change.submit import Change
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.notes import KeptNote, Mentions, about, listed, strike_out
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.privacy.leftovers import references_of
from biorig.lab.privacy.strike import clear_copies, in_words, printed_in
from biorig.lab.read import exports
from biorig.lab.read.attachments import Written, digest_of, unfinished
from biorig.lab.run.connect import bench_for_removals
from biorig.lab.run.sitting import sit
from biorig.method import events
from biorig.method.authority import admit
from biorig.method.outdated import refuse_if_outdated
from biorig.method.vocabulary import Cause, Consent
from biorig.report.evidence.issued import illustrations_in, issues_in, pictured_people, stored_json
from biorig.runner.control import Control, SittingOptions
from biorig.runner.recorder import now
from biorig.store import key_files
from biorig.store.journal import notes
from biorig.store.journal.journal import Journal
from biorig.store.vault import FILE, beyond_reach, erasing

_Tables = tuple[str | Path | None, str | Path | None]  # the crew's and the register, for messages


@dataclass(frozen=True)
class Erasure:
    """What an erasure has reached, and what it has not."""

    pseudonyms: list[str]  # under which their results stay
    deleted_files: list[str]
    failed: list[str]  # what biorig should have reached, and could not
    beyond_reach: list[str]  # what the lab must see to
    notes: list[KeptNote] = field(default_factory=list)  # those that stay, and may name them too


@dataclass(frozen=True)
class Erase(Change[Erasure]):
    """Deletes a person's key, details, samples, notes and exported files. Verdicts stay.

    Their references stay on the TOE until a sitting removes them; `erase` holds one for that.
    """

    person: str
    tables: _Tables = ("the lab's crew table", "the lab's register")

    def stage(self, loaded: Loaded, why: Why) -> Erasure:
        """Withdraws their consent, which is the first step."""
        person, roster = loaded.pseudonyms.person(self.person), loaded.evaluation.roster
        by, reason = _stamp(why)
        erasure = events.Erased(now(), by, reason, person)
        refuse_if_outdated(loaded.evaluation, by, why.seen, erasure)
        for_the_lab = [*_beyond_reach(self.tables, loaded, person)]
        if roster.consent[person] is not Consent.WITHDRAWN:
            withdrawal = events.Consented(now(), by, reason, person, Consent.WITHDRAWN)
            loaded.recorder.note(withdrawal, admit)
        return Erasure(roster.subjects[person], [], [], for_the_lab)

    def write(self, loaded: Loaded, why: Why) -> Erasure:
        return self.finish(loaded, why, super().write(loaded, why))

    def finish(
        self, loaded: Loaded, why: Why, result: Erasure, toe_failure: str | None = None
    ) -> Erasure:
        """Deletes their data, once the withdrawal of their consent is on disk."""
        journal, recorder = loaded.journal, loaded.recorder
        person, (by, reason) = loaded.pseudonyms.person(self.person), _stamp(why)
        files = _delete_files(loaded, person, result)
        # The key files come first, while the person can still be named to try again.
        theirs = about(loaded, [person])
        owners = [person, *notes.owners(journal, theirs).values()]
        missed = key_files.tell(journal.store, erased=owners)
        result.beyond_reach.extend(printed_in(journal, theirs))
        strike_out(recorder, theirs, by, reason)
        left = [
            *result.failed,
            *result.beyond_reach,
            *(f"their key in {m.in_words}" for m in missed),
        ]
        files += (export.path for export in exports.holding_id_of(journal, person) if export.path)
        with_list = loaded.notebook.reason(reason.cause, _as_a_note(left, files))
        recorder.note(events.Erased(now(), by, with_list, person), admit)
        journal.attach(*erasing(journal.key, person))
        recorder.commit_blocking(sweeps=False)
        if held := references_of(loaded, person):
            where = f"on the TOE ({toe_failure})" if toe_failure else "on the TOE"
            result.failed.insert(0, f"{held} reference(s) {where}; the next sitting removes them")
        clear_copies(journal, owners, result.failed, result.beyond_reach)
        recorder.sweep_blocking()  # which may take minutes, so the keys' copies go first
        result.notes.extend(listed(journal))
        return result


def _as_a_note(left: list[str], files: list[str]) -> str:
    """Returns what is left to the lab, to be kept. It has no path, since one may name them."""
    for path in sorted(files, key=len, reverse=True):
        left = [line.replace(path, "an exported file") for line in left]
    return "\n".join(left)


def _stamp(why: Why) -> tuple[events.Actor, events.Reason]:
    """Returns who erases, and the cause alone: their own words might name the person."""
    return why.actor, events.Reason(why.cause_or(Cause.PRIVACY))


async def erase(
    stored: StoredEvaluation, file: Path, person: str, why: Why, control: Control | None
) -> Erasure:
    """Erases a person, and removes their references from the TOE on the file's bench."""
    definition = read_evaluation(file)
    change = Erase(person, (definition.crew, definition.artefacts))
    with stored.claimed() as loaded:
        result, failure = change.stage(loaded, why), None
        await loaded.recorder.commit()
        if (enrolments := loaded.evaluation.enrolments).unwanted or enrolments.strays:
            try:
                async with AsyncExitStack() as stack:
                    bench = bench_for_removals(stack, file, loaded, control)
                    nobody = SittingOptions(present=())
                    failure = (await sit(loaded, bench, why.actor, nobody)).state_reason
            except BiorigError as error:
                failure = str(error)
        return await to_thread(change.finish, loaded, why, result, failure)


def _delete_files(loaded: Loaded, person: str, result: Erasure) -> list[str]:
    """Deletes the files that were exported of that person. Returns the paths of them all."""
    digests: dict[str, set[str]] = {}
    for _, data in loaded.journal.unsealed(kind=FILE, person=person):
        written = json.decode(data, type=Written)
        digests.setdefault(written.path, set()).add(written.digest)
    for path, known in sorted(digests.items()):
        try:
            unfinished(Path(path)).unlink(missing_ok=True)
            if digest_of(Path(path)) not in known:
                result.failed.append(f"{path}, which has changed since it was exported")
                continue
            Path(path).unlink()
            result.deleted_files.append(path)
        except FileNotFoundError:
            result.beyond_reach.append(f"{path}, if it was moved and not deleted")
        except OSError as error:
            result.failed.append(f"{path} ({error.strerror})")
    return [*digests]


def _beyond_reach(tables: _Tables, loaded: Loaded, person: str) -> Iterator[str]:
    """Yields the places that hold something of that person, and that only the lab can clear."""
    (crew, register), evaluation, store = tables, loaded.evaluation, loaded.journal.store
    subjects = evaluation.roster.subjects[person]
    if evaluation.table:
        yield "their rows in the table that was imported, which only the lab has"
    if crew:
        cure = "" if evaluation.table else "; delete them before the next sitting"
        yield f"their rows in {crew}{cure}"
    if made := sum(a.source in subjects for a in evaluation.register.artefacts.values()):
        yield f"{made} ARTEFACT(s) made from them" + f", and their rows in {register}" * bool(
            register
        )
    if judged := [c for c in evaluation.roster.groups if evaluation.roster.group_of(person, c)]:
        yield f"their group by {' and '.join(judged)}, which the journal keeps under a pseudonym"
    yield from _by_the_journal(loaded, person)
    yield from _pictured_in(loaded, person)
    names = {loaded.who[subject].person for subject in subjects}
    for other in (journal for journal in Journal.all_in(store) if journal.id != loaded.journal.id):
        if names & {each.person for each in other.particulars().values()}:
            yield f"evaluation {other.id!r}, which has the same id; if it is them, erase there too"
    yield from beyond_reach(store)
    yield from (export.in_words for export in exports.holding_id_of(loaded.journal, person))
    yield "what else was saved, such as a stream of ATTEMPTs, and copies of store or key files"


def _by_the_journal(loaded: Loaded, person: str) -> Iterator[str]:
    subjects, mentions = loaded.evaluation.roster.subjects[person], Mentions(loaded)
    transactions, pictures, staff, old_reasons = 0, 0, set[str](), []
    for seq, event in loaded.journal.read():
        if isinstance(event, events.Attempt):
            transactions += bool(event.transaction) and event.place.subject in subjects
            staff.update(filter(None, [event.attacker, event.row.tester if event.row else None]))
        elif isinstance(event, events.Started):
            staff.update(filter(None, [event.by.name, event.attacker]))
        elif isinstance(event, events.PictureAdded):
            pictures += event.person == person
        elif _has_typed_reason(event) and person in mentions.of_event(event):
            old_reasons.append(seq)
    if transactions:
        yield f"{transactions} transaction(s) on the TOE's SERVER"
    if pictures:
        yield "the lab's own photographs that show them, and any entries in the evaluation file"
    if any(loaded.pseudonyms.may_be(person, name) for name in staff):
        yield "their name as a tester or an ATTACKER, which the journal keeps for good"
    if old_reasons:
        yield f"the reasons that an earlier version wrote into events {in_words(old_reasons)}"


def _pictured_in(loaded: Loaded, person: str) -> Iterator[str]:
    """Names the issued reports that show a picture of that person."""
    for seq, issued in issues_in(loaded.journal):
        copies = f"the copies that were handed out of report {issued.report}"
        try:
            report = stored_json(loaded.journal, seq, issued)
        except UnsoundJournal:  # which must not stand in an erasure's way
            yield f"{copies}, if it shows their picture"
            continue
        if person in pictured_people(report):
            yield f"{copies}, which shows their picture"
        elif person in loaded.evaluation.illustrations.people_found_in(illustrations_in(report)):
            yield (
                f"{copies}, which has a picture from before it was said to show them; its PDF and "
                "page are withheld but stay in the store and its backups, and its report.json and "
                "bundle keep any caption"
            )


def _has_typed_reason(event: events.Event) -> bool:
    """Whether a person's own words are in the journal, as in format 1."""
    is_typed = isinstance(event, events.Amendment | events.Aborted)
    is_text = isinstance(getattr(event, "reason", None), str)
    return is_typed and is_text and not isinstance(event, events.Reviewed | events.Registered)
