"""What an evaluation still needs: where work is due, and which TESTs must be topped up."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from biorig.errors import NotAllowed
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.plan.top_up import lacks, propose
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import TestProgress
from biorig.method.verdict.doubts import rulings_on
from biorig.method.vocabulary import State

Places = dict[str, list[str]]  # SETTINGs, by their TEST


@dataclass(frozen=True)
class Shortfall:
    """The TRIALs that a TEST will lack, even if all that is still due goes well."""

    test: str
    trials: dict[str, int]  # by SETTING
    has_reserves: bool  # whether the crew has the people to make them


@dataclass(frozen=True)
class Needs:
    due: Places  # a technology TEST has no SETTINGs
    shortfalls: list[Shortfall]

    @property
    def short(self) -> Places:
        return {each.test: [*each.trials] for each in self.shortfalls}


# Each page asks, and the answer holds until the next event.
_KNOWN: WeakKeyDictionary[EvaluationState, tuple[int, Needs]] = WeakKeyDictionary()


def needs(stored: StoredEvaluation) -> Needs:
    """Returns what can still be skipped, and what can be topped up."""
    with stored.folded() as fold:
        evaluation = fold.evaluation
        if not (known := _KNOWN.get(evaluation)) or known[0] != evaluation.seq:
            known = _KNOWN[evaluation] = evaluation.seq, _needs(evaluation)
        return known[1]


def _needs(evaluation: EvaluationState) -> Needs:
    if evaluation.state is State.ABORTED or evaluation.table:
        return Needs({}, [])
    due = {
        test: settings
        for test, progress in evaluation.tests.items()
        if (settings := [each.setting.id for each in progress.unfinished()])
    }
    due |= {test: [] for test, each in evaluation.technology.items() if not each.is_finished}
    short = (_shortfall(evaluation, progress) for progress in evaluation.tests.values())
    return Needs(due, [each for each in short if each])


def _shortfall(evaluation: EvaluationState, progress: TestProgress) -> Shortfall | None:
    test = progress.test.id
    if any(ruling.upheld for ruling in rulings_on(evaluation, test)):
        return None
    trials = {
        name: lack.trials for name, lack in lacks(evaluation, progress).items() if lack.trials
    }
    if not trials:
        return None
    try:
        propose(evaluation, progress, None, None, None)
    except NotAllowed:
        return Shortfall(test, trials, has_reserves=False)
    return Shortfall(test, trials, has_reserves=True)
