"""A block whose attacks come in short runs, with a bona fide presentation between each two."""

from collections import Counter
from itertools import pairwise

from biorig.method.events import Attempt
from biorig.method.state.block import Block, ControlFrame, Controls
from biorig.method.state.trial import Trial, TrialRules
from biorig.method.vocabulary import Role


class _Run(ControlFrame):
    """A frame that has room for so many attacks."""

    def __init__(self, rules: TrialRules, controls: list[Trial]) -> None:
        super().__init__(rules, controls)
        assert rules.test.interleave
        self._length = rules.test.interleave.attacks

    def takes(self, attack: int) -> bool:
        has_room = attack in self.attacks or len(self.attacks) < self._length
        return has_room and super().takes(attack)


class InterleavedBlock(Block):
    """The accept that closes one run of attacks also opens the next, if that is due by then."""

    def __init__(self, rules: TrialRules, trial_counts: Counter[Trial], planned: int) -> None:
        self._runs: list[_Run] = []
        super().__init__(rules, trial_counts, planned)

    @property
    def is_between_runs(self) -> bool:
        """Whether a bona fide presentation would now interrupt no run."""
        is_control = self.due is not None and self.due.role is Role.CONTROL
        return is_control or not (self._frame and self._frame.attacks)

    @property
    def is_in_a_run(self) -> bool:
        """Whether it has attacks that no control has followed yet."""
        return bool(self._frame and self._frame.attacks and not self._frame.closing.has_begun)

    def record(self, seq: int, attempt: Attempt) -> None:
        side = self._side
        super().record(seq, attempt)
        self._go_on_from(side)

    def vouch(self, seq: int) -> None:
        side = self._side
        super().vouch(seq)
        self._go_on_from(side)

    def unvouch(self, seq: int) -> None:
        """Takes back what `vouch` was given, since that ATTEMPT was withdrawn."""
        for run in self._runs:
            run.opening.interleaved.discard(seq)
            run.closing.interleaved.discard(seq)
            self._confirm_in(run)
        self._plan()

    def withdraw(self, seq: int, attempt: Attempt) -> None:
        super().withdraw(seq, attempt)
        number = attempt.place.trial
        is_attack = attempt.place.role is Role.TRIAL
        for run in self._runs:
            if is_attack and not self._rules.read(self.trial(number)).ended:
                run.attacks.discard(number)
            self._confirm_in(run)

    def _go_on_from(self, side: Controls | None) -> None:
        """Opens the next run by these controls, if they have just closed one."""
        if side and self._frame and side is self._frame.closing and side.matched and self.to_come:
            self._open_frame().opening = side
            self._plan()

    def _may_be_vouched_for(self) -> set[int]:
        attacks = super()._may_be_vouched_for()
        for before, last in pairwise(self._runs[-2:] if self._frame else ()):
            if before.closing is last.opening and before.opening.matched and not before.failed:
                return attacks | before.attacks
        return attacks

    def _make_frame(self) -> ControlFrame:
        self._runs.append(run := _Run(self._rules, self._controls))
        run.first = 1  # an earlier run's control can be withdrawn, as it is not made again
        return run

    def _confirm(self) -> None:
        for run in self._runs[-2:]:  # which may share their controls
            self._confirm_in(run)
