"""What each amendment does to the state. Who may make it is a matter for `authority`."""

from typing import TYPE_CHECKING

from harness.errors import NotAllowed
from harness.method import events, rulings, seating, withdrawing
from harness.method.profile import Profile
from harness.method.progress import TestProgress
from harness.method.revision import loosenings
from harness.method.technology.progress import TechnologyProgress
from harness.method.words import State

if TYPE_CHECKING:
    from harness.method.evaluation import Evaluation

# These judge TRIALs that were made, and make nothing due, so an ATTEMPT may be in hand.
RULINGS = events.Ruled | events.Reviewed


def apply(evaluation: "Evaluation", event: events.AnyAmendment) -> None:
    """Raises NotAllowed before it has changed anything."""
    NotAllowed.unless(not evaluation.intent or isinstance(event, RULINGS), "an ATTEMPT is in hand")
    match event:
        case events.Reviewed():  # first, since there may be one for each TRIAL
            rulings.review(evaluation, event)
            return
        case events.Withdrawn():
            withdrawing.withdraw(evaluation, event.seq, event.attempt)
            evaluation.acts.amend(event.seq, event)  # its VOID is the withdrawer's doing
        case events.Skipped():
            seating.skip(evaluation, event)
        case events.ToppedUp():
            _top_up(evaluation, event)
        case events.Ruled():
            rulings.rule(evaluation, event)
        case events.Revised():
            _revise(evaluation, Profile.model_validate(event.profile))
            evaluation.workshop = event.workshop | evaluation.workshop
        case events.Reordered():
            evaluation.nesting, evaluation.overlap_phases = event.nesting, event.overlap_phases
        case events.Restored():
            evaluation.doubts.restorings.append(evaluation.seq + 1)
        case _:
            seating.change_crew(evaluation, event)
    evaluation.acts.amend(evaluation.seq + 1, event)
    evaluation.sitting.cursors.clear()
    if evaluation.state is State.FINISHED and not evaluation.is_complete:
        evaluation.state, evaluation.state_reason = State.PAUSED, "an amendment made TRIALs due"
        evaluation.state_seq = None


def _top_up(evaluation: "Evaluation", event: events.ToppedUp) -> None:
    if not (progress := evaluation.tests.get(event.test)):
        raise NotAllowed("there is no such TEST")
    for extra in event.extra:
        NotAllowed.unless(extra.setting in progress.settings, "there is no such SETTING")
        may_serve = extra.subject in progress.panel.eligible and not evaluation.is_out(
            extra.subject
        )
        NotAllowed.unless(may_serve and extra.trials > 0, "that SUBJECT cannot serve in this TEST")
    for extra in event.extra:
        progress.panel.seat_for_top_up(extra.subject)
        progress.settings[extra.setting].top_up(evaluation.seq + 1, extra.subject, extra.trials)
        progress.excused.pop(extra.subject, None)
        progress.reopen(extra.subject)
    progress.top_ups[evaluation.seq + 1] = sum(extra.trials for extra in event.extra)
    evaluation.seats_changed()
    evaluation.samples_changed(event.test)


def _revise(evaluation: "Evaluation", profile: Profile) -> None:
    if loosening := next(loosenings(evaluation.profile, profile), None):
        raise NotAllowed(loosening)
    known, crew = evaluation.tests, seating.available(evaluation)
    within = {
        test.id for test in evaluation.profile.test if evaluation.profile.within_potential(test)
    }
    evaluation.take_profile(profile)
    evaluation.tests = {}
    for test in profile.run_order:
        progress = known.get(test.id) or TestProgress(test, crew, profile.operator)
        progress.revise(test)
        if test.id in within and not profile.within_potential(test):
            evaluation.doubts.rated_beyond[test.id] = evaluation.seq + 1
        seating.excuse(
            evaluation, progress, tuple(filter(evaluation.roster.has_left, progress.panel.seat_of))
        )
        evaluation.tests[test.id] = progress
    for added in profile.technology_test:
        evaluation.technology.setdefault(added.id, TechnologyProgress(added))
    evaluation.seats_changed()
