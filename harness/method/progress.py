"""How far each TEST and SETTING has come, and what it has counted."""

from collections.abc import Sequence

from harness.method.block import Block
from harness.method.definition import Setting, Test
from harness.method.enrolment import Enrolments
from harness.method.events import Attempt, Member
from harness.method.panel import Panel
from harness.method.tally import Tally, reached
from harness.method.words import Presentation


class SettingProgress:
    def __init__(self, test: Test, setting: Setting, panel: Panel) -> None:
        self.setting = setting
        self.tally = Tally()
        self.subjects_at_limit: set[str] = set()  # who failed (4.2.2) or passed (4.2.3) here
        self._test = test
        self._panel = panel
        self._blocks: dict[str, Block] = {}
        self._seat = 0  # every seat before this one is done

    def block(self, subject: str) -> Block:
        if subject not in self._blocks:
            self._blocks[subject] = Block(self._test, self.tally)
        return self._blocks[subject]

    def subject_due(self) -> str | None:
        seats = self._panel.seats
        while self._seat < len(seats):
            member = seats[self._seat]
            if member and not self.block(member.subject).done:
                return member.subject
            self._seat += 1
        return None


class TestProgress:
    def __init__(self, test: Test, crew: Sequence[Member]) -> None:
        self.test = test
        self.panel = Panel(test, crew)
        self.settings = {
            setting.id: SettingProgress(test, setting, self.panel)
            for setting in test.planned_settings
        }
        self.test_errors: set[str] = set()  # SUBJECTs with a TEST_ERROR (3.2.14)
        self.last_claim: dict[str, str] = {}  # whom each SUBJECT claimed in its last TRIAL
        self._unfinished = list(reversed(self.settings.values()))

    def due(self) -> tuple[SettingProgress, str] | None:
        """The SETTING and SUBJECT that come next (7.1). Reaching a limit stops nothing (7.2)."""
        while self._unfinished:
            if subject := self._unfinished[-1].subject_due():
                return self._unfinished[-1], subject
            self._unfinished.pop()
        return None

    @property
    def tally(self) -> Tally:
        return Tally.total(setting.tally for setting in self.settings.values())

    def record(self, attempt: Attempt) -> bool:
        """Counts an ATTEMPT, and says whether it ended a TRIAL other than a control."""
        test, place = self.test, attempt.place
        setting = self.settings[place.setting]
        block = setting.block(place.subject)
        if not block.record(attempt):
            return False
        if place.claim:
            self.last_claim[place.subject] = place.claim
        if block.adverse and reached(block.adverse, test.limit(test.limits.subject)):
            setting.subjects_at_limit.add(place.subject)
        # 3.2.14 says "over" and 4.2.2 says "reached". The stricter one is followed.
        if block.errors and reached(block.errors, test.limit("max_subject_errors")):
            self.test_errors.add(place.subject)
        return True

    def replace(self, failed: str, enrolments: Enrolments) -> None:
        self.panel.replace(failed, enrolments.failed)
        if self.test.kind is Presentation.NON_MATED and len(self.panel.people) < 2:
            left = (m.person for m in self.panel.eligible if m.subject not in enrolments.failed)
            first = next(left, None)
            if all(person == first for person in left):
                self._unfinished.clear()  # nobody is left to claim, so the TEST stays short
