"""Finding a store's other evaluations of one TOE, so that starting again hides no FAIL."""

import re
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from msgspec import DecodeError, Struct, json
from sqlalchemy import LargeBinary, cast, func, select

from biorig.store.db.base import Database
from biorig.store.db.tables import evaluations, events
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
