"""Lists the work outside the plan, at the bench and away from it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from biorig.method.events import Exploring, WorkLogged
from biorig.method.fold.exploration import is_upheld
from biorig.method.state.evaluation import EvaluationState
from biorig.method.vocabulary import hours_in_words


@dataclass(frozen=True)
class Stint:
    """One exploration at the bench, or one piece of work away from it."""

    seq: int  # of the event that began or logged it
    at: datetime
    by: str
    test: str
    setting: str
    species: str
    subject: str | None
    presentations: int  # without the VOIDs
    successes: list[int]  # the event of each
    minutes: float | None = None  # of logged work; the clock has the time at the bench
    taken_back: bool = False  # then its successes are only those that an upheld point restored
    note: str | None = None  # what was tried; the journal does not have it

    @property
    def in_words(self) -> str:
        if self.minutes is None:
            return f"explored at the bench by {self.by}"
        logged = f"{hours_in_words(self.minutes / 60)} away from the bench, logged by {self.by}"
        return logged + ", and taken back" * self.taken_back


def stints(evaluation: EvaluationState) -> list[Stint]:
    """Returns them all, the earliest first. A table's rows belong to none."""
    return sorted([*_at_the_bench(evaluation), *_logged(evaluation)], key=lambda each: each.seq)


def _at_the_bench(evaluation: EvaluationState) -> Iterator[Stint]:
    beginnings = list(evaluation.explorations)
    made = dict.fromkeys(beginnings, 0)
    successes: dict[int, list[int]] = defaultdict(list)
    for progress in evaluation.tests.values() if beginnings else ():
        for block in (b for each in progress.in_order for b in each.explored.blocks.values()):
            for number, seq in block.seqs.items():
                began, trial = beginnings[bisect_right(beginnings, seq) - 1], block.trial(number)
                made[began] += trial.made
                successes[began] += [seq] * progress.rules.once.read(trial).adverse
    for seq, event in evaluation.explorations.items():
        yield Stint(seq, *_whose(evaluation, event), made[seq], successes[seq])


def _logged(evaluation: EvaluationState) -> Iterator[Stint]:
    for seq, work in evaluation.acts.amendments:
        if isinstance(work, WorkLogged):
            is_gone = seq not in evaluation.clocks.of_test[work.test].work
            successes = [seq] * work.successes if not is_gone or is_upheld(evaluation, seq) else []
            figures = work.presentations, successes, work.minutes, is_gone
            yield Stint(seq, *_whose(evaluation, work), *figures)


def _whose(
    evaluation: EvaluationState, event: Exploring | WorkLogged
) -> tuple[datetime, str, str, str, str, str | None]:
    species = evaluation.clocks.of_test[event.test].species[event.setting]
    return event.at, event.by.name, event.test, event.setting, species, event.subject
