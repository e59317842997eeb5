"""The samples of a case that waits, as its OPERATOR is shown them."""

from dataclasses import dataclass
from enum import StrEnum

from biorig.errors import NotFound
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.bare_media import Medium, bare, medium_of
from biorig.plugin import Sample, unbundle
from biorig.plugin.matcher import BUNDLE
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


def shown(stored: StoredEvaluation, ticket: str, side: Side, number: int) -> Sample:
    """Returns one of those that are `listed`, by its number from 1, with only its content."""
    samples = _read(stored, ticket, side)
    if not (0 < number <= len(samples) and (sample := bare(samples[number - 1]))):
        raise NotFound("that case has no such sample in a format that can be shown")
    return sample


def _read(stored: StoredEvaluation, ticket: str, side: Side) -> list[Sample]:
    with stored.loaded() as loaded:
        evaluation, reviews = loaded.evaluation, loaded.evaluation.reviews
        seq = reviews.tickets.seq_of(evaluation.created, ticket)
        if not (seq and evaluation.is_waiting(seq)):
            raise NotFound("no such case waits for a ruling")
        if not (acquired := reviews.samples.acquired.get(seq)):
            return []
        kind = "sample" if evaluation.profile.keep_samples else vault.FOR_REVIEW
    name = str(seq if side is Side.ACQUIRED else acquired.reference)
    for sealed in list(vault.read_samples(stored.store, stored.key, kind=kind, name=name)):
        if keys := vault.read_keys(stored.store, stored.key, [sealed.person]):  # unless just erased
            sample = Sample.unpacked(sealed.opened(keys))
            return unbundle(sample) if sample.media_type == BUNDLE else [sample]
    return []
