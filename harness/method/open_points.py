"""Doubts that the counts cannot settle. While one is open, the product cannot PASS."""

from collections.abc import Iterator

from harness.method.definition import Test
from harness.method.evaluation import Evaluation
from harness.method.rulings import only_errors_id, unasked_accept_id, void_attack_id
from harness.method.status import OpenPoint, TestStatus
from harness.method.words import Metric, Verdict

FAIL_IF_UPHELD = ("extended_fail", "failure_to_enrol", "top_up", "unasked_false_accept")

_COUNT_ERRORS = (Metric.FRR, Metric.GFRR, Metric.FTA, Metric.BPNRR, Metric.APNRR)


def points(evaluation: Evaluation, tests: list[TestStatus]) -> list[OpenPoint]:
    """Those that were ruled on too."""
    return [
        *_extended_fails(tests),
        *_failures_to_enrol(evaluation),
        *_corpus_failures_to_enrol(tests),
        *_top_ups(evaluation),
        *_only_errors(evaluation),
        *_void_attacks(evaluation),
        *_unasked_accepts(evaluation),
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


def _corpus_failures_to_enrol(tests: list[TestStatus]) -> Iterator[OpenPoint]:
    for test in (test for test in tests if test.technology):
        ftes = [rate for rate in test.rates if rate.metric is Metric.FTE]
        if ftes and ftes[0].count and all(rate.at_most is None for rate in ftes):
            question = (
                f"SUBJECTs of the corpus could not enrol ({ftes[0].count}), and no FTE criterion "
                "counts them. Is that acceptable?"
            )
            yield OpenPoint(f"failure_to_enrol:{test.id}", "failure_to_enrol", question, test.id)


def _top_ups(evaluation: Evaluation) -> Iterator[OpenPoint]:
    question = "TRIALs were added, and no limit of this TEST counts ERRORs. Is that acceptable?"
    for test, progress in evaluation.tests.items():
        for seq in progress.top_ups:
            if not _bounds_errors(progress.test):
                yield OpenPoint(f"top_up:{seq}", "top_up", question, test)


def _bounds_errors(test: Test) -> bool:
    limits = test.limits.subject, test.limits.setting, test.limits.test
    are_adverse = test.error_is_non_match if test.phase == 2 else test.error_evades
    return bool(
        test.limit("max_test_errors")
        or (are_adverse and any(map(test.limit, limits)))
        or any(criterion.metric in _COUNT_ERRORS for criterion in test.criteria)
    )


def _only_errors(evaluation: Evaluation) -> Iterator[OpenPoint]:
    question = "Every attack TRIAL of this SETTING was an ERROR. Was the ARTEFACT any good?"
    for test, progress in evaluation.tests.items():
        for name, setting in progress.settings.items() if progress.test.phase == 3 else ():
            tally = setting.tally
            is_settled = setting.is_finished and not tally.pending
            if 0 < tally.trials == tally.error and not tally.adverse and is_settled:
                id_ = only_errors_id(test, name, setting.top_ups)
                yield OpenPoint(id_, "only_errors", question, test, name)


def _void_attacks(evaluation: Evaluation) -> Iterator[OpenPoint]:
    question = "An attack ATTEMPT was VOID after it was asked for. Is it certain that it failed?"
    for seq, place in evaluation.void_attacks.items():
        where = place.test, place.setting, place.subject, place.trial, place.attempt
        yield OpenPoint(void_attack_id(seq), "void_attack", question, *where)


def _unasked_accepts(evaluation: Evaluation) -> Iterator[OpenPoint]:
    question = "The TOE accepted somebody between ATTEMPTs. Is it certain that it was no impostor?"
    for seq, place in evaluation.unasked.places.items():
        where = place.test, place.setting, place.subject, place.trial, place.attempt
        if evaluation.tests[place.test].test.phase == 3:
            yield OpenPoint(unasked_accept_id(seq), "unasked_accept", question, *where)
        else:
            yield OpenPoint(f"unasked_false_accept:{seq}", "unasked_false_accept", question, *where)
