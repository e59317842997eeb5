"""What a simulated crew does in place of the lab's staff, so that a simulated run needs nobody."""

from collections.abc import Iterator

from biorig.method.events import Actor, Reason, Reviewed
from biorig.method.state.evaluation import EvaluationState
from biorig.method.vocabulary import Cause, Outcome, Ruling, Staff
from biorig.runner.recorder import now

OPERATOR = Actor("simulated OPERATOR", Staff.OPERATOR)


def rulings(evaluation: EvaluationState) -> Iterator[Reviewed]:
    """Yields a ruling that goes along with the TOE, for each case that waits."""
    for seq, attempt in evaluation.reviews.decisions.items():
        if evaluation.is_waiting(seq):
            ruling = Ruling.ACCEPT if attempt.outcome is Outcome.MATCH else Ruling.REJECT
            yield Reviewed(now(), OPERATOR, Reason(Cause.ASSESSMENT), seq, OPERATOR.name, ruling)
