"""Which samples a ruling may need, and which event ends that need."""

from msgspec.structs import replace

from biorig.method import events
from biorig.method.events import Place
from biorig.method.state.evaluation import EvaluationState
from biorig.method.vocabulary import Consent, State


def is_needed(evaluation: EvaluationState, seq: int, attempt: events.Attempt) -> bool:
    """Whether an OPERATOR may be shown the sample of the ATTEMPT that has just ended."""
    if attempt.reference:
        return evaluation.profile.operator
    return seq in evaluation.reviews.decisions and _may_be_ruled_on(evaluation, attempt.place)


def keep(evaluation: EvaluationState, kept: events.Kept) -> None:
    """Notes the sample of the ATTEMPT that has just ended, if it is needed."""
    seq, reviews = kept.attempt, evaluation.reviews
    if kept.kind == "witness" or not evaluation.profile.operator:
        return
    if attempt := reviews.decisions.get(seq):
        reviews.samples.acquire(seq, attempt.place)
        if kept.failure:  # so a ruling is known to have been made without it
            reviews.samples.release(seq, evaluation.seq + 1)
        _settle(evaluation, attempt.place)
    elif kept.digest and (newest := next(reversed(evaluation.enrolments.held), None)):
        last = evaluation.enrolments.last.get(newest)
        if last and last[0] == seq:
            reviews.samples.enrol(seq, newest)


def follow(evaluation: EvaluationState, event: events.Event) -> None:
    """Releases the samples that an event, which has been applied, leaves no need for."""
    samples = evaluation.reviews.samples
    match event:
        case events.Attempt():
            _settle(evaluation, event.place)
        case events.Reviewed():
            _settle(evaluation, evaluation.reviews.decisions[event.seq].place)
        case events.Withdrawn():
            samples.release(event.seq, evaluation.seq + 1)
            _settle(evaluation, event.attempt.place)
            _retire_references(evaluation)
        case events.Skipped():
            for place in list(samples.unended):
                _settle(evaluation, place)
        case events.Consented(consent=Consent.WITHDRAWN) | events.Erased():
            _settle_all(evaluation)
        case events.Ruled(upheld=True) | events.Aborted() | events.Finished():
            _settle_all(evaluation)


def _may_be_ruled_on(evaluation: EvaluationState, place: Place) -> bool:
    reading = evaluation.reading(place)
    return reading.pending or not (reading.ended or evaluation.has_ended)


def _settle(evaluation: EvaluationState, place: Place) -> None:
    """Releases a TRIAL's samples together, since a withdrawal may make an earlier one its case."""
    reviews, samples = evaluation.reviews, evaluation.reviews.samples
    if not (seqs := reviews.decisions_at(place)):
        return
    first = replace(place, attempt=1)
    samples.unended.discard(first)
    if not _may_be_ruled_on(evaluation, place):
        for seq in seqs:
            samples.release(seq, evaluation.seq + 1)
    elif not evaluation.reading(place).ended:
        samples.unended.add(first)


def _settle_all(evaluation: EvaluationState) -> None:
    samples, has_left = evaluation.reviews.samples, evaluation.roster.has_left
    for seq, (place, _) in list(samples.acquired.items()):
        # Both go if either person leaves. One that was shown alone would tell of a non-mated case.
        is_lost = has_left(place.subject) or has_left(place.claim or place.subject)
        if is_lost or evaluation.state is State.ABORTED or not _may_be_ruled_on(evaluation, place):
            samples.release(seq, evaluation.seq + 1)
    _retire_references(evaluation)


def _retire_references(evaluation: EvaluationState) -> None:
    samples, enrolments = evaluation.reviews.samples, evaluation.enrolments
    for subject in list(samples.claimable):
        if evaluation.state is State.ABORTED or enrolments.held[subject] in enrolments.unwanted:
            samples.retire(subject, evaluation.seq + 1)
