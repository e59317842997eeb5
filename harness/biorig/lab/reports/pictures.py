"""The pictures that a report can print, and those that an evaluator chose."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import select

from biorig.errors import BadInput, NotAllowed
from biorig.files.formats.image import printable
from biorig.lab.core.attempt_record import AttemptRecord
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.stored import StoredEvaluation, attempt_at
from biorig.lab.read import attempts
from biorig.lab.read.attachments import pictures_of
from biorig.lab.read.attempt_filter import Filter
from biorig.method.events import Attempt
from biorig.method.verdict.trial_results import TrialResults
from biorig.plugin import Sample
from biorig.report.data.model import Picture
from biorig.report.images import as_svg
from biorig.store.db.tables import samples
from biorig.store.vault import PICTURES, Sealed

MAX_PICTURES = 50  # ATTEMPTs
AT_ONCE = 12  # ATTEMPTs to choose from

_NAMES = select(samples.c.name).where(samples.c.kind.in_(PICTURES))


@dataclass(frozen=True)
class Choice:
    """An ATTEMPT of which pictures are kept."""

    attempt: AttemptRecord
    kinds: list[str]
    refusal: str | None = None  # why a report cannot print them


def chosen(loaded: Loaded, seqs: Sequence[int]) -> dict[Picture, bytes]:
    """Returns the pictures of those ATTEMPTs as SVG, or raises BadInput."""
    if len(seqs) > MAX_PICTURES:
        raise BadInput(f"a report takes those of {MAX_PICTURES} ATTEMPTs at most", field="pictures")
    results, images = TrialResults(loaded.evaluation), {}
    for seq in seqs:
        attempt = attempt_at(loaded.journal, seq)
        for each, data in _printable(loaded, seq, attempt):
            result = results.of(seq, attempt).trial_result
            picture = Picture(seq, each.kind, each.person, attempt.place, attempt.outcome, result)
            images[picture] = as_svg(printable(data))
    return images


def has_pictures(stored: StoredEvaluation) -> bool:
    return bool(stored.store.rows(_NAMES.filter_by(evaluation=stored.key).limit(1)))


def choices(
    stored: StoredEvaluation, wanted: Filter, before: int | None
) -> tuple[list[Choice], int | None]:
    """Returns some ATTEMPTs with pictures, the newest first, and the `before` that gives more."""
    found = list(islice(_pictured(stored, wanted, before), AT_ONCE + 1))
    with stored.loaded() as loaded:
        shown = [_choice(loaded, attempt) for attempt in found[:AT_ONCE]]
    return shown, shown[-1].attempt.seq if len(found) > AT_ONCE else None


def _pictured(
    stored: StoredEvaluation, wanted: Filter, before: int | None
) -> Iterator[AttemptRecord]:
    kept = {int(name) for (name,) in stored.store.rows(_NAMES.filter_by(evaluation=stored.key))}
    ordered = sorted(kept)
    while left := bisect_left(ordered, before) if before else len(ordered):
        page = attempts.page(stored, True, wanted, ordered[left - 1] + 1, newest_first=True)
        yield from (attempt for attempt in page.attempts if attempt.seq in kept)
        if not (before := page.next):
            return


def _choice(loaded: Loaded, attempt: AttemptRecord) -> Choice:
    try:
        found = _printable(loaded, attempt.seq, attempt_at(loaded.journal, attempt.seq))
        return Choice(attempt, [each.kind for each, _ in found])
    except BadInput as error:
        return Choice(attempt, [], "".join(error.args))


def _printable(loaded: Loaded, seq: int, attempt: Attempt) -> Iterator[tuple[Sealed, bytes]]:
    if not (found := pictures_of(loaded.journal, seq)):
        raise BadInput(f"none of ATTEMPT {seq} is kept; choose another", field="pictures")
    if not loaded.evaluation.roster.consents(attempt.place.subject):
        raise NotAllowed(f"the person of ATTEMPT {seq} no longer consents", field="pictures")
    for each, data in found:
        if not (sample := Sample.unpacked(data)).is_printable:
            raise BadInput(
                f"the {each.kind} of ATTEMPT {seq} ({sample.media_type}) is no PNG "
                "or JPEG picture, so a report cannot print it; choose another",
                field="pictures",
            )
        yield each, sample.data
