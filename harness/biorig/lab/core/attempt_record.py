"""Results as a lab reads them: with its crew ids for pseudonyms, and its notes for causes."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from biorig.method.events import IN_A_NOTE, Attempt, Created, Part, Withdrawn, words_of
from biorig.method.state.reviews import ticket
from biorig.method.status import OpenPoint, RuledPoint, Status
from biorig.method.vocabulary import Outcome, Role

if TYPE_CHECKING:
    from biorig.store.vault.notes import Note
    from biorig.store.vault.vault import Particulars

_PSEUDONYM = re.compile(r"\b[sa]-[0-9a-f]{16}\b")


class AttemptRecord(Struct, frozen=True):
    seq: int
    test: str
    setting: str
    subject: str
    role: Role
    trial: int
    attempt: int
    outcome: Outcome
    attack_detected: bool
    reason: str | None
    score: float | None
    started_at: datetime
    duration_ms: float
    claim: str | None
    false_match: bool
    simulated: bool
    artefact: str | None
    attacker: str | None
    transaction: str | None
    ticket: str | None  # by which an OPERATOR's queue knows it
    parts: tuple[Part, ...]  # what each subsystem gave, on a TOE with several modalities
    withdrawn: Outcome | None = None  # what it was; its outcome is now VOID


def crew_ids(who: Mapping[str, "Particulars"]) -> dict[str, str]:
    return {subject: particulars.id for subject, particulars in who.items()}


def record_of(
    seq: int,
    attempt: Attempt,
    ids: Mapping[str, str],
    created: Created,
    simulated: bool,
    note: "Note | None" = None,
) -> AttemptRecord:
    place = attempt.place
    is_decided = attempt.outcome in (Outcome.MATCH, Outcome.NON_MATCH)
    is_case = created.profile.get("operator") and place.role is Role.TRIAL and is_decided
    return AttemptRecord(
        seq=seq,
        test=place.test,
        setting=place.setting,
        subject=ids.get(place.subject, place.subject),
        role=place.role,
        trial=place.trial,
        attempt=place.attempt,
        outcome=attempt.outcome,
        attack_detected=attempt.attack_detected,
        reason=(note and note.text) or attempt.reason,
        score=attempt.score,
        started_at=attempt.started_at,
        duration_ms=attempt.duration_ms,
        claim=place.claim and ids.get(place.claim, place.claim),
        false_match=attempt.false_match,
        simulated=simulated,
        artefact=attempt.artefact and ids.get(attempt.artefact, attempt.artefact),
        attacker=attempt.attacker and with_ids(attempt.attacker, ids),
        transaction=transaction_of(attempt, note),
        ticket=ticket(created, seq) if is_case else None,
        parts=attempt.parts,
    )


def transaction_of(attempt: Attempt, note: "Note | None") -> str | None:
    if attempt.transaction == IN_A_NOTE:
        return note.transaction if note else None
    return attempt.transaction


def as_withdrawn(
    record: AttemptRecord, by: Withdrawn, ids: Mapping[str, str], note: "Note | None"
) -> AttemptRecord:
    reason = f"withdrawn by {by.by.name} ({by.by.role}): {told(words_of(by.reason), ids, note)}"
    return structs.replace(record, outcome=Outcome.VOID, withdrawn=record.outcome, reason=reason)


def told(words: str, ids: Mapping[str, str], note: "Note | None") -> str:
    """Returns a reason as the lab reads it: its note, or without one the journal's own words."""
    return note.text if note else with_ids(words, ids)


def with_ids(text: str, ids: Mapping[str, str]) -> str:
    """Returns the journal's words with crew ids, but for those who have been erased."""
    return _PSEUDONYM.sub(lambda found: ids.get(found[0], found[0]), text)


def may_name_people(status: Status) -> bool:
    return bool(status.open_points or status.ruled_points or status.state_reason)


def with_crew_ids(status: Status, ids: Mapping[str, str], notes: Mapping[int, "Note"]) -> Status:
    """Returns the status as the lab reads it. `notes` are by their event's seq."""

    def id_of(subject: str | None) -> str | None:
        return subject and ids.get(subject, subject)

    def named(point: OpenPoint) -> OpenPoint:
        doubts = [replace(doubt, subject=id_of(doubt.subject)) for doubt in point.doubts]
        return replace(point, subject=id_of(point.subject), doubts=doubts)

    def ruling(ruled: RuledPoint) -> RuledPoint:
        reason = told(ruled.reason, ids, notes.get(ruled.seq))
        return replace(ruled, point=named(ruled.point), reason=reason)

    words, note = status.state_reason, notes.get(status.state_seq or 0)
    return replace(
        status,
        state_reason=words and told(words, ids, note),
        open_points=[*map(named, status.open_points)],
        ruled_points=[*map(ruling, status.ruled_points)],
    )
