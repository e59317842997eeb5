"""The verdict of a technology TEST from the counts in the journal, and what they may hide."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from msgspec import structs

from biorig.method.events import Algorithm, Counted, Detected, Figure, Prepared
from biorig.method.profile.kinds import PERFORMANCE
from biorig.method.profile.profile import Profile
from biorig.method.profile.technology_test import Synthetic, TechnologyTest
from biorig.method.state.technology import Result, TechnologyProgress, Unscored, at_worst_by_counts
from biorig.method.status import (
    DetectionStatus,
    Doubt,
    FusionStatus,
    GroupShare,
    Rate,
    Rule,
    TechnologyStatus,
    TestStatus,
    Trials,
)
from biorig.method.verdict import oddities, rates, technology_pad
from biorig.method.verdict.fused_corpus import setup_of
from biorig.method.vocabulary import OF_PAIRS, Doubted, Metric, Risk, Verdict
from biorig.stats.bounds import pairs_of
from biorig.stats.intervals import CONFIDENCE, Basis

ALGORITHMS = 5  # (6.2.2)
MUST_AGREE = 4
MOST_REJECTED = Fraction(1, 5)  # where the profile has no ceiling on the FRR

_GRAVITY = Verdict.PASS, Verdict.INCONCLUSIVE, Verdict.FAIL
_THINNED = "; if it has scores enough, it needs more of the non-mated ones than were kept"
SOURCE_CAUTIONS = {
    "vendor": "its scores were supplied by the vendor, and not made here",
    "simulated": "its corpus was simulated: the people and their scores are made up",
}
_READS_NAMES = (
    "the matcher gave other results for copies of samples under meaningless names, so its rates "
    "may rest on the files' names, which can tell whose a sample is"
)


def agrees(algorithm: Algorithm, band: Synthetic) -> bool:
    """Whether an algorithm's two rates on the synthetic corpus are within the band.

    Its ends are included, and around a real rate of 0 it holds just 0.
    """
    low, high = Fraction(str(band.at_least)), Fraction(str(band.at_most))
    pairs = (
        (algorithm.real_fnmr, algorithm.synthetic_fnmr),
        (algorithm.real_fta, algorithm.synthetic_fta),
    )
    return all(
        real[1] > 0
        and made[1] > 0
        and low * Fraction(*real) <= Fraction(*made) <= high * Fraction(*real)
        for real, made in pairs
    )


def judge_technology(
    progress: TechnologyProgress, at_worst: bool = False, lost: Unscored | None = None
) -> TestStatus:
    """Judges a TEST by its counts or, `at_worst`, by the gravest that they may hide.

    At worst a vendor's empty and absent scores are errors, and so are the `lost` scores, which the
    doubtful TRIALs behind kept samples would have given. Copies of a presentation count once, and
    a superseded counting stands.
    """
    prepared, counted = progress.prepared, progress.counted
    status = _judge(progress, prepared, counted)
    if not at_worst:
        return status
    worse = [_judge(progress, each.prepared, each.counted) for each in doubtful_results(progress)]
    if counted and lost:
        sizes, judged = (counted.mated, counted.non_mated), counted.figures
        figures = (at_worst_by_counts(f, lost, *sizes) for f in judged if f.criterion is not None)
        counted = structs.replace(counted, at_worst=tuple(figures))
    if counted and counted.at_worst:
        worse.append(_judge(progress, prepared, counted, at_worst=True))
    return max([*worse, status], key=lambda each: _GRAVITY.index(each.verdict))


def doubtful_results(progress: TechnologyProgress) -> Iterator[Result]:
    """Yields each superseded counting that was FAIL, or broke a criterion by errors now gone."""
    figures = progress.counted.figures if progress.counted else ()
    errors_now = {_judged(each): each.count or each.value or 0 for each in figures}
    for result in progress.superseded:
        has_lost_errors = any(
            _rate(progress.test, each).broken
            and (each.count or each.value or 0) > errors_now.get(_judged(each), math.inf)
            for each in result.counted.figures
        )
        if has_lost_errors or _judge(progress, *result[1:]).verdict is Verdict.FAIL:
            yield result


def _judge(
    progress: TechnologyProgress,
    prepared: Prepared | None,
    counted: Counted | None,
    at_worst: bool = False,
) -> TestStatus:
    test = progress.test
    figures = counted.figures if counted else ()
    worst = {_judged(each): each for each in counted.at_worst} if counted and at_worst else {}
    measured = _rates(test, figures, [worst.get(_judged(each), each) for each in figures])
    details = _details(progress, prepared, counted) if prepared else None
    if not (details and counted):
        why = "the TEST was skipped" if progress.skipped else "the scores are not counted yet"
        verdict, rule = Verdict.INCONCLUSIVE, Rule("unfinished", why)
    else:
        findings = _findings(test, counted, details, measured)
        all_met = "the corpus is valid, and no criterion is broken"
        verdict, rule = rates.decide(findings, PERFORMANCE, all_met)
    return TestStatus(
        id=test.id,
        phase=test.phase,
        presentation=test.presentation,
        verdict=verdict,
        meaning=None,
        rule=rule,
        cautions=_cautions(test, prepared, counted) if prepared else [],
        finished=progress.is_finished,
        extended=False,
        within_potential=True if test.judges_pad else None,
        trials=Trials(0, 0, 0),
        pending=0,
        topped_up=0,
        attempts=0,
        void=0,
        withdrawn=0,
        conclusive=counted.subjects if counted else 0,
        required=test.min_subjects,
        successes=_successes(counted, at_worst and bool(prepared and prepared.source == "vendor")),
        false_matches=0,
        failed_controls=0,
        subjects=counted.subjects if counted else 0,
        people=counted.people if counted else 0,
        limits=[],
        rates=measured,
        settings=[],
        technology=details,
        extracting=None if progress.skipped else progress.extracting,
    )


def _successes(counted: Counted | None, with_gaps: bool) -> int | None:
    """Returns how many attacks were accepted. `with_gaps` adds those that have no score."""
    if not (counted and counted.detected):
        return None
    attacks = counted.detected.attacks
    return attacks.errors + attacks.non_responses * with_gaps


def _cautions(test: TechnologyTest, prepared: Prepared, counted: Counted | None) -> list[str]:
    own = [SOURCE_CAUTIONS.get(prepared.source)]
    if counted and counted.reads_names:
        own.append(technology_pad.READS_NAMES if test.judges_pad else _READS_NAMES)
    if counted and counted.detected:
        own += technology_pad.cautions(test, counted.detected)
    return [*filter(None, own), *oddities.cautions(prepared.oddities)]


def _details(
    progress: TechnologyProgress, prepared: Prepared, counted: Counted | None
) -> TechnologyStatus:
    band = progress.test.synthetic
    return TechnologyStatus(
        source=prepared.source,
        matcher=prepared.facts,
        threshold=prepared.threshold,
        distance=prepared.distance,
        samples=prepared.samples,
        blocks_done=prepared.blocks if counted else len(progress.scored),
        blocks=prepared.blocks,
        mated=counted.mated if counted else 0,
        non_mated=counted.non_mated if counted else 0,
        failures=counted.failures if counted else 0,
        make_up=[GroupShare(*group) for group in prepared.make_up],
        agreeing={a.name: bool(band and agrees(a, band)) for a in prepared.algorithms}
        if prepared.synthetic
        else None,
        floor=prepared.floor,
        reads_names=bool(counted and counted.reads_names),
        groups=[rate_of(f) for split in counted.splits for f in split.figures] if counted else [],
        fusion=_fusion(progress.test, prepared, counted) if prepared.fusion and counted else None,
        judges_pad=progress.test.judges_pad,
        detection=_detection(counted.detected) if counted and counted.detected else None,
    )


def _detection(found: Detected) -> DetectionStatus:
    points = [rate_of(figure) for figure in found.operating_points]
    return DetectionStatus(found.bona_fide, found.attacks, list(found.species), points)


def _fusion(test: TechnologyTest, prepared: Prepared, counted: Counted) -> FusionStatus:
    setup = setup_of(test, prepared)
    return FusionStatus(
        setup.level,
        setup.function["enrolment"],
        setup.digest(),
        {policy: _rate(test, figure) for policy, figure in counted.mfte.items()},
        {name: [_rate(test, each) for each in own] for name, own in counted.subsystems.items()},
    )


def _judged(figure: Figure) -> tuple[int | None, str | None, str | None]:
    return figure.criterion, figure.group, figure.species


def _rates(test: TechnologyTest, recorded: Sequence[Figure], taken: Sequence[Figure]) -> list[Rate]:
    """Returns the rate of each figure as it is `taken`, which may be at worst.

    A group is held to the others as recorded, since more errors of theirs would only help it.
    """
    measured = [_rate(test, figure) for figure in taken]
    for number, criterion in enumerate(test.criteria):
        if criterion.times_overall:
            at_best = {
                at: replace(measured[at], count=figure.count)
                for at, figure in enumerate(recorded)
                if figure.criterion == number
            }
            for at in at_best:
                others = (rate for place, rate in at_best.items() if place != at)
                measured[at] = rates.with_overall([measured[at], *others], criterion)[0]
    return measured


def rate_of(figure: Figure) -> Rate:
    """Returns a figure as it is shown, without any criterion."""
    return Rate(
        figure.metric,
        figure.count,
        figure.total,
        figure.value,
        figure.species,
        interval=figure.interval,
        interval_basis=_basis(figure),
        at_fmr=figure.at_fmr,
        rank=figure.rank,
        threshold=figure.threshold,
        column=figure.column,
        group=figure.group,
        at_apcer=figure.at_apcer,
    )


def _rate(test: TechnologyTest, figure: Figure) -> Rate:
    rate = rate_of(figure)
    if figure.criterion is None:
        return rate
    criterion = test.criteria[figure.criterion]
    rate = replace(
        rates.with_criterion(rate, criterion),
        bound=figure.bound,
        flawless_bound=figure.flawless_bound,
        people_needed=figure.people_needed,
    )
    if figure.value is None or (criterion.confidence and figure.bound is None):
        return replace(rate, value=None)
    return replace(rate, broken=criterion.is_broken_by(_share(rate), figure.bound))


def _basis(figure: Figure) -> Basis | None:
    """Returns how a figure's interval was found. 0.1.0 had one way, and did not record it."""
    if not figure.interval:
        return None
    metric = figure.metric
    is_resampled = metric is Metric.EER or (metric is Metric.FNMR and figure.at_fmr is not None)
    return figure.interval_basis or Basis(
        "threshold" if is_resampled else "cautious",
        CONFIDENCE,
        "pair" if metric in OF_PAIRS else "person",
        None,
    )


def _share(rate: Rate, more_tries: int = 0) -> Fraction:
    """Returns a measured rate exactly, after some more tries without an error."""
    tries = rate.total + more_tries
    return Fraction(rate.count, tries) if rate.total else Fraction(str(rate.value))


def _findings(
    test: TechnologyTest, counted: Counted, details: TechnologyStatus, measured: list[Rate]
) -> Iterator[rates.Finding]:
    """Yields what keeps a TEST from a PASS, the gravest first."""
    pairs = zip(measured, counted.figures, strict=True)
    ranked = sorted(pairs, key=lambda each: rates.worst_first(each[0]))
    measured = [rate for rate, _ in ranked]
    for rate, figure in ranked:
        if not rate.broken:
            continue
        ceiling, have = Fraction(str(rate.at_most)), counted.subjects
        lacking = test.min_subjects - have
        if figure.group:  # whoever is missing could be of this group
            have, lacking = figure.people, max(lacking, figure.least_people - figure.people)
        attacks = technology_pad.lacking_attacks(test, counted.detected, figure.species)
        if lacking <= 0 and attacks <= 0:
            if _share(rate) > ceiling:
                yield rates.above_ceiling(rate)
        # More SUBJECTs could move any threshold but the TOE's own.
        elif rate.total and rate.at_fmr is None:
            missing = max(_missing_tries(test, have, have + lacking, rate), attacks)
            if _share(rate, missing) > ceiling:
                reason = (
                    f"{rates.above_ceiling(rate).rule.reason}, and would be even if the "
                    f"{missing:,} tries of the missing {'attacks' if lacking <= 0 else 'SUBJECTs'} "
                    "had no error"
                )
                yield rates.Finding(Rule("criterion", reason), True)
    yield from (rates.Finding(rule, False) for rule in _shortfalls(test, counted, details))
    # A species that got no response has no APCER, and a point stands in for that.
    for finding in rates.not_measured([each for each in measured if not each.setting]):
        hint = "" if details.floor is None else _THINNED
        yield rates.Finding(replace(finding.rule, reason=finding.rule.reason + hint), False)
    yield from rates.above_overall(measured)
    yield from rates.bounds_broken(measured)


def _missing_tries(test: TechnologyTest, have: int, want: int, rate: Rate) -> int:
    """Returns the tries of the missing SUBJECTs: as many each as the others have, or MIN_TRIALS."""
    least = (want - have) * test.min_trials
    most = math.inf
    if rate.metric in OF_PAIRS:  # the SUBJECTs who are short may have all their pairs already
        have, want, most = pairs_of(have), pairs_of(want), 2 * test.min_trials
    return max(least, (want - have) * math.ceil(min(rate.total / max(have, 1), most)))


def _shortfalls(
    test: TechnologyTest, counted: Counted, details: TechnologyStatus
) -> Iterator[Rule]:
    if found := counted.detected:
        attacks = {each.species or "": each.files - each.copies for each in found.species}
        yield from technology_pad.shortfalls(test, found.bona_fide.files, attacks, counted.subjects)
    elif counted.subjects < test.min_subjects:
        reason = (
            f"{counted.subjects} SUBJECTs have {test.min_trials} or more scores "
            f"of each kind that is judged, and MIN_SUBJECTS is {test.min_subjects}"
        )
        yield Rule("formula_1", reason, "5.5")
    if counted.people < test.min_people:
        reason = (
            f"the scores are of {counted.people} people, and the profile asks for {test.min_people}"
        )
        yield Rule("min_people", reason)
    for share in (share for share in details.make_up if not share.is_met):
        yield Rule("not_representative", f"the corpus has {share.in_words}", "6.2")
    for figure in (each for each in counted.figures if each.total):
        if figure.people < figure.least_people:
            reason = (
                f"a group needs {figure.least_people} people with enough tries, and "
                f"{rate_of(figure).name} has {figure.people}"
            )
            yield Rule("min_group", reason)
    if details.agreeing is not None and (agreeing := sum(details.agreeing.values())) < MUST_AGREE:
        reason = (
            f"the synthetic corpus behaves like the real one for {agreeing} of {ALGORITHMS} "
            f"algorithms, and {MUST_AGREE} must"
        )
        yield Rule("not_realistic", reason, "6.2.2")
    if set(range(len(test.criteria))) - {figure.criterion for figure in counted.figures}:
        yield Rule("not_measured", "the rate of a criterion was not measured")


def doubtful_scores(progress: TechnologyProgress) -> list[Doubt]:
    """Returns what `judge_technology` counts against the TOE at worst."""
    test = progress.test.id
    doubts = [Doubt(Doubted.RECOUNTED, each.seq, test) for each in doubtful_results(progress)]
    if progress.counted:
        seq, prepared, counted = progress.results[-1]
        counts, found = {}, counted.detected
        if prepared.source == "vendor":
            absent = found.absent if found else 0  # which are among the failures
            counts[Doubted.EMPTY_SCORE] = counted.failures - absent
            counts[Doubted.NO_SCORE] = counted.absent_pairs + absent
        if found:
            counts[Doubted.COPIED] = found.bona_fide.copies + found.attacks.copies
        doubts += [Doubt(kind, seq, test, count=n) for kind, n in counts.items() if n]
    return doubts


def threshold_question(
    profile: Profile, status: TestStatus, first: Profile | None = None
) -> str | None:
    """Returns what to ask where the threshold rejects so much that the FAR or APCER says nothing.

    `first` is the profile before any revision: an added TEST's ceiling must not loosen the limit.
    """
    test = next((each for each in profile.technology_test if each.id == status.id), None)
    if test and test.judges_pad:
        return _pad_threshold_question(test, status, profile, first or profile)
    if not (test and status.technology and Risk.FALSE_ACCEPTS in test.covers):
        return None
    # A vendor could blank the scores that the threshold rejects.
    metric = Metric.FRR if status.technology.source == "vendor" else Metric.FNMR
    rate = next((r for r in status.rates if r.metric is metric and r.at_fmr is None), None)
    most = min(_most_rejected(each, Metric.FRR) for each in (profile, first or profile))
    if not rate or rate.count <= most * rate.total or status.verdict is Verdict.FAIL:
        return None
    done = status.technology
    at = "the subsystems' thresholds" if done.is_by_vote else f"the threshold of {done.threshold:g}"
    return (
        f"At {at}, {rate.count:,} of {rate.total:,} "
        f"mated comparisons do not match. That is over {float(100 * most):g}%, so the rate of "
        "false accepts says little. Is that the threshold at which the TOE is used?"
    )


def _pad_threshold_question(
    test: TechnologyTest, status: TestStatus, *profiles: Profile
) -> str | None:
    done, is_unjudged = status.technology, test.covers == {Risk.ATTACKS}
    if not (done and done.detection and is_unjudged) or status.verdict is Verdict.FAIL:
        return None
    found = done.detection.bona_fide
    # A vendor could blank the scores that the threshold rejects.
    blank = found.non_responses if done.source == "vendor" else 0
    rejected, total = found.errors + blank, found.files - found.non_responses + blank
    most = min(_most_rejected(each, Metric.BPCER) for each in profiles)
    if rejected <= most * total:
        return None
    return (
        f"At the threshold of {done.threshold:g}, {rejected:,} of {total:,} bona fide "
        f"presentations are not accepted. That is over {float(100 * most):g}%, so the APCER says "
        "little. Is that the threshold at which the TOE is used?"
    )


def _most_rejected(profile: Profile, metric: Metric) -> Fraction:
    criteria = [
        *(each for test in profile.test if not test.extended for each in test.criteria),
        *(each for test in profile.technology_test for each in test.criteria),
    ]
    ceilings = (Fraction(str(each.at_most)) for each in criteria if each.metric is metric)
    return min((2 * ceiling for ceiling in ceilings), default=MOST_REJECTED)
