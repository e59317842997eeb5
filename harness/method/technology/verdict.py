"""The verdict of a technology TEST, from the counts in the journal."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from harness.method.events import Counted, Figure, Prepared
from harness.method.status import GroupShare, Rate, Rule, TechnologyStatus, TestStatus, Trials
from harness.method.technology.corpus import ALGORITHMS, MUST_AGREE, agrees
from harness.method.technology.definition import TechnologyTest
from harness.method.technology.progress import TechnologyProgress
from harness.method.verdict import criteria_broken, not_measured
from harness.method.words import Presentation, Verdict


def judge_technology(progress: TechnologyProgress) -> TestStatus:
    test, prepared, counted = progress.test, progress.prepared, progress.counted
    measured = [_rate(test, figure) for figure in counted.figures] if counted else []
    details = _details(progress, prepared) if prepared else None
    why = "it was skipped" if progress.skipped else "its scores are not counted yet"
    rule: Rule | None
    if not (details and counted):
        verdict, rule = Verdict.INCONCLUSIVE, Rule("unfinished", why)
    elif rule := next(_shortfalls(test, counted, details, measured), None):
        verdict = Verdict.INCONCLUSIVE
    elif rule := next(criteria_broken(measured), None):
        verdict = Verdict.FAIL
    else:
        verdict, rule = (
            Verdict.PASS,
            Rule("within_limits", "the corpus is valid, and no criterion is broken"),
        )
    is_vendors = prepared is not None and prepared.source == "vendor"
    return TestStatus(
        id=test.id,
        phase=2,
        presentation=Presentation.TECHNOLOGY,
        verdict=verdict,
        meaning=None,
        rule=rule,
        cautions=["its scores were supplied by the vendor, and not made here"]
        if is_vendors
        else [],
        finished=progress.is_finished,
        extended=False,
        within_potential=None,
        trials=Trials(0, 0, 0),
        pending=0,
        topped_up=0,
        attempts=0,
        void=0,
        withdrawn=0,
        conclusive=counted.subjects if counted else 0,
        required=test.min_subjects,
        successes=None,
        false_matches=0,
        failed_controls=0,
        subjects=counted.subjects if counted else 0,
        people=counted.people if counted else 0,
        limits=[],
        rates=measured,
        settings=[],
        technology=details,
    )


def _details(progress: TechnologyProgress, prepared: Prepared) -> TechnologyStatus:
    band, counted = progress.test.synthetic, progress.counted
    return TechnologyStatus(
        source=prepared.source,
        matcher=prepared.facts,
        threshold=prepared.threshold,
        distance=prepared.distance,
        samples=prepared.samples,
        blocks_done=len(progress.scored),
        blocks=prepared.blocks,
        mated=counted.mated if counted else 0,
        non_mated=counted.non_mated if counted else 0,
        failures=counted.failures if counted else 0,
        make_up=[GroupShare(*group) for group in prepared.make_up],
        agreeing={a.name: bool(band and agrees(a, band)) for a in prepared.algorithms}
        if prepared.synthetic
        else None,
    )


def _rate(test: TechnologyTest, figure: Figure) -> Rate:
    rate = Rate(
        figure.metric,
        figure.count,
        figure.total,
        figure.value,
        interval=figure.interval,
        at_fmr=figure.at_fmr,
        rank=figure.rank,
        threshold=figure.threshold,
    )
    if figure.criterion is None:
        return rate
    criterion = test.criteria[figure.criterion]
    rate = replace(
        rate, at_most=criterion.at_most, confidence=criterion.confidence, bound=figure.bound
    )
    if figure.value is None or (criterion.confidence and figure.bound is None):
        return replace(rate, value=None)
    value = Fraction(figure.count, figure.total) if figure.total else Fraction(str(figure.value))
    return replace(rate, broken=criterion.is_broken_by(value, figure.bound))


def _shortfalls(
    test: TechnologyTest, counted: Counted, details: TechnologyStatus, measured: list[Rate]
) -> Iterator[Rule]:
    if counted.subjects < test.min_subjects:
        reason = (
            f"{counted.subjects} SUBJECTs have {test.min_trials} or more scores "
            "of each kind that is judged, "
            f"and MIN_SUBJECTS is {test.min_subjects}"
        )
        yield Rule("formula_1", reason, "5.5")
    if counted.people < test.min_people:
        yield Rule(
            "min_people", f"they are {counted.people} people, and min_people is {test.min_people}"
        )
    for share in (share for share in details.make_up if not share.is_met):
        yield Rule("not_representative", f"the corpus has {share.in_words}", "6.2")
    if details.agreeing is not None and (agreeing := sum(details.agreeing.values())) < MUST_AGREE:
        reason = (
            f"the synthetic corpus behaves like the real one for {agreeing} of {ALGORITHMS} "
            f"algorithms, and {MUST_AGREE} must"
        )
        yield Rule("not_realistic", reason, "6.2.2")
    if set(range(len(test.criteria))) - {figure.criterion for figure in counted.figures}:
        yield Rule("not_measured", "a criterion has no figure")
    yield from not_measured(measured)
