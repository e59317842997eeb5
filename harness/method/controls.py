"""The bona fide controls around a run of attacks. A dead sensor would resist every attack."""

from harness.method.trial import NEW_CONTROL, Rules, Trial
from harness.method.words import Outcome


class Controls:
    """The control TRIALs on one side of the attacks. They end at the first MATCH."""

    def __init__(self, rules: Rules, trials: list[Trial]) -> None:
        self.numbers: list[int] = []
        self._rules = rules
        self._trials = trials  # all of the block's controls

    @property
    def matched(self) -> bool:
        read, trials = self._rules.read, self._trials
        return any(read(trials[number - 1]).result is Outcome.MATCH for number in self.numbers)

    @property
    def failed(self) -> bool:
        return not self.matched and self.due() is None

    def due(self) -> tuple[int, Trial] | None:
        if self.matched:
            return None
        for number in self.numbers:
            if not self._rules.read(trial := self._trials[number - 1]).ended:
                return number, trial
        if len(self.numbers) < self._rules.test.controls:
            return len(self._trials) + 1, NEW_CONTROL
        return None


class Frame:
    """A block has one, and another each time that TRIALs are added or made again after it."""

    def __init__(self, rules: Rules, controls: list[Trial]) -> None:
        self.opening = Controls(rules, controls)
        self.closing = Controls(rules, controls)
        self.attacks: set[int] = set()  # the TRIALs that it vouches for
        self.first = len(controls) + 1

    @property
    def holds(self) -> bool:
        return self.opening.matched and self.closing.matched

    @property
    def failed(self) -> bool:
        return self.opening.failed or self.closing.failed
