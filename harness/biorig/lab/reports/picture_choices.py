"""The ATTEMPTs from whose pictures an evaluator chooses."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import select

from biorig.errors import BadInput
from biorig.lab.core.attempt_record import AttemptRecord
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.stored import StoredEvaluation, attempt_at
from biorig.lab.read import attempts
from biorig.lab.read.attachments import pictures_of
from biorig.lab.read.attempt_filter import Filter
from biorig.lab.reports.pictures import sample_to_print
from biorig.store.db.tables import samples
from biorig.store.vault import PICTURES

AT_ONCE = 12  # ATTEMPTs

_NAMES = select(samples.c.name).where(samples.c.kind.in_(PICTURES))


@dataclass(frozen=True)
class Choice:
    """One kept picture of an ATTEMPT."""

    attempt: AttemptRecord
    kind: str
    refusal: str | None = None  # why a report cannot print it


def has_pictures(stored: StoredEvaluation) -> bool:
    return bool(stored.store.rows(_NAMES.filter_by(evaluation=stored.key).limit(1)))


def choices(
    stored: StoredEvaluation, wanted: Filter, before: int | None
) -> tuple[list[Choice], int | None]:
    """Returns some ATTEMPTs' pictures, the newest first, and the `before` that gives more."""
    found = list(islice(_pictured(stored, wanted, before), AT_ONCE + 1))
    with stored.loaded() as loaded:
        shown = [choice for attempt in found[:AT_ONCE] for choice in _choices(loaded, attempt)]
    return shown, found[AT_ONCE - 1].seq if len(found) > AT_ONCE else None


def _pictured(
    stored: StoredEvaluation, wanted: Filter, before: int | None
) -> Iterator[AttemptRecord]:
    kept = {int(name) for (name,) in stored.store.rows(_NAMES.filter_by(evaluation=stored.key))}
    ordered = sorted(kept)
    while left := bisect_left(ordered, before) if before else len(ordered):
        page = attempts.page(stored, True, wanted, ordered[left - 1] + 1, newest_first=True)
        yield from (attempt for attempt in page.attempts if attempt.seq in kept)
        if not (before := page.next):
            return


def _choices(loaded: Loaded, record: AttemptRecord) -> Iterator[Choice]:
    attempt = attempt_at(loaded.journal, record.seq)
    for kept in pictures_of(loaded.journal, record.seq):
        try:
            sample_to_print(loaded, attempt, kept)
        except BadInput as error:
            yield Choice(record, kept.kind, "".join(error.args))
        else:
            yield Choice(record, kept.kind)
