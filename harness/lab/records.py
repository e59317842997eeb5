"""Results as a lab reads them: with its own crew ids in place of pseudonyms."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from harness.method.events import Attempt
from harness.method.status import Status
from harness.method.words import Outcome, Role

if TYPE_CHECKING:
    from harness.store.vault import Particulars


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


def crew_ids(who: Mapping[str, "Particulars"]) -> dict[str, str]:
    return {subject: particulars.id for subject, particulars in who.items()}


def record_of(seq: int, attempt: Attempt, ids: Mapping[str, str], simulated: bool) -> AttemptRecord:
    place = attempt.place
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
        reason=attempt.reason,
        score=attempt.score,
        started_at=attempt.started_at,
        duration_ms=attempt.duration_ms,
        claim=place.claim and ids.get(place.claim, place.claim),
        false_match=attempt.false_match,
        simulated=simulated,
    )


def with_crew_ids(status: Status, ids: Mapping[str, str]) -> Status:
    points = [
        replace(point, subject=point.subject and ids.get(point.subject, point.subject))
        for point in status.open_points
    ]
    return replace(status, open_points=points)
