"""A TEST's rates, and whether they break its criteria."""

from fractions import Fraction

from harness.method.evaluation import Evaluation
from harness.method.progress import TestProgress
from harness.method.status import Rate
from harness.method.tally import Tally
from harness.method.words import MEASURABLE, NEEDS_PAD_RESULT, Metric


def rates(evaluation: Evaluation, progress: TestProgress) -> list[Rate]:
    test, panel = progress.test, progress.panel
    metrics = [
        metric
        for metric in MEASURABLE[test.kind]
        if evaluation.created.traits.flags_attacks or metric not in NEEDS_PAD_RESULT
    ]
    failed = len(panel.failed_to_enrol)
    fte = failed, failed + len(panel.seat_of.keys() & evaluation.enrolments.rank.keys())
    groups: dict[str | None, Tally] = {None: progress.tally}
    if test.phase == 3:  # weak species must not dilute a strong one
        groups = {name: setting.tally for name, setting in progress.settings.items()}

    found = []
    for metric in metrics:
        at_most = min((c.at_most for c in test.criteria if c.metric is metric), default=None)
        for setting, tally in groups.items():
            count, total = fte if metric is Metric.FTE else _counts(metric, tally)
            if not total:
                found.append(Rate(metric, count, total, None, setting, at_most))
                continue
            value = _with_enrolment(metric, Fraction(count, total), fte)
            # Exact, and on the decimal as it was written: 7 of 100 is not above 0.07.
            broken = at_most is not None and value > Fraction(str(at_most))
            found.append(Rate(metric, count, total, float(value), setting, at_most, broken))
    return found


def _counts(metric: Metric, tally: Tally) -> tuple[int, int]:
    decided = tally.accepted + tally.rejected
    match metric:
        case Metric.FRR | Metric.GFRR:
            return tally.non_match + tally.error, tally.trials
        case Metric.FAR | Metric.GFAR | Metric.IAPAR:
            return tally.match, tally.conclusive
        case Metric.FNMR:
            return tally.rejected, decided
        case Metric.FMR:
            return tally.accepted, decided
        case Metric.BPCER:
            return tally.flagged, decided
        case Metric.APCER:
            return decided - tally.flagged, decided
        case _:  # FTA, BPNRR and APNRR
            return tally.undecided, decided + tally.undecided


def _with_enrolment(metric: Metric, rate: Fraction, fte: tuple[int, int]) -> Fraction:
    """The generalised rates take in those who could not enrol."""
    if metric is Metric.GFRR:
        return Fraction(*fte) + (1 - Fraction(*fte)) * rate
    if metric is Metric.GFAR:
        return (1 - Fraction(*fte)) * rate
    return rate
