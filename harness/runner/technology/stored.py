"""A technology TEST's blocks of scores in the store."""

from collections.abc import Iterator
from hashlib import sha256

from harness.errors import UnsoundJournal
from harness.method.technology.progress import TechnologyProgress
from harness.store import blocks
from harness.store.journal import Journal

SCORES = "scores"


def stored_blocks(journal: Journal, progress: TechnologyProgress) -> Iterator[bytes]:
    """In the order of their numbers, each checked against its event."""
    for _, (seq, scored) in sorted(progress.scored.items()):
        block = blocks.read(journal, scored.test, SCORES, seq) or b""
        if sha256(block).hexdigest() != scored.digest:
            raise UnsoundJournal(f"the scores of event {seq} are missing or altered")
        yield block
