"""Withdrawing an ATTEMPT: it becomes VOID, and what it had settled is due again."""

from typing import TYPE_CHECKING

from harness.errors import NotAllowed
from harness.method import doubting, events
from harness.method.attempting import count_void
from harness.method.words import Outcome, Role

if TYPE_CHECKING:
    from harness.method.evaluation import Evaluation


def withdraw(evaluation: "Evaluation", seq: int, attempt: events.Attempt) -> None:
    place = attempt.place
    NotAllowed.unless(attempt.outcome is not Outcome.VOID, "it is already VOID")
    NotAllowed.unless(place.role is not Role.PRACTICE, "practice counts for nothing as it is")
    if place.role is Role.ENROLMENT:
        _withdraw_enrolment(evaluation, seq, attempt)
        return
    progress = evaluation.tests.get(place.test)
    setting = progress.settings.get(place.setting) if progress else None
    if not progress or not setting or not (block := setting.blocks.get(place.subject)):
        raise NotAllowed("it is no ATTEMPT of this evaluation")
    if why_not := block.why_not_withdraw(seq, attempt):
        raise NotAllowed(why_not)
    if place.role is Role.TRIAL:
        doubting.withdrawn(evaluation, attempt, block.trial(place.trial))
    with setting.changing(place.subject):
        if evaluation.is_out(place.subject) or block.skipped:
            block.skip(evaluation.seq + 1)  # it cannot be made again
        block.withdraw(seq, attempt)
    if place.role is Role.TRIAL and not block.trial(place.trial).ruling:
        evaluation.reviews.forget_ruling(place)
    evaluation.samples_changed(place.test)
    progress.withdrawn += 1
    progress.reopen(place.subject)
    count_void(evaluation, seq, attempt)
    evaluation.reviews.withdraw(seq)


def _withdraw_enrolment(evaluation: "Evaluation", seq: int, attempt: events.Attempt) -> None:
    enrolments, subject = evaluation.enrolments, attempt.place.subject
    is_last = enrolments.last.get(subject) == (seq, attempt)
    NotAllowed.unless(is_last, "only a SUBJECT's last try at enrolling can be withdrawn")
    had_failed = subject in enrolments.failed
    enrolments.withdraw(subject)
    doubting.enrolment_withdrawn(evaluation, subject)
    count_void(evaluation, seq, attempt)
    for progress in evaluation.tests.values():
        panel = progress.panel
        if subject in panel.failed_to_enrol:
            panel.failed_to_enrol.remove(subject)
        if had_failed and subject in panel.eligible and not evaluation.is_out(subject):
            panel.add([panel.eligible[subject]])
        progress.reopen(subject)
    evaluation.seats_changed()
