"""One evaluation's events in a store: reading them, and appending to them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import DecodeError, json
from sqlalchemy import LargeBinary, bindparam, cast, delete, func, insert, select, update

from harness.errors import CannotWork
from harness.method.events import Event
from harness.method.status import Status
from harness.store import chain
from harness.store.chain import Head
from harness.store.samples import TEMPLATE, Sealed
from harness.store.tables import evaluations, events, samples, traces
from harness.store.writer import Write

if TYPE_CHECKING:
    from harness.store.store import Store

_APPEND = insert(events)
_DISCARD = delete(samples).filter_by(
    **{name: bindparam(name) for name in ("evaluation", "kind", "name")}
)
_SUMMARISE = (
    update(evaluations)
    .values({name: bindparam(name) for name in ("summary", "summary_seq", "summary_hash")})
    .where(evaluations.c.key == bindparam("evaluation"))
)


class Journal:
    def __init__(self, store: "Store", key: int, id_: str) -> None:
        self.store = store
        self.key = key
        self.id = id_
        self.head: Head | None = None  # known once it was read to its end
        self._append = str(_APPEND.compile(store.engine))
        self._summarise = str(_SUMMARISE.compile(store.engine))
        self._add_trace = str(insert(traces).compile(store.engine))
        self._attached: list[Write] = []  # these go to disk with the next events

    def read(self) -> Iterator[tuple[int, Event]]:
        """Streams the events with their seq. Raises UnsoundJournal where the chain breaks."""
        mine = evaluations.c.key == self.key
        with self.store.connection() as connection:
            stamp = select(evaluations.c.summary_seq, cast(evaluations.c.summary_hash, LargeBinary))
            mark = Head(*connection.execute(stamp.where(mine)).one())
            rows = connection.execute(
                select(events.c.seq, cast(events.c.body, LargeBinary), events.c.hash)
                .where(events.c.evaluation == self.key)
                .order_by(events.c.seq)
                .execution_options(yield_per=1000)
            )
            head = chain.START
            for head, event in chain.follow(rows, mark):
                yield head.seq, event
            self.head = head

    def summary(self) -> tuple[Status | None, int]:
        """The cached status, if it can be read, and the seq of the journal's last event."""
        last = select(func.max(events.c.seq)).where(events.c.evaluation == self.key)
        query = select(cast(evaluations.c.summary, LargeBinary), last.scalar_subquery())
        with self.store.connection() as connection:
            cached, seq = connection.execute(query.where(evaluations.c.key == self.key)).one()
        try:
            return json.decode(cached, type=Status), seq
        except DecodeError:
            return None, seq

    def trace(self, seq: int) -> bytes | None:
        with self.store.connection() as connection:
            query = select(traces.c.body).filter_by(evaluation=self.key, seq=seq)
            return connection.execute(query).scalar()

    def attach_trace(self, seq: int, body: bytes) -> None:
        self._attached.append((self._add_trace, [(self.key, seq, body)]))

    def attach_sample(self, sample: Sealed) -> None:
        statement = str(insert(samples).compile(self.store.engine))
        self._attached.append((statement, [(self.key, *sample)]))

    def discard_template(self, reference: str) -> None:
        statement = str(_DISCARD.compile(self.store.engine))
        self._attached.append((statement, [(self.key, TEMPLATE, reference)]))

    async def append(self, new: Sequence[Event], summary: Status | None) -> None:
        """Returns once the events are on disk, all of them or none.

        Each takes the seq after the head that was read, so of two writers only one can win.
        """
        if (head := self.head) is None:
            raise CannotWork(f"the journal of {self.id!r} must be read again before it is written")
        rows = []
        for event in new:
            head, body = chain.link(head, event)
            rows.append((self.key, head.seq, body, head.hash))
        writes: list[Write] = [(self._append, rows), *self._attached]
        self._attached.clear()
        if summary:
            writes.append((self._summarise, [(json.encode(summary), *head, self.key)]))
        self.head = None  # stays so after a commit of unknown fate
        await self.store.writer.commit(writes)
        self.head = head

    def rebuild_summary(self, summary: Status) -> None:
        """Replaces the cache with one made from the events that were last read."""
        assert self.head is not None
        values = {"summary": json.encode(summary), "summary_seq": self.head.seq}
        not_newer = evaluations.c.key == self.key, evaluations.c.summary_seq <= self.head.seq
        with self.store.connection() as connection:
            stamped = update(evaluations).values(**values, summary_hash=self.head.hash)
            connection.execute(stamped.where(*not_newer))
            connection.commit()
