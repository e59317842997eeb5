"""The attacks that were tried outside the plan, in one SETTING. Only their successes count."""

from collections import Counter
from collections.abc import Iterable
from copy import copy

from biorig.method.events import Attempt
from biorig.method.state.trial import NEW_TRIAL, Trial, TrialRules, counting

_LOGGED_SUCCESS = Trial(upheld=True)  # no ATTEMPT shows it


def is_in_rates(rules: TrialRules, trial: Trial) -> bool:
    """Whether it is a success, or only an OPERATOR stopped it: APCER is the TOE's own."""
    reading = rules.read(trial)
    return reading.adverse or (not reading.pending and rules.is_against_toe(trial, by_itself=True))


def as_counted(trial: Trial) -> Trial:
    """Returns one as rates count it: only against the TOE, and in the place of no TRIAL."""
    return trial._replace(surplus=True)


class ExploredBlock:
    """One SUBJECT's exploration. Each presentation is a TRIAL of one ATTEMPT, even if VOID."""

    def __init__(self, rules: TrialRules) -> None:
        self.trials: list[Trial] = []
        self.seqs: dict[int, int] = {}  # of each TRIAL's ATTEMPT, by its number
        self.since = 0  # the seq of its first event
        self.made = 0  # presentations, without the VOIDs
        self.pending = 0
        self.logged_successes = 0
        self._successes = 0  # at the bench
        self._in_rates: dict[int, Trial] = {}  # by number
        self._rules = rules

    @property
    def adverse(self) -> int:
        return self._successes + self.logged_successes

    @property
    def in_rates(self) -> list[Trial]:
        """What rates count of it, at the bench and away from it."""
        logged = [_LOGGED_SUCCESS] * self.logged_successes
        return [as_counted(each) for each in (*self._in_rates.values(), *logged)]

    def trial(self, number: int) -> Trial:
        return self.trials[number - 1] if number <= len(self.trials) else NEW_TRIAL

    def put(self, number: int, trial: Trial) -> None:
        """Replaces or adds a TRIAL, and updates the counts."""
        self.trials += [NEW_TRIAL] * (number - len(self.trials))
        was, self.trials[number - 1] = self.trials[number - 1], trial
        reading, before = self._rules.read(trial), self._rules.read(was)
        self.made += trial.made - was.made
        self.pending += reading.pending - before.pending
        self._successes += reading.adverse - before.adverse
        if is_in_rates(self._rules, trial):
            self._in_rates[number] = trial
        else:
            self._in_rates.pop(number, None)

    def record(self, seq: int, attempt: Attempt) -> None:
        """Counts an ATTEMPT. A VOID one only takes up its number."""
        number = attempt.place.trial
        facts = attempt.outcome, attempt.attack_detected, attempt.false_match
        self.seqs[number], self.since = seq, self.since or seq
        self.put(number, counting(self.trial(number), *facts, 1))

    def log(self, seq: int, successes: int) -> None:
        """Counts successes away from the bench, or takes them back if they are below 0."""
        self.logged_successes += successes
        self.since = self.since or seq

    def why_not_withdraw(self, seq: int, attempt: Attempt) -> str | None:
        number = attempt.place.trial
        is_counted = self.seqs.get(number) == seq and self.trial(number).made
        return None if is_counted else "it is no ATTEMPT that still counts"

    def withdraw(self, number: int) -> None:
        self.put(number, Trial(upheld=self.trial(number).upheld))

    def uphold(self, number: int, unanswered: bool = False) -> None:
        """Holds a presentation to have been a success. Its lack of a response counts nowhere."""
        self.put(number, self.trial(number)._replace(upheld=True))

    def copy(self) -> "ExploredBlock":
        other = copy(self)
        other.trials, other._in_rates = self.trials.copy(), self._in_rates.copy()
        return other


class Exploration:
    """One SETTING's exploration, by SUBJECT. Its `rules` end each TRIAL at its first ATTEMPT."""

    def __init__(self, rules: TrialRules) -> None:
        self.rules = rules
        self.blocks: dict[str, ExploredBlock] = {}
        self._untouched = ExploredBlock(rules)

    @property
    def adverse(self) -> int:
        return sum(block.adverse for block in self.blocks.values())

    @property
    def pending(self) -> int:
        return sum(block.pending for block in self.blocks.values())

    @property
    def trial_counts(self) -> Counter[Trial]:
        """How many there are of each TRIAL that rates count."""
        return Counter(each for block in self.blocks.values() for each in block.in_rates)

    def block(self, subject: str) -> ExploredBlock:
        """Returns a SUBJECT's block, to read."""
        return self.blocks.get(subject, self._untouched)

    def own(self, subject: str) -> ExploredBlock:
        """Returns a SUBJECT's block, to change."""
        return self.blocks.setdefault(subject, ExploredBlock(self.rules))

    def copy(self, subjects: Iterable[str]) -> "Exploration":
        """Returns a copy in which these SUBJECTs' blocks can be changed."""
        other = copy(self)
        copies = {each: self.blocks[each].copy() for each in subjects if each in self.blocks}
        other.blocks = self.blocks | copies
        return other
