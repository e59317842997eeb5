"""The verdict of one TEST: by its limits, its rates, Formula (1), and then its bounds."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain

from biorig.method.profile.fields import CONSTANTS, spelt
from biorig.method.profile.scenario_test import Test
from biorig.method.readiness import weaknesses
from biorig.method.state.counts import reached
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.limits import Counts, any_reached, hierarchy
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.status import LimitCount, Rate, Rule, SettingStatus, TestStatus, Trials
from biorig.method.verdict import exploration, groups, rates
from biorig.method.vocabulary import counted


def judge_test(
    evaluation: EvaluationState,
    progress: TestProgress,
    intervals: bool = False,
    supposed: groups.Supposed | None = None,
) -> TestStatus:
    """Returns a TEST's status as recorded. The first finding decides its verdict."""
    test, tally = progress.test, progress.tally
    phase, is_attack = test.kind.phase, test.kind.is_attack
    own = progress.settings.values()
    counts = hierarchy(
        test,
        [setting.adverse for setting in own],
        [len(setting.subjects_at_limit) for setting in own],
        len(progress.test_errors),
    )
    clock, pairs = evaluation.clocks.of_test.get(test.id), zip(own, counts.of_settings, strict=True)
    settings = [_judge_setting(evaluation, test, *each) for each in pairs]
    limits = limit_counts(test, counts.of_test)
    served = progress.served
    people = len({evaluation.roster.person[subject] for subject in served})
    pooled = rates.pools(evaluation, progress)
    overall = rates.measure(evaluation, test, pooled, intervals)
    of_groups = list(groups.measure(pooled, intervals, supposed)) if test.by_group else []
    measured = overall + [rate for rate, _ in of_groups]
    of_groups.sort(key=lambda each: rates.worst_first(each[0]))
    overall.sort(key=rates.worst_first)
    ranked = overall + [rate for rate, _ in of_groups]
    short = chain(
        _shortfalls(progress, settings, people), groups.shortfalls(evaluation, progress, of_groups)
    )

    findings = chain(
        (rates.Finding(rule, True) for rule in _limits_reached(test, limits, settings)),
        _certainly_above(chain(((rate, pooled[rate.setting]) for rate in overall), of_groups)),
        (rates.Finding(rule, False) for rule in short),
        rates.not_measured([rate for rate in measured if not _is_unanswered(progress, rate)]),
        rates.above_overall(ranked),
        rates.bounds_broken(ranked),
    )
    all_met = "Formula (1) is met, no limit of the TEST is reached and no criterion is broken"
    verdict, rule = rates.decide(findings, phase, all_met)
    return TestStatus(
        id=test.id,
        phase=test.phase,
        presentation=test.kind.presentation,
        verdict=verdict,
        meaning=phase.meanings.get(verdict),
        rule=rule,
        cautions=list(weaknesses(test, progress.panel, progress.pairs)),
        finished=progress.is_finished,
        extended=test.extended,
        within_potential=evaluation.profile.within_potential(test) if is_attack else None,
        trials=Trials(tally.match, tally.non_match, tally.error),
        pending=tally.pending + sum(setting.explored.pending for setting in own),
        topped_up=sum(progress.top_ups.values()),
        attempts=tally.attempts,
        void=sum(setting.void for setting in progress.settings.values()),
        withdrawn=progress.withdrawn,
        conclusive=tally.conclusive,
        required=test.required,
        successes=sum(setting.adverse for setting in own) if is_attack else None,
        false_matches=tally.false_matches,
        failed_controls=sum(len(setting.failed_controls) for setting in progress.settings.values()),
        subjects=len(served),
        people=people,
        limits=limits,
        rates=measured,
        settings=settings,
        clocks=exploration.clocks(evaluation, clock) if clock else [],
    )


def _is_unanswered(progress: TestProgress, rate: Rate) -> bool:
    """Whether it is of a species that got no response at all. An open point stands in for it."""
    if not (rate.setting and progress.test.kind.has_non_responses):
        return False
    tally = progress.settings[rate.setting].tally
    return tally.error == tally.trials


def _judge_setting(
    evaluation: EvaluationState, test: Test, progress: SettingProgress, counts: Counts
) -> SettingStatus:
    setting, tally = progress.setting, progress.tally
    clock = evaluation.clocks.of_test.get(test.id)
    return SettingStatus(
        id=setting.id,
        trials=Trials(tally.match, tally.non_match, tally.error),
        conclusive=tally.conclusive,
        required=test.share,
        limits=limit_counts(test, counts),
        limit_reached=any_reached(test, counts),
        successes=progress.adverse if test.kind.is_attack else None,
        attack_potential=setting.points,
        hours=exploration.hours_in(clock, setting.id) if clock else None,
        explored=exploration.explored(evaluation, clock, progress) if clock else None,
    )


def limit_counts(test: Test, counts: Counts) -> list[LimitCount]:
    """Returns each count beside its limit, by the limit's key, if the TEST sets that one."""
    return [
        LimitCount(spelt(key), limit, count, reached(count, limit))
        for key, count in counts.items()
        if (limit := test.limit(key))
    ]


def _limits_reached(
    test: Test, limits: list[LimitCount], settings: list[SettingStatus]
) -> Iterator[Rule]:
    for limit in (limit for limit in limits if limit.reached):
        if limit.name in CONSTANTS:
            reason = f"{limit.name} = {limit.limit} is reached, with {_count_of(test, limit)}"
            yield Rule(limit.name, reason, test.kind.phase.clause)
        else:
            causes = "; ".join(
                f"SETTING {setting.id} reached {own.name} = {own.limit}, "
                f"with {_count_of(test, own)}"
                for setting in settings
                for own in setting.limits
                if own.reached
            )
            enough = counted(limit.limit, "such SETTING decides", "such SETTINGs decide")
            yield Rule(limit.name, f"{causes}; {enough} the TEST ({limit.name})")


def _count_of(test: Test, limit: LimitCount) -> str:
    """Returns a limit's count, with what it counts."""
    if limit.name == spelt("max_test_errors"):
        return f"{counted(limit.count, 'SUBJECT')} at {spelt('max_subject_errors')}"
    if limit.name == spelt(test.limits.subjects):
        return f"{counted(limit.count, 'SUBJECT')} at {spelt(test.limits.subject)}"
    if test.kind.is_attack:
        return f"{counted(limit.count, 'attack')} that worked"
    return f"{counted(limit.count, 'TRIAL')} against the TOE"


def waiting_for_operator(trials: int) -> str:
    return f"{counted(trials, 'TRIAL waits', 'TRIALs wait')} for an OPERATOR"


def _certainly_above(measured: Iterable[tuple[Rate, rates.Pool]]) -> Iterator[rates.Finding]:
    """Yields for each rate that no missing TRIAL could bring within its ceiling."""
    for rate, pool in (each for each in measured if each[0].at_most is not None):
        if (best := pool.at_best(rate.metric)) <= Fraction(str(rate.at_most)):
            continue
        if rate.value is not None and not pool.missing:
            yield rates.above_ceiling(rate)
        else:
            so_far = "" if rate.value is None else f" is {rate.in_words}, and"
            reason = (
                f"{rate.name}{so_far} would be {100 * float(best):.4g}% with every missing TRIAL "
                f"in the TOE's favour, above the criterion of {rate.ceiling}"
            )
            yield rates.Finding(Rule("certain", reason), True)


def _shortfalls(
    progress: TestProgress, settings: list[SettingStatus], people: int
) -> Iterator[Rule]:
    # Formula (1) (5.5), held to each SETTING so that easy ones cannot make up for a hard one.
    for setting in settings:
        if setting.conclusive < setting.required:
            reason = (
                f"SETTING {setting.id} has {setting.conclusive} of the {setting.required} "
                "conclusive TRIALs that Formula (1) asks of it"
            )
            if pending := progress.settings[setting.id].tally.pending:
                reason += f"; {waiting_for_operator(pending)}"
            if failed := len(progress.settings[setting.id].failed_controls):
                reason += f"; no bona fide control of {counted(failed, 'SUBJECT')} was accepted"
            yield Rule("formula_1", reason, "5.5")
    test = progress.test
    for name, each in progress.settings.items():
        if each.missing:
            reason = f"SETTING {name} has {counted(each.missing, 'TRIAL')} without a result yet"
            yield Rule("unfinished", reason)
        if len(each.served) < test.min_subjects:
            reason = (
                f"{counted(len(each.served), 'SUBJECT')} gave SETTING {name} a conclusive TRIAL, "
                f"and MIN_SUBJECTS is {test.min_subjects}"
            )
            yield Rule("min_subjects", reason, "5.5")
    if people < test.min_people:
        gave = f"{counted(people, 'person', 'people')} gave conclusive TRIALs"
        yield Rule("min_people", f"{gave}, and the profile asks for {test.min_people}")
