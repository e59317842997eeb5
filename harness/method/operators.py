"""How each OPERATOR ruled, and what still waits for one."""

from collections import Counter, defaultdict

from harness.method.evaluation import Evaluation
from harness.method.reviews import Case, ticket
from harness.method.status import OperatorStatus
from harness.method.words import Outcome, Presentation, Ruling


def queue(evaluation: Evaluation) -> dict[str, Case]:
    """By ticket, and in the tickets' order, which shuffles it."""
    waiting = {}
    for case in evaluation.reviews.cases():
        place = case.attempt.place
        trial = evaluation.block(place).trial(place.trial)
        if evaluation.tests[place.test].rules.read(trial).pending:
            waiting[ticket(evaluation.created, case.seq)] = case
    return dict(sorted(waiting.items()))


def operators(evaluation: Evaluation) -> list[OperatorStatus]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    reviews = evaluation.reviews
    for seq, (name, ruling) in reviews.rulings.items():
        attempt = reviews.decisions[seq]
        kind, accepted = evaluation.tests[attempt.place.test].test.kind, ruling is Ruling.ACCEPT
        group, is_wrong = {
            Presentation.MATED: ("mated", not accepted),
            Presentation.NON_MATED: ("non_mated", accepted),
            Presentation.IMPOSTOR: ("attacks", accepted),
            Presentation.CONCEALER: ("attacks", ruling is Ruling.REJECT),
        }[kind]
        counts[name][group] += 1
        counts[name][f"{group}_wrong"] += is_wrong
        counts[name]["overruled"] += accepted != (attempt.outcome is Outcome.MATCH)
    return [OperatorStatus(name, **counts[name]) for name in sorted(counts)]
