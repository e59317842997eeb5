"""What an erasure has left to do: on the TOE, and in the list that it keeps for the lab."""

from dataclasses import dataclass
from datetime import datetime

from biorig.lab.core.loaded import Loaded
from biorig.lab.core.stored import StoredEvaluation
from biorig.method import events


@dataclass(frozen=True)
class PastErasure:
    """An erasure, and what is left of it."""

    seq: int
    at: datetime
    by: str
    pseudonyms: list[str]
    references: int  # of that person, which the TOE still holds
    left: list[str]  # for the lab to do; empty once its note is struck out


def erasures(stored: StoredEvaluation) -> list[PastErasure]:
    """Returns each erasure, the first one first."""
    with stored.loaded() as loaded:
        evaluation, notes = loaded.evaluation, loaded.notebook.kept
        return [
            PastErasure(
                seq=seq,
                at=event.at,
                by=event.by.name,
                pseudonyms=[*evaluation.roster.subjects[event.person]],
                references=references_of(loaded, event.person),
                left=notes[seq].text.splitlines() if seq in notes else [],
            )
            for seq, event in evaluation.acts.amendments
            if isinstance(event, events.Erased)
        ]


def references_of(loaded: Loaded, person: str) -> int:
    """Returns how many of that person's references the TOE may hold."""
    enrolments, subjects = loaded.evaluation.enrolments, loaded.evaluation.roster.subjects[person]
    owners = _owners(loaded) if enrolments.strays else {}
    strays = sum(owners.get(reference) in subjects for reference in enrolments.strays)
    return strays + sum(subject in enrolments.held for subject in subjects)


def _owners(loaded: Loaded) -> dict[str, str]:
    """Returns the SUBJECT for whom each reference was last written. The state forgets that."""
    owners, subject = {}, ""
    for _, event in loaded.journal.read():
        if isinstance(event, events.Intent):
            subject = event.place.subject
        elif isinstance(event, events.Storing | events.Attempt) and event.reference:
            owners[event.reference] = subject
    return owners
