"""Events as stored bytes, each hashed with the one before it."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import NamedTuple

from msgspec import DecodeError, json

from biorig.errors import UnsoundJournal
from biorig.method.events import Event


class Head(NamedTuple):
    """The seq and the hash of a journal's last event."""

    seq: int
    hash: bytes


START = Head(0, bytes(32))

_encode = json.Encoder().encode
_decode = json.Decoder(Event).decode


def link(head: Head, event: Event) -> tuple[Head, bytes]:
    """Appends an event to a chain. Returns the new head, and the bytes to store."""
    body = _encode(event)
    _decode(body)  # a chain cannot be mended, so nothing goes in that could not be read
    return Head(head.seq + 1, sha256(head.hash + body).digest()), body


def decode(seq: int, body: bytes) -> Event:
    try:
        event: Event = _decode(body)
    except DecodeError as error:
        raise UnsoundJournal(
            f"event {seq} cannot be read ({error}); if a newer biorig wrote it, upgrade"
        ) from error
    return event


def follow(
    rows: Iterable[tuple[int, bytes, bytes]], mark: Head, start: Head = START
) -> Iterator[tuple[int, bytes, Event]]:
    """Decodes rows of seq, body and hash, checking each link. Yields seq, hash and event.

    `mark` is a head that the journal is known to have had. It shows up an end that was cut off.
    """
    last, previous = start
    for seq, body, stored in rows:
        if seq != last + 1:
            raise UnsoundJournal(f"event {last + 1} is missing")
        if sha256(previous + body).digest() != stored:
            raise UnsoundJournal(f"event {seq} does not match its hash")
        if seq == mark.seq and stored != mark.hash:
            raise UnsoundJournal(f"the events up to {seq} are not those that were recorded")
        last, previous = seq, stored
        yield seq, stored, decode(seq, body)
    if last < max(mark.seq, 1):
        raise UnsoundJournal(f"it ends at event {last}, but had reached event {mark.seq}")
