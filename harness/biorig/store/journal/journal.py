"""One evaluation's events in a store: reading them, and appending to them."""

from asyncio import to_thread
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Self, TypeVar

from msgspec import json
from sqlalchemy import LargeBinary, UpdateBase, bindparam, cast, func, insert, select, update

from biorig.errors import CannotWork
from biorig.method.events import Event, Record
from biorig.method.status import Status
from biorig.store import key_files
from biorig.store.db import chain
from biorig.store.db.base import Write
from biorig.store.db.chain import Head
from biorig.store.db.tables import evaluations, events, traces
from biorig.store.db.writer import Commit, Statement
from biorig.store.store import Store, require_whole_journal
from biorig.store.vault import (
    Particulars,
    Sealed,
    discarding_illustrations,
    read_keys,
    read_samples,
    unseal,
)

EventT = TypeVar("EventT", bound=Record)

_BODY = cast(events.c.body, LargeBinary)
_APPEND = insert(events)
_ADD_TRACE = insert(traces)
_SUMMARISE = (
    update(evaluations)
    .values({name: bindparam(name) for name in ("summary", "summary_seq", "summary_hash")})
    .where(evaluations.c.key == bindparam("evaluation"))
)


class Journal:
    """One evaluation's events. Only `read` checks their hash chain."""

    def __init__(self, store: Store, key: int, id_: str) -> None:
        self.store = store
        self.key = key
        self.id = id_
        self.head: Head | None = None  # known once it was read to its end
        self._attached: list[Write] = []  # these go to disk with the next events

    @classmethod
    def named(cls, store: Store, id_: str) -> Self | None:
        """Returns the journal of an evaluation, if the store has one with that id."""
        key = store.keys().get(id_)
        return None if key is None else cls(store, key, id_)

    @classmethod
    def all_in(cls, store: Store) -> list[Self]:
        """Returns every journal of a store, from the oldest on."""
        return [cls(store, key, id_) for id_, key in store.keys().items()]

    @cached_property
    def _sql(self) -> dict[UpdateBase, str]:
        """Compiled at the first write, since most journals are only read."""
        writes = _APPEND, _SUMMARISE, _ADD_TRACE
        return {each: str(each.compile(self.store.engine)) for each in writes}

    def read(self, after: Head = chain.START) -> Iterator[tuple[int, Event]]:
        """Streams the events with their seq. Raises UnsoundJournal where the chain breaks."""
        stamp = select(evaluations.c.summary_seq, cast(evaluations.c.summary_hash, LargeBinary))
        reached = self.store.marks().get(self.key, 0)  # first, so that a run cannot overtake it
        (mark,) = self.store.rows(stamp.filter_by(key=self.key))
        seq, hash_ = after
        for seq, hash_, event in chain.follow(self.rows(after.seq), Head(*mark), after):  # noqa: B007
            yield seq, event
        require_whole_journal(self.id, seq, reached)
        self.head = Head(seq, hash_)

    def rows(self, after: int = 0) -> Iterator[tuple[int, bytes, bytes]]:
        """Yields each event's seq, body and hash as they are stored."""
        query = select(events.c.seq, _BODY, events.c.hash).where(
            events.c.evaluation == self.key, events.c.seq > after
        )
        return self.store.stream(query.order_by(events.c.seq), 1000)

    def after(self, seq: int, limit: int = 1000) -> list[tuple[int, Event]]:
        """Returns the events after that seq, with no gap."""
        later = events.c.evaluation == self.key, events.c.seq > max(0, min(seq, 2**31 - 1))
        query = select(events.c.seq, _BODY).where(*later).order_by(events.c.seq).limit(limit)
        return [(seq, chain.decode(seq, body)) for seq, body in self.store.rows(query)]

    def event(self, seq: int) -> Event | None:
        """Returns the event with that seq, if there is one."""
        return self.pick([seq]).get(seq) if 0 < seq < 2**31 else None

    def pick(self, seqs: Sequence[int]) -> dict[int, Event]:
        """Returns the events with these seqs, by seq."""
        chosen = events.c.evaluation == self.key, events.c.seq.in_(seqs)
        query = select(events.c.seq, _BODY).where(*chosen)
        return {seq: chain.decode(seq, body) for seq, body in self.store.rows(query)}

    def find(self, kind: type[EventT], newest_first: bool = False) -> Iterator[tuple[int, EventT]]:
        """Yields the events of one kind, picked by the database. Use it beside a `read`."""
        start = b'{"event":"%s"' % str(kind.__struct_config__.tag).encode()
        query = select(events.c.seq, _BODY).where(
            events.c.evaluation == self.key, func.substr(_BODY, 1, len(start)) == start
        )
        query = query.order_by(events.c.seq.desc() if newest_first else events.c.seq)
        for seq, body in self.store.stream(query, 100):
            if isinstance(event := chain.decode(seq, body), kind):
                yield seq, event

    def trace(self, seq: int) -> bytes | None:
        query = select(traces.c.body).filter_by(evaluation=self.key, seq=seq)
        return self.store.value(query) if 0 < seq < 2**31 else None

    def person_keys(self) -> dict[str, bytes]:
        """Returns the keys of this evaluation's people and notes, by their owner."""
        return read_keys(self.store, self.key)

    def particulars(self) -> dict[str, Particulars]:
        """Returns who each pseudonym is. Whoever was erased is left out."""
        return unseal(self.store, self.key, self.person_keys())

    def unsealed(self, **having: str) -> list[tuple[Sealed, bytes]]:
        """Returns the vault's samples whose columns have those values, each with its content."""
        keys = self.person_keys()
        return [(row, row.opened(keys)) for row in read_samples(self.store, self.key, **having)]

    def attach_trace(self, seq: int, body: bytes) -> None:
        self._attached.append((self._sql[_ADD_TRACE], [(self.key, seq, body)]))

    def attach(self, *statements: Statement) -> None:
        """Adds statements to the commit of the next events."""
        self._attached += map(self._compiled, statements)

    def in_bulk(self, statement: Statement) -> Commit:
        """Returns a commit of no event, which gives way to those of events. It needs the claim."""
        return Commit(self.id, self.key, None, [self._compiled(statement)], is_bulk=True)

    def _compiled(self, statement: Statement) -> Write:
        sql, rows = statement
        compiled = sql.compile(self.store.engine)
        names = getattr(compiled, "positiontup", ())
        return str(compiled), [[row[name] for name in names] for row in rows]

    @property
    def has_attached(self) -> bool:
        return bool(self._attached)

    async def append(self, new: Sequence[Event], summary: Status | None) -> None:
        """Returns once the events are on disk, all of them or none.

        Each takes the seq after the head that was read, so of two writers only one can win.
        """
        people = self._withdrawing(new)
        commit, head = self._prepare(new, summary)
        await self.store.writer.commit(commit)
        self.head = head
        if people:
            await to_thread(key_files.tell_of_withdrawals, self.store, people)

    def append_blocking(self, new: Sequence[Event], summary: Status | None) -> None:
        """Does what `append` does, for a caller that is not on an event loop."""
        people = self._withdrawing(new)
        commit, head = self._prepare(new, summary)
        self.store.writer.commit_blocking(commit)
        self.head = head
        if people:
            key_files.tell_of_withdrawals(self.store, people)

    def _withdrawing(self, new: Sequence[Event]) -> list[str]:
        """Returns who withdraws consent. The lab's pictures of them go in the same commit."""
        if people := key_files.withdrawals(new):
            self.attach(discarding_illustrations(self.key, people))
        return people

    def _prepare(self, new: Sequence[Event], summary: Status | None) -> tuple[Commit, Head]:
        if (head := self.head) is None:
            raise CannotWork(f"the journal of {self.id!r} must be read again before it is written")
        rows = []
        for event in new:
            head, body = chain.link(head, event)
            rows.append((self.key, head.seq, body, head.hash))
        writes: list[Write] = [(self._sql[_APPEND], rows), *self._attached]
        self._attached.clear()
        if summary:
            writes.append((self._sql[_SUMMARISE], [(json.encode(summary), *head, self.key)]))
        self.head = None  # stays so after a commit of unknown fate
        return Commit(self.id, self.key, head if new else None, writes), head

    def cached(self, summary: Status) -> Status:
        """Returns the status, which it first caches if the store can be written just now."""
        with suppress(CannotWork):
            self.rebuild_summary(summary)
        return summary

    def rebuild_summary(self, summary: Status) -> None:
        """Replaces the cache with one made from the events that were last read."""
        assert self.head is not None
        if self.store.database.is_read_only:
            return
        values = {"summary": json.encode(summary), "summary_seq": self.head.seq}
        not_newer = evaluations.c.key == self.key, evaluations.c.summary_seq <= self.head.seq
        with self.store.transaction() as connection:
            stamped = update(evaluations).values(**values, summary_hash=self.head.hash)
            connection.execute(stamped.where(*not_newer))
