"""A block and a panel whose order a table sets, and not the plan."""

from collections.abc import Sequence

from biorig.method.events import Attempt, Member
from biorig.method.profile.scenario_test import Test
from biorig.method.state.block import Block, ControlFrame, Controls, Due
from biorig.method.state.crew import Panel
from biorig.method.state.trial import Trial, TrialRules, confirming
from biorig.method.vocabulary import Role


class _Frame(ControlFrame):
    """Controls that the table lacks are given the benefit of the doubt, and raise a point."""

    has_attacks = False  # withdrawn ones too

    @property
    def holds(self) -> bool:
        return all(side.matched or not side.numbers for side in (self.opening, self.closing))

    @property
    def lacks_controls(self) -> bool:
        return bool(self.attacks) and self.holds and not super().holds


def is_prospect(rules: TrialRules, trial: Trial) -> bool:
    """Whether a TRIAL is conclusive or may become so, should the table have no more of it."""
    reading = rules.read(trial if rules.read(trial).ended else trial._replace(cut_short=True))
    return reading.conclusive or reading.pending


class ImportedBlock(Block):
    """A block that takes its ATTEMPTs as they come. No control is ever due in it.

    A control opens the attacks that follow it, and closes those before it.
    """

    _frames: tuple[_Frame, ...] = ()
    _early = 0  # the sides on which a control came before an interleaved TRIAL

    @property
    def frames(self) -> int:
        """How many times its attacks were opened anew, or a control came out of turn."""
        return len(self._frames) + self._early

    @property
    def lacks_controls(self) -> bool:
        return any(frame.lacks_controls for frame in self._frames)

    def pad(self, number: int, claim: str | None) -> None:
        """Begins the TRIALs before that one of which the table has only VOIDs."""
        while (last := len(self.trials)) < number - 1:
            self.suppose(last + 1, self.trial(last + 1), claim)

    def vouch(self, seq: int) -> None:
        side = self._last_side()
        if not side or side.failed:
            side = self._new_frame(None).opening
        self._early += bool(side.numbers and not side.interleaved)
        side.interleaved.add(seq)
        self._confirm()
        self._plan()

    def unvouch(self, seq: int) -> None:
        """Takes back a row that is withdrawn, as it is straight after it was placed."""
        if side := self._last_side():
            side.interleaved.discard(seq)
        self._confirm()
        self._plan()

    def _place(self, attempt: Attempt) -> None:
        assert attempt.row
        number = attempt.place.trial
        if attempt.place.role is Role.CONTROL:
            while len(self._controls) < number:
                self._side_of_next_control().numbers.append(len(self._controls) + 1)
                self._controls.append(self.trial(len(self._controls) + 1, is_control=True))
                self._count(self._controls[-1], 1)
            return
        frame = self._frames[-1] if self._frames else self._new_frame(None)
        if frame.closing.has_begun:
            frame = self._new_frame(frame.closing)
        frame.has_attacks = True
        if not attempt.row.inconclusive:
            frame.attacks.add(number)
            self.put(number, confirming(self.trial(number), frame.holds))

    def _last_side(self) -> Controls | None:
        if not self._frames:
            return None
        frame = self._frames[-1]
        return frame.closing if frame.has_attacks else frame.opening

    def _side_of_next_control(self) -> Controls:
        side = self._last_side()
        return side if side and side.due() else self._new_frame(None).opening

    def _new_frame(self, opening: Controls | None) -> _Frame:
        self._failed_before = self.failed_control
        self._frame = frame = _Frame(self._rules, self._controls)
        frame.opening = opening or frame.opening
        frame.first = 1  # a row is withdrawn as it is placed, whichever frame it is of
        self._frames += (frame,)
        return frame

    def _next_unended(self) -> int:
        """Any will do, since none is ever asked for, and a table may have very many."""
        return next(iter(self._unended))

    def _framed(self, attack: Due | None) -> Due | None:
        return None if self._frame and self._frame.opening.failed else attack


class ImportedPanel(Panel):
    """Seats that are taken by whoever the table names, and by no reserve."""

    def __init__(self, test: Test, crew: Sequence[Member]) -> None:
        super().__init__(test, crew)
        self.had_reserves = False

    @property
    def has_room(self) -> bool:
        """Whether one of the first MIN_SUBJECTS seats is free."""
        return bool(self._vacant)

    def take_seat(self, subject: str) -> None:
        if self._vacant:
            self._seat(self.eligible[subject], self._vacant.pop())
        else:
            self.seat_for_top_up(subject)
        self.newly_seated.clear()

    def _fill(self) -> None:
        self._vacant.sort(reverse=True)
