"""The product's verdict, from those of its TESTs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from biorig.method.events import cause_of, words_of
from biorig.method.profile.kinds import PHASES, RULING_COUNTS
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import (
    EnrolmentStatus,
    OpenPoint,
    OperatorStatus,
    Rule,
    RuledPoint,
    Status,
    TestStatus,
)
from biorig.method.verdict.artefacts import cost_checks
from biorig.method.verdict.at_worst import AtWorst
from biorig.method.verdict.doubts import DoubtedTest
from biorig.method.verdict.effects import FAIL_IF_UPHELD
from biorig.method.verdict.imported import table_points, unless_upheld
from biorig.method.verdict.open_points import points
from biorig.method.verdict.point_names import point_in_words
from biorig.method.verdict.scenario_test import judge_test, waiting_for_operator
from biorig.method.verdict.technology_test import doubtful_scores, judge_technology
from biorig.method.vocabulary import RULES, Level, Outcome, Role, Ruling, State, Verdict, counted


class _Reason(NamedTuple):
    """A rule that gives the product's verdict, with the TEST or the points that it holds of."""

    rule: Rule
    test: str | None = None
    points: Sequence[str] = ()


def judge(evaluation: EvaluationState, *, intervals: bool = False) -> Status:
    """Returns an evaluation's status, with every verdict.

    `intervals` adds one to each rate, at the cost of a pass over every TRIAL.
    """
    created, enrolments, table = evaluation.created, evaluation.enrolments, evaluation.table
    at_worst = AtWorst(evaluation)
    doubted = sorted(_judge_twice(evaluation, at_worst, intervals), key=lambda t: t.status.phase)
    tests = [unless_upheld(evaluation, test.status) for test in doubted]
    raised = points(evaluation, at_worst.evaluation, tests)
    raised += (point for test in doubted for point in test.points())
    raised += list(table_points(evaluation, tests, raised))
    open_points, ruled = [], []
    for point in raised:
        if point.id in evaluation.rulings:
            seq, ruling = evaluation.rulings[point.id]
            by, why = ruling.by, (words_of(ruling.reason), cause_of(ruling.reason))
            ruled.append(RuledPoint(point, ruling.upheld, by.name, *why, not by.checked, seq))
        else:
            open_points.append(point)
    not_tested = evaluation.profile.not_tested(created.traits.enrols)

    if reasons := list(_failures(evaluation, doubted)):
        verdict = Verdict.FAIL
    elif reasons := list(_doubts(evaluation, tests, open_points, not_tested)):
        verdict = Verdict.INCONCLUSIVE
    else:
        reason = "every TEST is conclusive, none fails the product, and no point is open"
        verdict, reasons = Verdict.PASS, [_Reason(Rule("all_met", reason))]

    return Status(
        id=created.id,
        state=evaluation.state,
        state_reason=evaluation.state_reason,
        verdict=verdict,
        rule=reasons[0].rule,
        deciding_tests=list(dict.fromkeys(each.test for each in reasons if each.test)),
        deciding_points=[point for each in reasons for point in each.points],
        simulated=evaluation.simulated,
        not_tested=not_tested,
        open_points=open_points,
        ruled_points=ruled,
        residual_vulnerabilities=[t.id for t in tests if t.successes and not t.within_potential],
        tests=tests,
        enrolment=EnrolmentStatus(
            enrolled=len(enrolments.enrolled),
            failed=len(enrolments.failed),
            void=enrolments.void,
            most_held=enrolments.most_held,
            still_held=len(enrolments.held) + len(enrolments.strays),
        ),
        operators=_operators(evaluation),
        toe=created.toe["name"],
        profile=evaluation.profile.name,
        level=created.level,
        trials_done=evaluation.trials_done,
        trials_planned=evaluation.trials_planned,
        trials_left_out=evaluation.trials_left_out,
        seq=evaluation.seq,
        updated_at=evaluation.updated_at,
        rules=RULES,
        state_seq=evaluation.state_seq,
        restorings=evaluation.acts.behind(evaluation.doubts.restorings),
        imported=table is not None,
        source=created.source,
        imported_by=created.by.act() if table else None,
        missing=dict(+table.missing) if table else {},
        practice_rows=table.practice.total() if table else 0,
        practice_rejected=table.practice_rejected if table else 0,
        costs=list(cost_checks(evaluation)),
    )


def _judge_twice(
    evaluation: EvaluationState, at_worst: AtWorst, intervals: bool
) -> Iterator[DoubtedTest]:
    for id_, progress in evaluation.tests.items():
        worst = recorded = judge_test(evaluation, progress, intervals)
        if doubts := at_worst.doubts(progress):
            supposed = at_worst.of_groups.get(id_)
            worst = judge_test(at_worst.evaluation, at_worst.evaluation.tests[id_], False, supposed)
        yield DoubtedTest(evaluation, recorded, worst, doubts)
    for scores in evaluation.technology.values():
        worst = recorded = judge_technology(scores)
        of_samples, lost = at_worst.behind_samples(scores.test.samples_of)
        if doubts := [*doubtful_scores(scores), *of_samples]:
            worst = judge_technology(scores, at_worst=True, lost=lost)
        yield DoubtedTest(evaluation, recorded, worst, doubts)


def _failures(evaluation: EvaluationState, doubted: list[DoubtedTest]) -> Iterator[_Reason]:
    level = evaluation.created.level
    for test in (each.status for each in doubted):
        is_performance = not (PHASES[test.phase].is_attack or test.extended)
        if is_performance and test.verdict is Verdict.FAIL:
            yield _Reason(Rule("performance_fail", f"TEST {test.id} is FAIL"), test.id)
        if test.within_potential and test.meaning == "vulnerable":
            within = ", within the attack potential" * bool(evaluation.profile.max_attack_potential)
            reason = f"TEST {test.id} is {test.verdict_in_words}{within}"
            yield _Reason(Rule("vulnerable", reason), test.id)
        # 5.2 says ATTEMPT. A TRIAL ends at its first successful one, so only an OPERATOR
        # can make the counts differ.
        if test.within_potential and test.successes and level is Level.HIGH:
            reason = f"an attack in TEST {test.id} worked, and level high allows none"
            yield _Reason(Rule("success_at_high", reason, "5.2"), test.id)
    # It stands even if a later withdrawal has taken away what raised the point.
    upheld = [id_ for id_, (_, ruling) in evaluation.rulings.items() if ruling.upheld]
    fatal = [id_ for id_ in upheld if id_.startswith(FAIL_IF_UPHELD)]
    for point in (*fatal, *filter(None, (test.upheld_success_at_high for test in doubted))):
        rule = Rule("point_upheld", f"an evaluator upheld {point_in_words(point)}")
        yield _Reason(rule, points=[point])


def _doubts(
    evaluation: EvaluationState,
    tests: list[TestStatus],
    points: list[OpenPoint],
    not_tested: list[str],
) -> Iterator[_Reason]:
    level = evaluation.created.level
    for test in tests:
        yield from (_Reason(rule, test.id) for rule in _undecided(test, evaluation.state))
    # Or a kill would hide it until the next sitting, since no planned TRIAL is left due.
    if evaluation.intent and evaluation.intent.place.role is Role.EXPLORATION:
        yield _Reason(Rule("unfinished", "an ATTEMPT of exploration has begun, and not ended"))
    if points:
        reason = f"{counted(len(points), 'open point waits', 'open points wait')} for an evaluator"
        yield _Reason(Rule("open_points", reason), points=[point.id for point in points])
    if not_tested and level is not Level.BASIC:
        risks = " and ".join(not_tested).replace("_", " ")
        yield _Reason(Rule("not_tested", f"level {level} also needs TESTs of {risks}"))


def _undecided(test: TestStatus, state: State) -> Iterator[Rule]:
    if not test.finished and state is State.ABORTED:
        yield Rule("unfinished", f"the evaluation was aborted before TEST {test.id} was finished")
    elif not test.finished:
        yield Rule("unfinished", f"TEST {test.id} is not finished")
    if test.verdict is Verdict.INCONCLUSIVE:
        yield Rule("test_inconclusive", f"TEST {test.id} is INCONCLUSIVE")
    if test.pending:
        yield Rule("pending", f"in TEST {test.id}, {waiting_for_operator(test.pending)}")


def _operators(evaluation: EvaluationState) -> list[OperatorStatus]:
    """Returns how often each OPERATOR ruled, and how often wrongly."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for (name, ruling, test, role, outcome), times in (+evaluation.reviews.counts).items():
        kind, accepted = evaluation.tests[test].test.kind, ruling is Ruling.ACCEPT
        result = Outcome.MATCH if accepted else Outcome.NON_MATCH
        group, _ = RULING_COUNTS[kind.covers]
        is_wrong = kind.is_wrong(result, flagged=ruling is Ruling.ATTACK)
        counts[name][group] += times * (is_wrong or role is not Role.EXPLORATION)
        counts[name][f"{group}_wrong"] += times * is_wrong
        counts[name]["overruled"] += times * (result is not outcome)
    return [OperatorStatus(name, **counts[name]) for name in sorted(counts)]
