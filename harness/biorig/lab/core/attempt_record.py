"""Results as a lab reads them: with its crew ids for pseudonyms, and its notes for causes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from biorig.method.events import IN_A_NOTE, Attempt, Created, Part, Withdrawn, words_of
from biorig.method.state.reviews import ticket
from biorig.method.status import OpenPoint, RuledPoint, Status, TestStatus
from biorig.method.vocabulary import Outcome, Role

if TYPE_CHECKING:
    from biorig.store.journal.notes import Note
    from biorig.store.vault import Particulars

_PSEUDONYM = re.compile(r"\b[sa]-[0-9a-f]{16}\b")


class AttemptRecord(Struct, frozen=True):
    """One ATTEMPT by itself, as a sitting tells of it."""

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
    started_at: datetime | None  # either is None only where an imported table lacks it
    duration_ms: float | None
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
    """Returns the crew's ids, by pseudonym."""
    return {subject: particulars.id for subject, particulars in who.items()}


@dataclass
class RecordBuilder:
    """Makes the record of an ATTEMPT from its event. Every listing and stream goes through one."""

    created: Created
    ids: Mapping[str, str]  # by pseudonym; without them, a record has pseudonyms
    notes: Mapping[int, "Note"]  # by their event's seq
    # By their ATTEMPT's seq, each with its own.
    withdrawals: Mapping[int, tuple[int, Withdrawn]] = field(default_factory=dict)

    def build(self, seq: int, attempt: Attempt, simulated: bool) -> AttemptRecord:
        """Returns the record. `simulated` is what the evaluation's status says."""
        place, ids, note = attempt.place, self.ids, self.notes.get(seq)
        outcome, reason, withdrawn = attempt.outcome, (note and note.text) or attempt.reason, None
        is_decided = outcome in (Outcome.MATCH, Outcome.NON_MATCH)
        is_case = self.created.profile.get("operator") and place.role.is_judged and is_decided
        if seq in self.withdrawals:
            at, withdrawal = self.withdrawals[seq]
            why = reason_text(words_of(withdrawal.reason), ids, self.notes.get(at))
            outcome, withdrawn = Outcome.VOID, outcome
            reason = f"withdrawn by {withdrawal.by.name} ({withdrawal.by.role}): {why}"
        return AttemptRecord(
            seq=seq,
            test=place.test,
            setting=place.setting,
            subject=ids.get(place.subject, place.subject),
            role=place.role,
            trial=place.trial,
            attempt=place.attempt,
            outcome=outcome,
            attack_detected=attempt.attack_detected,
            reason=reason,
            score=attempt.score,
            started_at=attempt.started_at,
            duration_ms=attempt.duration_ms,
            claim=place.claim and ids.get(place.claim, place.claim),
            false_match=attempt.false_match,
            simulated=simulated,
            artefact=attempt.artefact and ids.get(attempt.artefact, attempt.artefact),
            attacker=attempt.attacker and with_ids(attempt.attacker, ids),
            transaction=transaction_of(attempt, note),
            ticket=ticket(self.created, seq) if is_case else None,
            parts=attempt.parts,
            withdrawn=withdrawn,
        )


def transaction_of(attempt: Attempt, note: "Note | None") -> str | None:
    """Returns the id of the ATTEMPT's transaction on the TOE's SERVER, if it has one."""
    if attempt.transaction == IN_A_NOTE:
        return note.transaction if note else None
    return attempt.transaction


def reason_text(words: str, ids: Mapping[str, str], note: "Note | None") -> str:
    """Returns a reason as the lab reads it: its note, or without one the journal's own words."""
    return note.text if note else with_ids(words, ids)


def with_ids(text: str, ids: Mapping[str, str]) -> str:
    """Returns the journal's words with crew ids, but for those who have been erased."""
    return _PSEUDONYM.sub(lambda found: ids.get(found[0], found[0]), text)


def may_name_people(status: Status) -> bool:
    """Whether the status has text in which a pseudonym or a note may stand."""
    has_clocks = any(clock.subject for test in status.tests for clock in test.clocks)
    return bool(status.open_points or status.ruled_points or status.state_reason or has_clocks)


def with_crew_ids(status: Status, ids: Mapping[str, str], notes: Mapping[int, "Note"]) -> Status:
    """Returns the status as the lab reads it. `notes` are by their event's seq."""

    def id_of(subject: str | None) -> str | None:
        return subject and ids.get(subject, subject)

    def named(point: OpenPoint) -> OpenPoint:
        doubts = [replace(doubt, subject=id_of(doubt.subject)) for doubt in point.doubts]
        return replace(point, subject=id_of(point.subject), doubts=doubts)

    def ruling(ruled: RuledPoint) -> RuledPoint:
        reason = reason_text(ruled.reason, ids, notes.get(ruled.seq))
        return replace(ruled, point=named(ruled.point), reason=reason)

    def timed(test: TestStatus) -> TestStatus:
        clocks = [replace(clock, subject=id_of(clock.subject)) for clock in test.clocks]
        return replace(test, clocks=clocks) if clocks else test

    words, note = status.state_reason, notes.get(status.state_seq or 0)
    return replace(
        status,
        rule=replace(status.rule, reason=with_ids(status.rule.reason, ids)),
        state_reason=words and reason_text(words, ids, note),
        tests=[*map(timed, status.tests)],
        open_points=[*map(named, status.open_points)],
        ruled_points=[*map(ruling, status.ruled_points)],
    )
