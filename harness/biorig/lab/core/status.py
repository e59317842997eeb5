"""An evaluation's status, with the TOE's other evaluations: a new start must hide no FAIL."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from msgspec import DecodeError, Struct, convert, json
from sqlalchemy import LargeBinary, cast, func, select

from biorig.errors import CannotWork
from biorig.lab.core.attempt_record import crew_ids, may_name_people, with_crew_ids
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.events import Issued
from biorig.method.status import OtherEvaluation, Status
from biorig.method.vocabulary import State, Verdict
from biorig.store.db.base import Database
from biorig.store.db.tables import evaluations, events
from biorig.store.journal import blobs, notes, summaries
from biorig.store.journal.summaries import Brief
from biorig.store.store import Store

_OPENED = b'{"event":"opened"'
_OPENED_BY = 100  # a TOE is opened as the first sitting begins, so no later event is searched
_BODY = cast(events.c.body, LargeBinary)
_ITS_EVENTS = select(_BODY).where(events.c.evaluation == evaluations.c.key)
_BEGINNINGS = select(
    evaluations.c.id,
    evaluations.c.key,
    _ITS_EVENTS.where(events.c.seq == 1).scalar_subquery(),
    _ITS_EVENTS.where(events.c.seq <= _OPENED_BY, func.substr(_BODY, 1, len(_OPENED)) == _OPENED)
    .order_by(events.c.seq)
    .limit(1)
    .scalar_subquery(),
)


def status(stored: StoredEvaluation, named: bool = True) -> Status:
    """Returns the whole status. Unless `named`, it has pseudonyms and no notes."""
    found = with_context(current(stored), stored)
    if not (named and may_name_people(found)):
        return found
    seqs = [found.state_seq or 0, *(ruled.seq for ruled in found.ruled_points)]
    with stored.journal() as journal:
        ids = crew_ids(journal.particulars())
        return with_crew_ids(found, ids, notes.read(journal, seqs))


def current(stored: StoredEvaluation, summary: summaries.Summary | None = None) -> Status:
    """Returns the status that its own journal gives. `summary` saves reading that again."""
    summary = summary or summaries.read(stored.store, [stored.key])[0]
    found, seq = summary.status, summary.seq
    # While a sitting goes on, the summary is at most a moment behind it.
    if not found or not (found.seq == seq or (found.seq < seq and stored.is_claimed())):
        from biorig.method.verdict.product import judge  # with the profile's schema

        with stored.folded() as fold:
            found = fold.journal.cached(judge(fold.evaluation))
    return paused_if_dead(found, stored)


def paused_if_dead(found: Status, stored: StoredEvaluation) -> Status:
    """Returns the status as paused if it says "running" and no process holds the claim."""
    if found.state is State.RUNNING and not stored.is_claimed():
        return replace(found, state=State.PAUSED, state_reason="the program was interrupted")
    return found


def with_context(found: Status, stored: StoredEvaluation) -> Status:
    """Returns the status with the TOE's other evaluations, and who authorised the last report."""
    with stored.journal() as journal:
        issued = journal.event(max(blobs.report_names(journal), default=0))
    return replace(
        found,
        other_evaluations=not_passed(others_of(stored)),
        authorised_by=issued.by.act() if isinstance(issued, Issued) else None,
    )


def others_of(stored: StoredEvaluation) -> dict[str, Brief | None]:
    """Returns how each other evaluation of its TOE stands, or None where it cannot be read."""
    store, same = stored.store, of_the_same_toe(stored.store, stored.id)
    found: dict[str, Brief | None] = dict.fromkeys(same)
    keys = [key for key in same.values() if key]
    for summary in summaries.read(store, keys) if keys else ():
        other = StoredEvaluation(store, summary.key, summary.id)
        with suppress(CannotWork):  # it stays listed, since it could hide a FAIL
            found[other.id] = summary.brief or convert(
                current(other, summary), Brief, from_attributes=True
            )
    return found


def not_passed(others: Mapping[str, Brief | None]) -> list[OtherEvaluation]:
    """Returns those that have not finished with a PASS."""
    return [
        OtherEvaluation(id_, *((other.state, other.verdict) if other else (None, None)))
        for id_, other in others.items()
        if not (other and other.state is State.FINISHED and other.verdict is Verdict.PASS)
    ]


class _Created(Struct):
    toe: dict[str, str]
    baseline: str | None = None


class _Opened(Struct):
    identity: dict[str, str] = {}


@dataclass(frozen=True)
class _Toe:
    """What one evaluation says of its TOE."""

    evaluation: str
    baseline: str | None
    name: str
    serials: set[str]

    def is_same(self, other: "_Toe") -> bool:
        is_repeat = self.baseline == other.evaluation or other.baseline == self.evaluation
        return is_repeat or self.name == other.name or bool(self.serials & other.serials)


# A journal's beginning cannot change once its TOE was opened, so a server reads it only once.
_SETTLED: WeakKeyDictionary[Database, dict[str, _Toe]] = WeakKeyDictionary()


def of_the_same_toe(store: Store, id_: str) -> dict[str, int | None]:
    """Returns the ids of the other evaluations of its TOE, with their keys in the tables.

    A TOE is known by its name however that is spelt, or by a serial number, which a new name does
    not hide. An evaluation whose beginning cannot be read may be of any TOE, and is given
    without a key.
    """
    toes = _toes(store)
    _, ours = toes.pop(id_)
    return {
        other: key if toe else None
        for other, (key, toe) in toes.items()
        if toe is None or (ours and ours.is_same(toe))
    }


def _toes(store: Store) -> dict[str, tuple[int, _Toe | None]]:
    keys, known = store.keys(), _SETTLED.setdefault(store.database, {})
    toes = {id_: (key, known.get(id_)) for id_, key in keys.items()}
    unread = [key for key, toe in toes.values() if not toe]
    query = _BEGINNINGS.where(evaluations.c.key.in_(unread))
    for id_, key, created, opened in store.rows(query) if unread else ():
        toes[id_] = key, (toe := _toe(id_, created, opened))
        if toe and opened:
            known[id_] = toe
    return toes


def _toe(id_: str, created: bytes | None, opened: bytes | None) -> _Toe | None:
    try:
        declared = json.decode(created or b"", type=_Created)
        reported = json.decode(opened or b"{}", type=_Opened)
    except (DecodeError, UnicodeError):
        return None
    serials = _serials(declared.toe) | _serials(reported.identity)
    return _Toe(id_, declared.baseline, _plain(declared.toe.get("name", "")), serials)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def _serials(facts: dict[str, str]) -> set[str]:
    # Zeroes are what a module says when it has no number.
    return {_plain(fact) for key, fact in facts.items() if "serial" in key and fact.strip("0 ")}
