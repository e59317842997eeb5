"""What has happened in an evaluation since somebody looked at it."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager

from biorig.errors import Outdated
from biorig.lab.core.attempt_record import crew_ids, with_ids
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.vocabulary import counted

MAX_TOLD = 3
MAX_LENGTH = 200  # characters of one entry


def news_since(stored: StoredEvaluation, seen: int) -> list[str]:
    """Returns what came after that event, in words and with crew ids. Amendments come first."""
    with stored.folded() as fold:
        entries = fold.entries[bisect_right(fold.entries, seen, key=lambda entry: entry.seq) :]
        attempts, ids = len(fold.seqs) - bisect_right(fold.seqs, seen), crew_ids(fold.who)
    entries.sort(key=lambda entry: (not entry.is_amendment or entry.kind == "reviewed", -entry.seq))
    news = [f"{each.by} {with_ids(each.what, ids)[:MAX_LENGTH]}" for each in entries[:MAX_TOLD]]
    if len(entries) > MAX_TOLD:
        news.append(f"the log has {len(entries) - MAX_TOLD:,} more")
    if attempts:
        news.append(counted(attempts, "ATTEMPT was made", "ATTEMPTs were made"))
    return news


@contextmanager
def telling_the_news(stored: StoredEvaluation, why: Why) -> Iterator[None]:
    """Makes an Outdated error say what has changed."""
    try:
        yield
    except Outdated:
        if why.seen is None or not (news := news_since(stored, why.seen)):
            raise
        raise Outdated(f"the journal has changed since you looked: {'; '.join(news)}") from None
