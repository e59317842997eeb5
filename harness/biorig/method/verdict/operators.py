"""How each OPERATOR ruled, and what still waits for one."""

from collections import Counter, defaultdict

from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.reviews import Case, ticket
from biorig.method.status import OperatorStatus
from biorig.method.vocabulary import Outcome, Risk, Ruling

_GROUPS = {Risk.FALSE_REJECTS: "mated", Risk.FALSE_ACCEPTS: "non_mated", Risk.ATTACKS: "attacks"}


def queue(evaluation: EvaluationState) -> dict[str, Case]:
    """Returns the cases that wait, by ticket. The tickets' order shuffles them."""
    waiting = {}
    for case in evaluation.reviews.cases(ruled=False):
        place = case.attempt.place
        trial = evaluation.block(place).trial(place.trial)
        if evaluation.tests[place.test].rules.read(trial).pending:
            waiting[ticket(evaluation.created, case.seq)] = case
    return dict(sorted(waiting.items()))


def operators(evaluation: EvaluationState) -> list[OperatorStatus]:
    """Returns how often each OPERATOR ruled, and how often wrongly."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for (name, ruling, test, outcome), times in (+evaluation.reviews.counts).items():
        kind, accepted = evaluation.tests[test].test.kind, ruling is Ruling.ACCEPT
        result, group = Outcome.MATCH if accepted else Outcome.NON_MATCH, _GROUPS[kind.covers]
        is_wrong = kind.is_wrong(result, flagged=ruling is Ruling.ATTACK)
        counts[name][group] += times
        counts[name][f"{group}_wrong"] += times * is_wrong
        counts[name]["overruled"] += times * (result is not outcome)
    return [OperatorStatus(name, **counts[name]) for name in sorted(counts)]
