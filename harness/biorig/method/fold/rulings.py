"""What a ruling does to the counts: an evaluator's on an open point, an OPERATOR's on a case."""

from biorig.errors import NotAllowed
from biorig.method import events
from biorig.method.fold import doubts
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.trial import ruled
from biorig.method.vocabulary import Outcome


def rule(evaluation: EvaluationState, event: events.Ruled) -> None:
    """Records an evaluator's ruling. Only some points change a count when they are upheld."""
    evaluation.rulings[event.point] = evaluation.seq + 1, event
    evaluation.doubts.last_finding = evaluation.seq + 1
    if not event.upheld:
        return
    for seq, attempt in evaluation.void_attacks.items():
        if event.point == void_attack_id(seq):  # nobody knows how a VOID would have ended
            unanswered = attempt.outcome in (Outcome.VOID, Outcome.ERROR)
            _uphold(evaluation, seq, attempt.place, unanswered)
    for seq, place in evaluation.unasked.places.items():
        if event.point == unasked_accept_id(seq):
            _uphold(evaluation, seq, place, unanswered=False)
    for test, progress in evaluation.tests.items():
        for name, setting in progress.settings.items():
            if event.point == only_errors_id(test, name, len(setting.top_ups)):
                for subject in setting.blocks:
                    with setting.changing(subject) as block:
                        block.discount()


def _uphold(evaluation: EvaluationState, seq: int, place: events.Place, unanswered: bool) -> None:
    with evaluation.tests[place.test].settings[place.setting].changing(place.subject) as block:
        block.uphold(place.trial, unanswered)
    doubts.attack_worked(evaluation, seq, place)


def void_attack_id(seq: int) -> str:
    return f"void_attack:{seq}"


def unasked_accept_id(seq: int) -> str:
    return f"unasked_accept:{seq}"


def only_errors_id(test: str, setting: str, top_ups: int) -> str:
    """Returns that point's id, which changes with each top-up since the question does."""
    return f"only_errors:{test}:{setting}" + (f":{top_ups}" if top_ups else "")


def review(evaluation: EvaluationState, event: events.Reviewed) -> None:
    """Records an OPERATOR's ruling as the result of its TRIAL."""
    reviews = evaluation.reviews
    if not (attempt := reviews.decisions.get(event.seq)):
        raise NotAllowed("that case is not in the queue; its ATTEMPT may have been withdrawn")
    place = attempt.place
    progress = evaluation.tests[place.test]
    setting = progress.settings[place.setting]
    trial = setting.block(place.subject).trial(place.trial)
    is_waiting = progress.rules.read(trial).pending and reviews.is_case(event.seq)
    NotAllowed.unless(is_waiting, "that case is not waiting for a ruling")
    with setting.changing(place.subject) as block:
        block.put(place.trial, trial := ruled(trial, event.ruling))
    evaluation.doubts.last_finding = evaluation.seq + 1
    doubts.reviewed(evaluation, event, place, trial)
    reviews.rule(event.seq, event.operator, event.ruling)
