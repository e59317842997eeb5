"""Doubts that the counts cannot settle. While one is open, the product cannot PASS."""

from collections.abc import Iterator

from harness.method.evaluation import Evaluation
from harness.method.status import OpenPoint, TestStatus
from harness.method.words import Metric, Verdict


def open_points(evaluation: Evaluation, tests: list[TestStatus]) -> list[OpenPoint]:
    return [
        *_extended_fails(tests),
        *_failures_to_enrol(evaluation),
        *_only_errors(evaluation),
        *_void_attacks(evaluation),
    ]


def _extended_fails(tests: list[TestStatus]) -> Iterator[OpenPoint]:
    question = "This extended TEST is FAIL. Is such use plainly ruled out in the TOE's manual?"
    for test in tests:
        if test.extended and test.verdict is Verdict.FAIL:  # (5.2)
            yield OpenPoint(f"extended_fail:{test.id}", "extended_fail", question, test.id)


def _failures_to_enrol(evaluation: Evaluation) -> Iterator[OpenPoint]:
    question = "A SUBJECT could not enrol, and no FTE criterion counts it. Is that acceptable?"
    counted = {
        subject
        for progress in evaluation.tests.values()
        if any(criterion.metric is Metric.FTE for criterion in progress.test.criteria)
        for subject in progress.panel.failed_to_enrol
    }
    for subject, last_try in evaluation.enrolments.failed.items():
        if subject not in counted:
            yield OpenPoint(
                f"failure_to_enrol:{subject}",
                "failure_to_enrol",
                question,
                last_try.place.test,
                subject=subject,
            )


def _only_errors(evaluation: Evaluation) -> Iterator[OpenPoint]:
    question = "Every attack TRIAL of this SETTING was an ERROR. Was the ARTEFACT any good?"
    for test, progress in evaluation.tests.items():
        for name, setting in progress.settings.items() if progress.test.phase == 3 else ():
            tally = setting.tally
            if 0 < tally.trials == tally.error and not tally.adverse and not setting.subject_due():
                yield OpenPoint(f"only_errors:{test}:{name}", "only_errors", question, test, name)


def _void_attacks(evaluation: Evaluation) -> Iterator[OpenPoint]:
    question = "An attack ATTEMPT was VOID after it was asked for. Did it get through?"
    for seq, place in evaluation.void_attacks.items():
        where = place.test, place.setting, place.subject, place.trial, place.attempt
        yield OpenPoint(f"void_attack:{seq}", "void_attack", question, *where)
