"""The cached status of evaluations."""

from typing import TYPE_CHECKING, NamedTuple

from msgspec import DecodeError, json
from sqlalchemy import LargeBinary, cast, func, select

from harness.method.status import Status
from harness.method.words import RULES
from harness.store.tables import evaluations, events

if TYPE_CHECKING:
    from harness.store.store import Store

_LAST = select(func.max(events.c.seq)).where(events.c.evaluation == evaluations.c.key)
_ALL = select(
    evaluations.c.id,
    evaluations.c.key,
    cast(evaluations.c.summary, LargeBinary),
    _LAST.scalar_subquery(),
).order_by(evaluations.c.key)


class Summary(NamedTuple):
    id: str
    key: int
    stored: bytes
    seq: int  # of the journal's last event, which the status may lag behind

    @property
    def status(self) -> Status | None:
        """None if it cannot be read, or if other rules gave it."""
        try:
            status = json.decode(self.stored, type=Status)
        except DecodeError:
            return None
        return status if status.rules == RULES else None


def read(store: "Store", key: int | None = None) -> list[Summary]:
    """Of one evaluation, or of all from the oldest on, in one query.

    A journal that falls short of its mark has none, so that it is read and refused.
    """
    marks = store.marks() if store.exists() else {}
    rows = store.rows(_ALL if key is None else _ALL.where(evaluations.c.key == key))
    return [
        Summary(id_, key, stored if (seq or 0) >= marks.get(key, 0) else b"", seq)
        for id_, key, stored, seq in rows
    ]
