"""Where a technology TEST's blocks of scores are in the store, whatever they hold."""

from collections.abc import Iterator

from biorig.method.state.technology import TechnologyProgress
from biorig.store.journal import blobs
from biorig.store.journal.journal import Journal

SCORES = "scores"
BLOCK_ROWS = 1 << 19


def stored_blocks(journal: Journal, progress: TechnologyProgress) -> Iterator[bytes]:
    """Yields a TEST's blocks in order, each checked against its event."""
    for _, (seq, scored) in sorted(progress.scored.items()):
        yield blobs.read_checked(journal, scored.test, SCORES, seq, scored.digest)
