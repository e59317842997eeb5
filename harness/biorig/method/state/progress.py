"""How far each TEST and SETTING has come, and what it has counted."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy

from biorig.method.events import Attempt, Member
from biorig.method.profile.scenario_test import Test
from biorig.method.profile.setting import Setting
from biorig.method.state.block import Block
from biorig.method.state.counts import Tally, reached
from biorig.method.state.crew import Pairs, Panel
from biorig.method.state.exploration import Exploration, ExploredBlock
from biorig.method.state.imported_block import ImportedBlock, ImportedPanel
from biorig.method.state.interleaved_block import InterleavedBlock
from biorig.method.state.limits import of_block
from biorig.method.state.trial import Trial, TrialRules


class SettingProgress:
    """One SETTING's blocks, and what they have counted."""

    def __init__(self, rules: TrialRules, setting: Setting, panel: Panel) -> None:
        self.setting = setting
        planned_block = InterleavedBlock if rules.test.interleave else Block
        self._new_block = ImportedBlock if isinstance(panel, ImportedPanel) else planned_block
        self.blocks: dict[str, Block] = {}
        self.trial_counts: Counter[Trial] = Counter()
        self.explored = Exploration(rules.once)
        self.void = 0
        self.last_seq = 0  # of the last ATTEMPT that it counted
        self.top_ups: list[int] = []  # the seq of each, once for each SUBJECT in it
        self.stand_ins: dict[str, int] = {}  # who was topped up to meet Formula (1), and when
        self.added_people: set[str] = set()  # SUBJECTs who were added once that was met
        self.gaps: set[str] = set()  # SUBJECTs of whom TRIALs were left out
        self.skipped = False  # also for whoever is seated later
        self.subjects_at_limit: set[str] = set()  # who failed (4.2.2) or passed (4.2.3) here
        self.test_errors: set[str] = set()  # SUBJECTs with a TEST_ERROR (3.2.14)
        self.failed_controls: set[str] = set()
        self.served: set[str] = set()  # SUBJECTs with a conclusive TRIAL
        self._under_way: set[str] = set()  # SUBJECTs with a block of which more may be due
        self.first_seat = 0  # every seat before this one is done
        self._rules = rules
        self._panel = panel
        test = rules.test
        self._has_controls = bool(test.controls)
        self._untouched = [
            self._new_block(rules, self.trial_counts, planned) for planned in (0, test.min_trials)
        ]
        self._limits = of_block(test)

    @property
    def tally(self) -> Tally:
        return Tally.of(self._rules, self.trial_counts)

    @property
    def adverse(self) -> int:
        """The TRIALs that count towards the limits, with the successes of exploration."""
        return self.tally.adverse + self.explored.adverse

    def adverse_of(self, subject: str) -> int:
        return self.block(subject).adverse + self.explored.block(subject).adverse

    @property
    def is_short(self) -> bool:
        """Whether it lacks its share of Formula (1) (5.5)."""
        return self.tally.conclusive < self._rules.test.share

    @property
    def missing(self) -> int:
        """How many TRIALs have yet to give a conclusive result, of its share and of top-ups."""
        tally, due = self.tally, self.to_come if self.top_ups else 0
        return max(self._rules.test.share - tally.conclusive, due + tally.pending)

    @property
    def to_come(self) -> int:
        """The TRIALs that are still due. Each prompt asks, so it does not go through the seats."""
        panel, blocks = self._panel, self.blocks
        begun = len(blocks) - sum(subject in blocks for subject in panel.irregular)
        untouched = (panel.regulars - begun) * self._untouched[not self.skipped].to_come
        return untouched + sum(blocks[s].to_come for s in self._under_way if s in panel.seat_of)

    @property
    def surplus(self) -> int:
        """By how many conclusive TRIALs it is above its share, without those of added people."""
        added = sum(self.block(subject).conclusive for subject in self.added_people)
        return max(self.tally.conclusive - added - self._rules.test.share, 0)

    def copy(self, subjects: Iterable[str]) -> "SettingProgress":
        """Returns a copy in which these SUBJECTs' TRIALs can be changed."""
        other = copy(self)
        other.trial_counts = self.trial_counts.copy()
        copies = {subject: self.block(subject).copy(other.trial_counts) for subject in subjects}
        other.blocks, other._under_way = self.blocks | copies, self._under_way.union(copies)
        other.explored = self.explored.copy(copies)
        for name in ("subjects_at_limit", "test_errors", "failed_controls", "served", "gaps"):
            setattr(other, name, getattr(self, name).copy())
        return other

    def top_up(self, seq: int, subject: str, trials: int) -> None:
        if self.is_short:
            self.stand_ins.setdefault(subject, seq)
        elif not self.block(subject).conclusive:
            self.added_people.add(subject)
        self.top_ups.append(seq)
        with self.changing(subject) as block:
            block.top_up(trials)

    def block(self, subject: str) -> Block:
        """Returns a SUBJECT's block, to read. Those who have not begun share a blank one."""
        if block := self.blocks.get(subject):
            return block
        return self._untouched[self._panel.is_regular(subject) and not self.skipped]

    @contextmanager
    def changing(self, subject: str) -> Iterator[Block]:
        """Gives a SUBJECT's block to change, and afterwards updates the sets of SUBJECTs."""
        yield (block := self._own(subject))
        self._update_sets(subject, block)

    @contextmanager
    def exploring(self, subject: str) -> Iterator[ExploredBlock]:
        """Gives a SUBJECT's exploration to change, and afterwards holds them to their limit."""
        yield self.explored.own(subject)
        self.subjects_at_limit.discard(subject)
        if reached(self.adverse_of(subject), self._limits[0]):
            self.subjects_at_limit.add(subject)

    def record(self, seq: int, attempt: Attempt) -> Block:
        """Counts an ATTEMPT, without the cost of `changing`, and returns its block."""
        subject = attempt.place.subject
        block = self.blocks.get(subject) or self._own(subject)
        was = block.adverse, block.errors, block.conclusive > 0
        block.record(seq, attempt)
        self.last_seq = seq
        is_now = block.adverse, block.errors, block.conclusive > 0
        if self._has_controls or was != is_now or not block.due:
            self._update_sets(subject, block)
        return block

    def _own(self, subject: str) -> Block:
        if subject not in self.blocks:
            planned = self.block(subject).planned
            self.blocks[subject] = self._new_block(self._rules, self.trial_counts, planned)
            self._under_way.add(subject)
        return self.blocks[subject]

    def _update_sets(self, subject: str, block: Block) -> None:
        # 3.2.14 says "over" and 4.2.2 says "reached". The stricter one is followed.
        for members, belongs in (
            (self.subjects_at_limit, reached(self.adverse_of(subject), self._limits[0])),
            (self.test_errors, reached(block.errors, self._limits[1])),
            (self.failed_controls, block.failed_control),
            (self.served, block.conclusive),
            (self.gaps, block.left_at),
            (self._under_way, block.due),
        ):
            if belongs:
                members.add(subject)
            elif members:
                members.discard(subject)

    def subjects_due(self) -> Iterator[str]:
        """Yields the seated SUBJECTs of whom an ATTEMPT is due, by seat."""
        seats = self._panel.seats
        for seat in range(self.first_seat, len(seats)):
            if (member := seats[seat]) and self.block(member.subject).due:
                yield member.subject

    @property
    def is_finished(self) -> bool:
        return next(self.subjects_due(), None) is None

    def mark_first_due(self) -> None:
        """Moves `first_seat` on to the first seat of which an ATTEMPT is due."""
        subject = next(self.subjects_due(), None)
        self.first_seat = self._panel.seat_of[subject] if subject else len(self._panel.seats)


class TestProgress:
    """One TEST's seats, SETTINGs and top-ups.

    It marks where the work that is due begins, so that a reader need not pass all that is done.
    """

    def __init__(
        self, test: Test, crew: Sequence[Member], has_operator: bool, is_imported: bool = False
    ) -> None:
        self.test = test
        self.rules = TrialRules(test, has_operator)
        self.panel = (ImportedPanel if is_imported else Panel)(test, crew)
        self.pairs = Pairs(test, self.panel)
        self.settings: dict[str, SettingProgress] = {}
        self.in_order: list[SettingProgress] = []  # the same
        self.original: TestProgress | None = None  # of a copy
        self.top_ups: dict[int, int] = {}  # the TRIALs of each, by its seq
        self.withdrawn = 0
        # The SETTING of the attacks that each TRIAL was made among, by its SUBJECT and number.
        self.interleaved: dict[tuple[str, int], str] = {}
        self.excused: dict[str, int] = {}  # SUBJECTs who need not come again, and since when
        self.is_stranded = False  # nobody is left to claim, so the TEST stays short
        self.lacks_enrolments = False  # a table has its TRIALs, and not all their enrolments
        # Only where it judges by group: who had the seats before anything went against the TOE,
        # and the event by which each SUBJECT has got or lost one since.
        self.blind_seats: frozenset[str] = frozenset(self.panel.seat_of if test.by_group else ())
        self.reseated: dict[str, int] = {}
        self._enrolled_up_to = 0  # every seat before this one has enrolled
        self.revise(test)
        self.move_marks(enrolled=())

    def revise(self, test: Test) -> None:
        """Takes added SETTINGs and new ratings. No rule of a TRIAL can change."""
        self.test, known = test, self.settings
        self.settings = {}
        for setting in test.planned_settings:
            progress = known.get(setting.id) or SettingProgress(self.rules, setting, self.panel)
            progress.setting = setting
            self.settings[setting.id] = progress
        self.in_order = list(self.settings.values())
        self.first_setting = 0  # every SETTING before this one is finished

    def copy(self) -> "TestProgress":
        """Returns a copy whose SETTINGs can be swapped. What is due stays the original's."""
        other = copy(self)
        other.settings, other.original = self.settings.copy(), self
        return other

    def fork(self, name: str, subject: str | None) -> "TestProgress":
        """Returns a TEST of its own, in which a ruling can change one SETTING, or one block."""
        other, setting = copy(self), self.settings[name]
        other.settings = self.settings | {
            name: setting.copy([subject] if subject else setting.blocks)
        }
        other.in_order = list(other.settings.values())
        return other

    def unfinished(self) -> Iterator[SettingProgress]:
        """Yields the unfinished SETTINGs in order (7.1). Reaching a limit stops nothing (7.2)."""
        for at in () if self.is_stranded else range(self.first_setting, len(self.in_order)):
            if not self.in_order[at].is_finished:
                yield self.in_order[at]

    def has_block(self, subject: str) -> bool:
        return any(subject in setting.blocks for setting in self.in_order)

    def is_due(self, subject: str) -> bool:
        is_seated = subject in self.panel.seat_of
        return is_seated and any(setting.block(subject).due for setting in self.in_order)

    @property
    def is_finished(self) -> bool:
        return next(self.unfinished(), None) is None

    @property
    def tally(self) -> Tally:
        return Tally.total(setting.tally for setting in self.settings.values())

    @property
    def to_come(self) -> int:
        return 0 if self.is_stranded else sum(setting.to_come for setting in self.in_order)

    @property
    def test_errors(self) -> set[str]:
        return set().union(*(setting.test_errors for setting in self.settings.values()))

    @property
    def served(self) -> set[str]:
        return set().union(*(setting.served for setting in self.settings.values()))

    def not_enrolled(self, enrolled: Container[str]) -> Iterator[str]:
        """Yields the seated SUBJECTs who have not enrolled."""
        seats = self.panel.seats
        for seat in range(self._enrolled_up_to, len(seats)):
            if (member := seats[seat]) and member.subject not in enrolled:
                yield member.subject

    def block_ended(self, setting: SettingProgress) -> None:
        """Moves the marks on, once nothing more is due of a block in that SETTING."""
        setting.mark_first_due()
        self._mark_first_setting()

    def reopen(self, subject: str) -> None:
        """Notes for `move_marks` that something may have fallen due again for that SUBJECT."""
        panel = self.panel
        panel.first_changed = min(panel.first_changed, panel.seat_of.get(subject, len(panel.seats)))

    def move_marks(self, enrolled: Container[str]) -> None:
        """Finds again where the work that is due begins, after an amendment or a new seating."""
        changed, self.panel.first_changed = self.panel.first_changed, len(self.panel.seats)
        for setting in self.in_order:
            setting.first_seat = min(setting.first_seat, changed)
            setting.mark_first_due()
        self.first_setting, self._enrolled_up_to = 0, min(self._enrolled_up_to, changed)
        self._mark_first_setting()
        self.mark_enrolled(enrolled)

    def mark_enrolled(self, enrolled: Container[str]) -> None:
        """Moves the start of `not_enrolled` on to the first seat that has not enrolled."""
        subject = next(self.not_enrolled(enrolled), None)
        self._enrolled_up_to = self.panel.seat_of[subject] if subject else len(self.panel.seats)

    def _mark_first_setting(self) -> None:
        settings = self.in_order
        while self.first_setting < len(settings) and settings[self.first_setting].is_finished:
            self.first_setting += 1
