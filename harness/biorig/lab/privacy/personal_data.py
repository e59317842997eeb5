"""Gathers all that an evaluation holds about one person, and nothing about anybody else."""

from msgspec import json
from msgspec.structs import asdict

from biorig.lab.core.attempt_record import AttemptRecord
from biorig.lab.core.loader import Loaded
from biorig.lab.core.notes import Mentions, listed
from biorig.lab.core.status import attempts
from biorig.lab.read import exports
from biorig.lab.read.attachments import as_file
from biorig.store.vault import samples, vault
from biorig.store.vault.samples import FILE


def gather(record: Loaded, person: str) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Returns their files by name, and everybody's keys."""
    journal, evaluation, who = record.journal, record.evaluation, record.who
    subjects = evaluation.roster.subjects[person]
    ids = {who[subject].id for subject in subjects}
    artefacts = [a for a in evaluation.register.artefacts.values() if a.source in subjects]
    crew = {who[subject].id for subject in evaluation.roster.members if subject in who}
    mentions = Mentions(record).of_notes()
    own = {seq for seq, people in mentions.items() if people == {person}}
    shared = mentions.keys() - own
    document = {
        "evaluation": journal.id,
        "consent": evaluation.roster.consent[person],
        "subjects": [{"pseudonym": s, "id": who[s].id, **who[s].details} for s in subjects],
        "artefacts": [
            {"id": who[a.id].id, "species": a.species, "made": a.made, **who[a.id].details}
            for a in artefacts
        ],
        "attempts": [
            _without_others(each, ids, crew, each.seq in shared)
            for each in attempts(journal.id, journal.store)
            if each.subject in ids or each.claim in ids
        ],
        "notes": [note for note in listed(journal) if note.seq in own],
    }
    with journal.store.connection() as connection:
        keys = vault.keys(connection, journal.key)
        theirs = samples.read(connection, journal.key, person=person)
        kept = [sealed for sealed in theirs if sealed.kind not in (FILE, exports.EXPORT)]
    files = {"person.json": json.format(json.encode(document))}
    files |= dict(as_file(sealed, keys) for sealed in kept)
    return files, keys


def _without_others(
    attempt: AttemptRecord, ids: set[str], crew: set[str], has_shared_note: bool
) -> dict[str, object]:
    """Leaves out the ids of other people, and the words that may name them."""
    fields = asdict(attempt)
    for key in ("subject", "claim", "attacker"):
        is_crew = key != "attacker" or fields[key] in crew
        if is_crew and fields[key] not in {*ids, None}:
            fields[key] = "another"
    if has_shared_note:
        fields["reason"] = fields["transaction"] = None
    if attempt.withdrawn:
        del fields["reason"]
    return fields
