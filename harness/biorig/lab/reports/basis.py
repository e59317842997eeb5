"""What a report is made from, so that only the one that was read is signed.

That is the journal up to an event, and its basis: the TOE's other evaluations and the lab's file.
"""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Self

from msgspec import json

from biorig.errors import Outdated
from biorig.lab.core.news import news_since
from biorig.lab.core.status import others_of
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.rates import baseline_of
from biorig.lab.reports.letterhead import Letterhead
from biorig.store.journal.summaries import Brief

_DIGITS = 16


@dataclass(frozen=True)
class Sources:
    """All that a report takes from outside its own journal, read once."""

    letterhead: Letterhead
    others: dict[str, Brief | None]
    baseline: str | None

    @classmethod
    def read(cls, stored: StoredEvaluation, lab_file: str | Path | None) -> Self:
        return cls(Letterhead.read(lab_file), others_of(stored), baseline_of(stored))

    @property
    def basis(self) -> str:
        """Two digests. Another evaluation's progress counts only if its rates are compared."""
        standings = {
            id_: each and (each.state, each.verdict, id_ == self.baseline and each.seq)
            for id_, each in self.others.items()
        }
        of_others = sha256(json.encode(standings, order="sorted")).hexdigest()
        return f"{of_others[:_DIGITS]}-{self.letterhead.digest[:_DIGITS]}"


def refuse_if_changed(
    stored: StoredEvaluation, seq: int, sources: Sources, seen: int | None, basis: str | None
) -> None:
    """Raises Outdated, with what changed, unless a report made now is the one that was read.

    `seq` is the journal's last event. Any event after `seen` counts, the reader's own too.
    """
    changes = []
    if seen is not None and seen > seq:
        changes.append(f"the journal has no event {seen}")
    if seen is not None and seen < seq:
        news = "; ".join(news_since(stored, seen)) or f"it now has {seq:,} events"
        changes.append(f"the journal has changed since you looked: {news}")
    if basis is not None:
        (others, _, lab), now = basis.partition("-"), sources.basis.split("-")
        if others != now[0]:
            changes.append("another evaluation of this TOE has begun or changed")
        if lab != now[1]:
            changes.append("the lab's details for reports have changed")
    if changes:
        raise Outdated("; and ".join(changes))
