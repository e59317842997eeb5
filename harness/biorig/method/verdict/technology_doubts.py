"""What a technology TEST's counts may hide."""

from fractions import Fraction

from biorig.method.profile.profile import Profile
from biorig.method.state.technology_progress import TechnologyProgress
from biorig.method.status import Doubt, TestStatus
from biorig.method.verdict.technology_test import doubtful_results
from biorig.method.vocabulary import Doubted, Metric, Risk, Verdict

MOST_REJECTED = Fraction(1, 5)  # where the profile has no ceiling on the FRR


def doubtful_scores(progress: TechnologyProgress) -> list[Doubt]:
    """Returns what `judge_technology` counts against the TOE at worst."""
    test = progress.test.id
    doubts = [Doubt(Doubted.RECOUNTED, each.seq, test) for each in doubtful_results(progress)]
    if progress.counted and progress.results[-1].prepared.source == "vendor":
        seq, _, counted = progress.results[-1]
        counts = {Doubted.EMPTY_SCORE: counted.failures, Doubted.NO_SCORE: counted.absent_pairs}
        doubts += [Doubt(kind, seq, test, count=n) for kind, n in counts.items() if n]
    return doubts


def threshold_question(
    profile: Profile, status: TestStatus, first: Profile | None = None
) -> str | None:
    """Returns what to ask where the threshold rejects so much that the FAR says nothing.

    `first` is the profile before any revision: an added TEST's ceiling must not loosen the limit.
    """
    test = next((each for each in profile.technology_test if each.id == status.id), None)
    if not (test and status.technology and Risk.FALSE_ACCEPTS in test.covers):
        return None
    # A vendor could blank the scores that the threshold rejects.
    metric = Metric.FRR if status.technology.source == "vendor" else Metric.FNMR
    rate = next((r for r in status.rates if r.metric is metric and r.at_fmr is None), None)
    most = min(_most_rejected(profile), _most_rejected(first or profile))
    if not rate or rate.count <= most * rate.total or status.verdict is Verdict.FAIL:
        return None
    return (
        f"At the threshold of {status.technology.threshold:g}, {rate.count:,} of {rate.total:,} "
        f"mated comparisons do not match. That is over {float(100 * most):g}%, so the rate of "
        "false accepts says little. Is that the threshold at which the TOE is used?"
    )


def _most_rejected(profile: Profile) -> Fraction:
    criteria = [
        *(each for test in profile.test if not test.extended for each in test.criteria),
        *(each for test in profile.technology_test for each in test.criteria),
    ]
    ceilings = (Fraction(str(each.at_most)) for each in criteria if each.metric is Metric.FRR)
    return min((2 * ceiling for ceiling in ceilings), default=MOST_REJECTED)
