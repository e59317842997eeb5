"""What a ruling on a point would lead to. It is made on a copy, by the rules that would make it."""

from copy import copy

from biorig.method.authority import admit
from biorig.method.events import Actor, Reason, Ruled
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.review_samples import ReviewSamples
from biorig.method.status import OpenPoint, Status
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import Cause


def foresee(
    evaluation: EvaluationState, id_: str, upheld: bool, by: Actor
) -> tuple[Status, Status]:
    """Returns the status before a ruling on that point and after it. Raises NotAllowed."""
    point = (before := judge(evaluation)).point(id_)
    covers = tuple(point.doubts) if point else ()
    ruling = Ruled(evaluation.updated_at, by, Reason(Cause.OTHER), id_, upheld, covers)
    admit(supposed := _copy(evaluation, point), ruling)
    return before, judge(supposed)


def _copy(evaluation: EvaluationState, point: OpenPoint | None) -> EvaluationState:
    """Copies what a ruling can change, and shares the rest, so that a long journal costs little."""
    other = copy(evaluation)
    other.rulings, other.acts = evaluation.rulings.copy(), evaluation.acts.copy()
    other.doubts = copy(evaluation.doubts)
    other.doubts.worked_since = evaluation.doubts.worked_since.copy()
    other.reviews = copy(evaluation.reviews)
    other.reviews.samples = ReviewSamples()  # a ruling releases some; no verdict rests on them
    if point and point.test and point.setting:
        progress = evaluation.tests[point.test].fork(point.setting, point.subject)
        other.tests = evaluation.tests | {point.test: progress}
    return other
