"""How long each step took in an earlier evaluation, by the clock."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from biorig.errors import NotAllowed
from biorig.lab.core.status import current
from biorig.lab.core.stored import StoredEvaluation
from biorig.method import events
from biorig.method.quote.times import Pace, Step, Time
from biorig.method.vocabulary import Role
from biorig.store.journal.replay import replay

BREAK_S = 15 * 60  # a longer gap in a sitting was no work


def pace(stored: StoredEvaluation) -> Pace:
    """Returns the mean times of the steps that it has. Raises NotAllowed if they are not real."""
    status = current(stored)
    for is_so, cause in ((status.simulated, "simulated"), (status.imported, "imported")):
        if is_so:
            words = f"{stored.id!r} was {cause}, so nobody's work in it was timed; choose another"
            raise NotAllowed(words, field="times_from")
    gaps: dict[Step, list[float]] = defaultdict(list)
    openings = []
    for step, begins_block, seconds in _gaps(stored):
        if begins_block:
            openings.append((step, seconds))
        else:
            gaps[step].append(seconds)
    means = {step: fmean(seconds) for step, seconds in gaps.items()}
    # A change of block shows as what its first ATTEMPT took beyond the others.
    gaps[Step.BLOCK] = [seconds - means[step] for step, seconds in openings if step in means]
    times = {
        step: Time(round(max(fmean(seconds), 0), 2), "measured", len(seconds))
        for step, seconds in gaps.items()
        if seconds
    }
    if not times:
        words = f"{stored.id!r} has too few ATTEMPTs to take times from; choose another"
        raise NotAllowed(words, field="times_from")
    return Pace(stored.id, times)


def _gaps(stored: StoredEvaluation) -> Iterator[tuple[Step, bool, float]]:
    """Yields each ATTEMPT's step, whether it begins a block, and the time since the one before."""
    since, block = None, ("", "", "")
    with stored.journal() as journal:
        for evaluation, event in replay(journal):
            if isinstance(event, events.Started | events.ClockSet):
                since = event.at
            elif isinstance(event, events.Attempt) and since and event.duration_ms:
                place, seconds, since = event.place, (event.at - since).total_seconds(), event.at
                kind = evaluation.tests[place.test].test.kind.in_role(place.role)
                step, before = Step.ATTACK if kind.is_attack else Step.ATTEMPT, block
                if place.role is Role.ENROLMENT:
                    step = Step.ENROLMENT
                else:
                    block = *(place.among or (place.test, place.setting)), place.subject
                if 0 <= seconds <= BREAK_S:
                    yield step, block != before, seconds
