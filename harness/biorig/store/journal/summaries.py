"""Reads the cached status of evaluations."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple, TypeVar

from msgspec import DecodeError, Struct, json
from sqlalchemy import LargeBinary, cast, select

from biorig.method.status import Status
from biorig.method.vocabulary import RULES, Level, State, Verdict
from biorig.store.db.tables import LAST_SEQ, evaluations
from biorig.store.store import Store

_STORED = cast(evaluations.c.summary, LargeBinary)
_ALL = select(evaluations.c.id, evaluations.c.key, _STORED, LAST_SEQ).order_by(evaluations.c.key)


class Overview(Struct):
    """What a list of evaluations says of each. Reports store it, so its fields must stay."""

    id: str
    toe: str
    profile: str
    level: Level
    state: State
    verdict: Verdict
    simulated: bool
    updated_at: datetime
    imported: bool = False


class Brief(Overview, kw_only=True):
    """The head of a cached status, which is far quicker to read than the whole."""

    seq: int
    rules: int


_Decoded = TypeVar("_Decoded", Status, Brief)


class Summary(NamedTuple):
    """One evaluation's cached status, as it is stored."""

    id: str
    key: int
    stored: bytes
    seq: int  # of the journal's last event, which the status may lag behind

    @property
    def status(self) -> Status | None:
        """The status, or None if it cannot be read or other rules gave it."""
        return self._decoded(Status)

    @property
    def brief(self) -> Brief | None:
        """Its head, or None if it is out of date or the evaluation may be running."""
        brief = self._decoded(Brief)
        return brief if brief and brief.seq == self.seq and brief.state != State.RUNNING else None

    def _decoded(self, kind: type[_Decoded]) -> _Decoded | None:
        try:
            status = json.decode(self.stored, type=kind)
        except DecodeError:
            return None
        return status if status.rules == RULES else None


def read(store: Store, keys: Collection[int] | None = None) -> list[Summary]:
    """Returns the summaries of some evaluations, or of all, from the oldest on.

    A journal that falls short of its mark has none, so that it is read and refused.
    """
    marks = store.marks() if store.exists() else {}
    rows = store.rows(_ALL if keys is None else _ALL.where(evaluations.c.key.in_(keys)))
    return [
        Summary(id_, key, stored if (seq or 0) >= marks.get(key, 0) else b"", seq)
        for id_, key, stored, seq in rows
    ]
