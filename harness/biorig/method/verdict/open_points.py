"""Doubts that the counts cannot settle. While one is open, the product cannot PASS."""

from collections.abc import Iterator
from functools import partial

from biorig.method.fold.amendments import only_errors_id, unasked_accept_id, void_attack_id
from biorig.method.profile.scenario_test import Test
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.interleaving import lacks_trials
from biorig.method.state.progress import SettingProgress
from biorig.method.status import OpenPoint, TestStatus
from biorig.method.verdict.doubts import rulings_on
from biorig.method.verdict.exploration import set_aside
from biorig.method.verdict.technology_pad import non_responses_question
from biorig.method.verdict.technology_test import threshold_question
from biorig.method.vocabulary import Metric, Role, Verdict, counted

_REJECTS = (Metric.BPCER, Metric.FNMR, Metric.FRR, Metric.GFRR)


def points(
    evaluation: EvaluationState, at_worst: EvaluationState, tests: list[TestStatus]
) -> list[OpenPoint]:
    """Returns all points but those on doubtful TRIALs, whether or not they were ruled on."""
    return [
        *_extended_fails(evaluation, tests),
        *_failures_to_enrol(at_worst),
        *_corpus_failures_to_enrol(evaluation, tests),
        *_top_ups(evaluation),
        *_only_errors(evaluation),
        *_non_responses(at_worst),
        *_not_interleaved(evaluation),
        *_corpus_non_responses(evaluation, tests),
        *_void_attacks(evaluation),
        *_unasked_accepts(evaluation),
        *set_aside(evaluation),
        *_without_bona_fide(evaluation, tests),
        *_rated_beyond(evaluation, tests),
        *_restorings(evaluation),
        *_thresholds(evaluation, tests),
    ]


def _extended_fails(evaluation: EvaluationState, tests: list[TestStatus]) -> Iterator[OpenPoint]:
    question = "This extended TEST is FAIL. Is such use plainly ruled out in the TOE's manual?"
    for test in tests:
        if test.extended and test.verdict is Verdict.FAIL:  # (5.2)
            seq = max(each.last_seq for each in evaluation.tests[test.id].in_order) or None
            yield OpenPoint(f"extended_fail:{test.id}", "extended_fail", question, test.id, seq=seq)


def _failures_to_enrol(at_worst: EvaluationState) -> Iterator[OpenPoint]:
    failed = {subject: last.place.test for subject, last in at_worst.enrolments.failed.items()}
    counted = set()
    for test, progress in at_worst.tests.items():
        failed = dict.fromkeys(progress.panel.failed_to_enrol, test) | failed
        if progress.test.judges(Metric.FTE):
            counted.update(progress.panel.failed_to_enrol)
    for subject, tries in at_worst.doubts.tries.items():
        is_by_faults_alone = subject in at_worst.enrolments.enrolled and not tries.failed
        if subject in failed and subject not in counted and not is_by_faults_alone:
            what = "could not enrol" if subject in at_worst.enrolments.failed else "may be an FTE"
            yield OpenPoint(
                f"failure_to_enrol:{subject}",
                "failure_to_enrol",
                f"A SUBJECT {what}, and no FTE criterion counts it. Is that acceptable?",
                failed[subject],
                subject=subject,
                acts=at_worst.acts.behind([tries.seq]),
                seq=tries.seq,
            )


def _corpus_failures_to_enrol(
    evaluation: EvaluationState, tests: list[TestStatus]
) -> Iterator[OpenPoint]:
    for test in (test for test in tests if test.technology):
        ftes = [rate for rate in test.rates if rate.metric is Metric.FTE]
        if ftes and ftes[0].count and all(rate.at_most is None for rate in ftes):
            question = (
                f"SUBJECTs of the corpus could not enrol ({ftes[0].count}), and no FTE criterion "
                "counts them. Is that acceptable?"
            )
            id_, seq = f"failure_to_enrol:{test.id}", evaluation.technology[test.id].results[-1].seq
            yield OpenPoint(id_, "failure_to_enrol", question, test.id, seq=seq)


def _top_ups(evaluation: EvaluationState) -> Iterator[OpenPoint]:
    question = "TRIALs were added, and no limit of this TEST counts ERRORs. Is that acceptable?"
    for test, progress in evaluation.tests.items():
        for seq in progress.top_ups:
            if not progress.test.bounds_errors:
                acts = evaluation.acts.behind([seq])
                yield OpenPoint(f"top_up:{seq}", "top_up", question, test, acts=acts, seq=seq)


def _is_mostly_unanswered(test: Test, *settings: SettingProgress) -> bool:
    """Whether most TRIALs are non-responses, which nothing in the TEST counts."""
    if not test.kind.has_non_responses or test.bounds_errors:
        return False
    errors = sum(block.errors for each in settings for block in each.blocks.values())
    return 2 * errors > sum(each.tally.conclusive for each in settings)


def _only_errors(evaluation: EvaluationState) -> Iterator[OpenPoint]:
    for test, progress in evaluation.tests.items():
        for name, setting in progress.settings.items() if progress.test.kind.is_attack else ():
            tally = setting.tally
            are_all = 0 < tally.trials == tally.error and not tally.adverse
            is_settled = setting.is_finished and not tally.pending
            if is_settled and (are_all or _is_mostly_unanswered(progress.test, setting)):
                what = "Every attack TRIAL" if are_all else "Most attack TRIALs"
                question = (
                    f"{what} of this SETTING {'was an ERROR' if are_all else 'were ERRORs'}. "
                    "Was the ARTEFACT any good?"
                )
                id_ = only_errors_id(test, name, len(setting.top_ups))
                yield OpenPoint(id_, "only_errors", question, test, name, seq=setting.last_seq)


def _non_responses(at_worst: EvaluationState) -> Iterator[OpenPoint]:
    question = (
        "The TOE gave no response to most bona fide presentations, and no criterion counts that. "
        "Is that acceptable?"
    )
    for test, progress in at_worst.tests.items():
        is_settled = not progress.test.kind.is_attack and progress.is_finished
        if is_settled and _is_mostly_unanswered(progress.test, *progress.settings.values()):
            seq = max(each.last_seq for each in progress.in_order)
            yield OpenPoint(f"non_responses:{test}", "non_responses", question, test, seq=seq)


def _not_interleaved(evaluation: EvaluationState) -> Iterator[OpenPoint]:
    """Yields where a TOE that is stricter under attack may have been spared its BPCER."""
    for test, progress in () if evaluation.table else evaluation.tests.items():
        if not ((plan := progress.test.interleave) and progress.is_finished):
            continue
        counts = [each for own in progress.in_order for each in own.trial_counts.items()]
        made = sum(times * trial.made for trial, times in counts if trial.is_control)
        accepted = sum(times * trial.accepted for trial, times in counts if trial.is_control)
        criteria = next(t.criteria for t in evaluation.profile.test if t.id == plan.test)
        ceiling = min((each.at_most for each in criteria if each.metric in _REJECTS), default=0)
        if made - accepted > ceiling * made and lacks_trials(evaluation, plan.test):
            question = (
                f"Fewer TRIALs of TEST {plan.test} were made among these attacks than planned, "
                f"and the TOE accepted only {accepted:,} of {counted(made, 'control')}. "
                "Does that TEST's rate hold for the TOE as it was attacked?"
            )
            seq = max(each.last_seq for each in progress.in_order)
            yield OpenPoint(f"not_interleaved:{test}", "not_interleaved", question, test, seq=seq)


def _without_bona_fide(evaluation: EvaluationState, tests: list[TestStatus]) -> Iterator[OpenPoint]:
    """Yields where no control, TEST or enrolment shows that the TOE accepts anybody."""
    question = (
        "This TEST has no controls, and no TEST has bona fide presentations, so a TOE that rejects "
        "everyone would do as well. Is it certain that the TOE was accepting genuine users?"
    )
    kinds = [test.kind for test in evaluation.profile.test]
    in_doubt = {each.id for each in tests if each.finished and each.is_good_for_toe is not False}
    for test in (test for test in evaluation.profile.attacks if test.id in in_doubt):
        kind = test.kind
        if not (test.controls or kind.needs_reference or kind.in_role(Role.CONTROL) in kinds):
            seq = max(each.last_seq for each in evaluation.tests[test.id].in_order) or None
            yield OpenPoint(f"no_controls:{test.id}", "no_controls", question, test.id, seq=seq)


def _corpus_non_responses(
    evaluation: EvaluationState, tests: list[TestStatus]
) -> Iterator[OpenPoint]:
    for test in (test for test in tests if test.technology):
        progress = evaluation.technology[test.id]
        if question := non_responses_question(progress.test, test):
            id_, seq = f"non_responses:{test.id}", progress.results[-1].seq
            yield OpenPoint(id_, "non_responses", question, test.id, seq=seq)


def _void_attacks(evaluation: EvaluationState) -> Iterator[OpenPoint]:
    question = "An attack ATTEMPT was VOID after it was asked for. Is it certain that it failed?"
    for seq, attempt in evaluation.void_attacks.items():
        place = attempt.place
        where = place.test, place.setting, place.subject, place.trial, place.attempt
        acts = evaluation.acts.behind([seq])
        yield OpenPoint(
            void_attack_id(seq),
            "void_attack",
            question,
            *where,
            acts=acts,
            seq=seq,
            attempt_seq=seq,
            explored=place.role is Role.EXPLORATION,
        )


def _unasked_accepts(evaluation: EvaluationState) -> Iterator[OpenPoint]:
    question = "The TOE accepted somebody between ATTEMPTs. Is it certain that it was no impostor?"
    for seq, place in evaluation.unasked.places.items():
        where = place.test, place.setting, place.subject, place.trial, place.attempt
        acts = evaluation.acts.behind([seq])
        attempt = evaluation.unasked.attempts.get(seq)
        explored = place.role is Role.EXPLORATION
        raised = partial(OpenPoint, acts=acts, seq=seq, attempt_seq=attempt, explored=explored)
        if evaluation.tests[place.test].test.kind.is_attack:
            yield raised(unasked_accept_id(seq), "unasked_accept", question, *where)
        else:
            yield raised(f"unasked_false_accept:{seq}", "unasked_false_accept", question, *where)


def _rated_beyond(evaluation: EvaluationState, tests: list[TestStatus]) -> Iterator[OpenPoint]:
    question = "This attack was rated beyond the potential after it had worked. Is that justified?"
    for status in tests:
        seq = evaluation.doubts.rated_beyond.get(status.id)
        if seq and not status.within_potential and _had_worked(evaluation, status, seq):
            id_, acts = f"rated_beyond:{status.id}:{seq}", evaluation.acts.behind([seq])
            yield OpenPoint(id_, "rated_beyond", question, status.id, acts=acts, seq=seq)


def _had_worked(evaluation: EvaluationState, status: TestStatus, seq: int) -> bool:
    """Whether an attack had worked before the event `seq`.

    It goes by species, or the attack could be tried out in another TEST first.
    """
    test, worked = evaluation.tests[status.id].test, evaluation.doubts.worked_since
    # These go against the TOE without a success of their own.
    is_upheld = any(ruling.upheld for ruling in rulings_on(evaluation, test.id))
    by_frr = status.verdict is Verdict.PASS and test.judges(Metric.RIAPAR)
    species = filter(None, (setting.species_name for setting in test.settings))
    return is_upheld or by_frr or any(worked.get(each, seq) < seq for each in species)


def _restorings(evaluation: EvaluationState) -> Iterator[OpenPoint]:
    question = (
        "The work went on after the store was restored from a backup. "
        "Is it certain that nothing against the TOE was lost?"
    )
    for seq in evaluation.doubts.restorings:
        if seq < evaluation.doubts.last_finding:
            acts = evaluation.acts.behind([seq])
            yield OpenPoint(f"restored:{seq}", "restored", question, acts=acts, seq=seq)


def _thresholds(evaluation: EvaluationState, tests: list[TestStatus]) -> Iterator[OpenPoint]:
    for test in (test for test in tests if test.technology):
        if question := threshold_question(evaluation.profile, test, evaluation.first_profile):
            seq = evaluation.technology[test.id].results[-1].seq
            id_, acts = f"threshold:{test.id}:{seq}", evaluation.acts.behind([seq])
            yield OpenPoint(id_, "threshold", question, test.id, acts=acts, seq=seq)
