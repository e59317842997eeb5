"""The samples of a case that waits, as its OPERATOR is shown them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from biorig.errors import NotFound
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.bare_media import Medium, bare, medium_of
from biorig.method.state.reviews import ticket as ticket_of
from biorig.plugin import Sample, unbundle
from biorig.plugin.matcher import BUNDLE
from biorig.runner.kept_sample import KeptSample
from biorig.store import vault


class Side(StrEnum):
    ACQUIRED = "acquired"
    REFERENCE = "reference"


@dataclass(frozen=True)
class CaseSamples:
    """What there is to show on each side. A TOE with several modalities may give several."""

    acquired: list[Medium]
    reference: list[Medium]


def listed(stored: StoredEvaluation, ticket: str) -> CaseSamples:
    return CaseSamples(*([*map(medium_of, _read(stored, ticket, side))] for side in Side))


def not_ready(stored: StoredEvaluation) -> list[str]:
    """Returns the tickets whose large sample a sitting is still storing."""
    with stored.loaded() as loaded:
        created, under_way = loaded.evaluation.created, loaded.evaluation.large_samples.under_way
        is_sealing = under_way and stored.is_claimed()
        return [ticket_of(created, seq) for seq, _ in under_way] if is_sealing else []


def shown(stored: StoredEvaluation, ticket: str, side: Side, number: int) -> Sample:
    """Returns one of those that are `listed`, by its number from 1, with only its content."""
    for each in _read(stored, ticket, side)[number - 1 : number]:
        if sample := bare(each):
            return sample
    raise NotFound("that case has no such sample in a format that can be shown")


def _read(stored: StoredEvaluation, ticket: str, side: Side) -> Sequence[Sample | KeptSample]:
    with stored.loaded() as loaded:
        evaluation, reviews = loaded.evaluation, loaded.evaluation.reviews
        seq = reviews.tickets.seq_of(evaluation.created, ticket)
        if not (seq and evaluation.is_waiting(seq)):
            raise NotFound("no such case waits for a ruling")
        if not (acquired := reviews.samples.acquired.get(seq)):
            return []
        kind = "sample" if evaluation.profile.keep_samples else vault.FOR_REVIEW
    shown = seq if side is Side.ACQUIRED else acquired.reference
    if not (shown and (kept := KeptSample.find(stored.new_journal(), kind, shown))):
        return []
    return unbundle(kept.whole()) if kept.media_type == BUNDLE else [kept]
