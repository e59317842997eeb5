"""A large sample in the vault: pieces that are sealed one by one, and a manifest.

The pieces are under a key of their own. Only the manifest holds it, and that is sealed as a small
sample is, in the commit of the `kept` event. So pieces without a manifest are noise, whether it
was never written or has been deleted, and they can go at leisure.
"""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Self

from msgspec import Struct, msgpack
from sqlalchemy import select

from biorig.errors import UnsoundJournal
from biorig.store import vault
from biorig.store.db.tables import samples
from biorig.store.db.writer import Commit
from biorig.store.journal.journal import Journal
from biorig.store.vault import IS_PIECE, PIECE, Sealed

PIECE_BYTES = 512 << 10  # a result may have to wait for the commit of one

PIECES = select(*samples.c[Sealed._fields]).where(IS_PIECE)

_HEADER = b"\0biorig pieces\0"


class Manifest(Struct, frozen=True):
    """What it takes to read a sample's pieces."""

    media_type: str
    size: int
    piece_bytes: int
    key: bytes

    @property
    def count(self) -> int:
        return -(-self.size // self.piece_bytes)

    def packed(self) -> bytes:
        return _HEADER + msgpack.encode(self)

    @classmethod
    def unpacked(cls, packed: bytes) -> Self | None:
        """Returns the manifest that `packed` gave those bytes for, or None for a small sample."""
        if not packed.startswith(_HEADER):
            return None
        return msgpack.decode(packed.removeprefix(_HEADER), type=cls)


class Pieces:
    """The pieces of one sample, which is known by the kind and the name of its manifest."""

    def __init__(self, journal: Journal, kind: str, name: str) -> None:
        self._journal = journal
        self._kind = kind
        self._name = name

    def sealing(self, number: int, person: str, key: bytes, data: bytes) -> tuple[Commit, bytes]:
        """Returns the commit that stores a piece, and the hash of its sealed bytes."""
        journal, sealed = self._journal, Sealed.of(PIECE, self._name_of(number), person, key, data)
        adding = journal.store.insert(samples).on_conflict_do_nothing()  # an outage may repeat it
        row = {"evaluation": journal.key, **sealed._asdict()}
        return journal.in_bulk((adding, [row])), sha256(sealed.sealed).digest()

    def read(self, manifest: Manifest, start: int, stop: int) -> Iterator[bytes]:
        """Yields a range of the sample's bytes, with no transaction open between two pieces."""
        size = manifest.piece_bytes
        for number in range(start // size, -(-stop // size)):
            if not (piece := self._piece(number)):
                raise UnsoundJournal(
                    f"a piece of the {self._kind} of event {self._name} is missing, unless it was "
                    "deleted just now"
                )
            data = piece.opened({piece.person: manifest.key})
            yield data[max(0, start - number * size) : stop - number * size]

    def hashes(self, count: int) -> Iterator[bytes]:
        """Yields the hash of each piece that is there. That takes no key."""
        for piece in filter(None, map(self._piece, range(count))):
            yield sha256(piece.sealed).digest()

    def _piece(self, number: int) -> Sealed | None:
        query = PIECES.filter_by(evaluation=self._journal.key, name=self._name_of(number))
        return next(map(Sealed._make, self._journal.store.rows(query)), None)

    def _name_of(self, number: int) -> str:
        return f"{self._kind} {self._name} {number}"


def digest(hashes: Iterable[bytes], manifest: bytes) -> str:
    """Returns the digest for a `kept` event, from the pieces' hashes and the sealed manifest."""
    return sha256(b"".join([*hashes, manifest])).hexdigest()


def sweeping(journal: Journal) -> Iterator[Commit]:
    """Yields the commits that delete pieces without a manifest. None may be on its way."""
    names = select(samples.c.name).filter_by(evaluation=journal.key, kind=PIECE)
    whole = samples.alias()
    wanted = select(whole.c.kind + " " + whole.c.name + " 0").where(
        whole.c.evaluation == journal.key, whole.c.kind.in_([*vault.PICTURES, vault.FOR_REVIEW])
    )
    for (first,) in journal.store.rows(names.where(samples.c.name.endswith(" 0")).except_(wanted)):
        prefix = first.removesuffix("0")
        left = journal.store.rows(names.where(samples.c.name.startswith(prefix)))
        # The first goes last, since the rest are found by it.
        for name in sorted((name for (name,) in left), reverse=True):
            yield journal.in_bulk(vault.discarding_sample(journal.key, PIECE, name))
