"""Gathers all that an evaluation holds about one person, and nothing about anybody else."""

from collections.abc import Iterator, Mapping
from io import BytesIO, UnsupportedOperation
from pathlib import Path
from zipfile import ZipFile

from msgspec import json
from msgspec.structs import asdict

from biorig.errors import BadInput
from biorig.lab.core.counted_attempt import CountedAttempt
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.notes import Mentions, listed
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read import exports
from biorig.lab.read.attachments import Content, as_file, in_parts, write_out
from biorig.lab.read.attempts import attempts
from biorig.store.vault import FILE, read_samples


def export(stored: StoredEvaluation, person: str, out: str | Path) -> list[Path]:
    """Writes person.json, and their pictures and templates, into that folder."""
    with stored.loaded() as loaded:
        person = loaded.pseudonyms.person(person)
        journal, files = loaded.journal, _gather(stored, loaded, person)
    return [write_out(journal, person, Path(out) / name, data) for name, data in files.items()]


def personal_files(stored: StoredEvaluation, subject: str) -> dict[str, Content]:
    """Returns what `export` would write for the person behind that pseudonym, by name."""
    with stored.loaded() as loaded:
        if not (subject in loaded.who and (person := loaded.evaluation.roster.person.get(subject))):
            raise BadInput("nobody in the crew has that pseudonym")
        return _gather(stored, loaded, person)


def zipping(files: Mapping[str, Content]) -> Iterator[bytes]:
    """Yields a zip of those files as it is made, so that none is on a disk or whole in memory."""
    with ZipFile(pipe := _Pipe(), "w") as archive:
        for name, data in files.items():
            with archive.open(name, "w") as file:
                for part in in_parts(data):
                    file.write(part)
                    yield pipe.drain()
    yield pipe.drain()


class _Pipe(BytesIO):
    """A stream that cannot seek, and so is written from its start to its end."""

    def tell(self) -> int:
        raise UnsupportedOperation

    def drain(self) -> bytes:
        data = self.getvalue()
        self.truncate(self.seek(0))
        return data


def _gather(stored: StoredEvaluation, loaded: Loaded, person: str) -> dict[str, Content]:
    """Returns their files by name."""
    journal, evaluation, who = loaded.journal, loaded.evaluation, loaded.who
    subjects = evaluation.roster.subjects[person]
    ids = {who[subject].id for subject in subjects}
    artefacts = [a for a in evaluation.register.artefacts.values() if a.source in subjects]
    crew = {who[subject].id for subject in evaluation.roster.members if subject in who}
    mentions = Mentions(loaded).of_notes()
    own = {seq for seq, people in mentions.items() if people == {person}}
    shared = mentions.keys() - own
    document = {
        "evaluation": journal.id,
        "consent": evaluation.roster.consent[person],
        "subjects": [{"pseudonym": s, "id": who[s].id, **who[s].details} for s in subjects],
        "artefacts": [
            {"id": who[a.id].id, "species": a.species, "made": a.made}
            | {key: told for key, told in (("cost", a.cost), ("method", a.method)) if told}
            | who[a.id].details
            for a in artefacts
        ],
        "attempts": [
            _without_others(each, ids, crew, each.seq in shared)
            for each in attempts(stored)
            if each.subject in ids or each.claim in ids
        ],
        "notes": [note for note in listed(journal) if note.seq in own],
    }
    keys, theirs = journal.person_keys(), read_samples(journal.store, journal.key, person=person)
    kept = (as_file(journal, row, keys) for row in theirs if row.kind not in (FILE, exports.EXPORT))
    return {"person.json": json.format(json.encode(document)), **dict(kept)}


def _without_others(
    attempt: CountedAttempt, ids: set[str], crew: set[str], has_shared_note: bool
) -> dict[str, object]:
    """Leaves out the ids of other people, and the words that may name them."""
    fields = asdict(attempt)
    for staff in ("keyed_by", "ruled_by", "upheld_by"):
        del fields[staff]
    for key in ("subject", "claim", "attacker"):
        is_crew = key != "attacker" or fields[key] in crew
        if is_crew and fields[key] not in {*ids, None}:
            fields[key] = "another"
    if has_shared_note:
        fields["reason"] = fields["transaction"] = None
    if attempt.withdrawn:
        del fields["reason"]
    return fields
