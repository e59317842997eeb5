"""Lists the TRIALs and enrolments of a TEST that are doubtful."""

from collections.abc import Iterator
from dataclasses import replace

from harness.method.claims import planned_claim
from harness.method.doubt_points import rulings_on
from harness.method.doubting import troubled_since
from harness.method.doubts import Doubtful, Origin, TrialKey
from harness.method.evaluation import Evaluation
from harness.method.progress import SettingProgress, TestProgress
from harness.method.trial import Trial
from harness.method.words import Doubted


def doubtful_trials(evaluation: Evaluation, progress: TestProgress) -> dict[TrialKey, Doubtful]:
    """Returns those that the fold has noted, and those that are doubtful as things now stand."""
    test, found = progress.test, dict(evaluation.doubts.trials.get(progress.test.id, {}))

    def add(key: TrialKey, claim: str | None, origin: Origin) -> Doubtful:
        known = found.get(key) or Doubtful(claim)
        found[key] = replace(known, origins=[*known.origins, origin], is_against_toe=True)
        return found[key]

    for seq, place, names in evaluation.doubts.overrulings.get(test.id, ()):
        if any(map(evaluation.acts.is_insider, names)):
            key = place.setting, place.subject, place.trial
            add(key, place.claim, Origin(Doubted.OVERRULED, seq))
    for key, claim, seq in _left_out(evaluation, progress):
        doubtful = add(key, claim, Origin(Doubted.LEFT_OUT, seq))
        # Nobody knows in which way it would have failed.
        unseen = Trial(undecided=test.max_attempts, flagged=test.phase == 2)
        doubtful.attempts, doubtful.is_error = doubtful.attempts.plus(unseen), True
    return found


def _left_out(
    evaluation: Evaluation, progress: TestProgress
) -> Iterator[tuple[TrialKey, str | None, int]]:
    """Yields the TRIALs that were left out once their SUBJECT was known to be in trouble."""
    blocks = [(each, subject) for each in progress.settings.values() for subject in each.gaps]
    with_a_point = {
        (place.setting, place.subject, place.trial)
        for place in (evaluation.void_attacks.values() if blocks else ())
        if place.test == progress.test.id
    }
    for setting, subject in blocks:
        block = setting.block(subject)
        # A top-up for somebody else leaves them out anew, with all that is known by then.
        times = [*block.left_at, *(seq for seq in setting.top_ups if seq > block.left_at[0])]
        for number in block.left_out:
            key = setting.setting.id, subject, number
            claim = claim_of(progress, setting, subject, number)
            thinned = evaluation.doubts.thinned.get((progress.test.id, *key[:2]))
            since = min(
                filter(None, (troubled_since(evaluation, subject, claim), thinned)), default=0
            )
            if since and since <= max(times) and key not in with_a_point:
                yield key, claim, min(seq for seq in times if seq >= since)


def claim_of(
    progress: TestProgress, setting: SettingProgress, subject: str, trial: int
) -> str | None:
    """Returns whom a TRIAL that was not made would have claimed, if it is non-mated."""
    if not progress.takes_claims:
        return None
    return planned_claim(progress, setting, subject, trial) or subject


def doubtful_enrolments(
    evaluation: Evaluation, progress: TestProgress
) -> Iterator[tuple[str, int]]:
    """Yields those who stopped trying before they enrolled, or got more tries than are allowed."""
    enrolments, rulings = evaluation.enrolments, rulings_on(evaluation, progress.test.id)
    upheld = {
        d.subject for r in rulings if r.upheld for d in r.covers if d.kind is Doubted.NOT_ENROLLED
    }
    for subject, tries in evaluation.doubts.tries.items():
        was_called = progress.test.id in tries.tests or progress.has_block(subject)
        if subject in progress.panel.failed_to_enrol or not was_called:
            continue
        has_not_given_up = subject in enrolments.enrolled or progress.is_due(subject)
        if tries.were_too_many or subject in upheld or not has_not_given_up:
            yield subject, tries.seq
