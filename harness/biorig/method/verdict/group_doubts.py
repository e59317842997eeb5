"""What is doubtful only where a criterion holds for each group.

Nobody can be chosen for results that they do not have yet, but they can be chosen for their group.
"""

from collections.abc import Iterator

from biorig.method.events import Withdrawn
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.status import Doubt
from biorig.method.verdict.groups import Group, Supposed, groups_of
from biorig.method.vocabulary import Doubted, Role


class GroupDoubts:
    """The doubts about a TEST's groups, and what they make of them at worst."""

    def __init__(
        self, evaluation: EvaluationState, recorded: TestProgress, worst: TestProgress
    ) -> None:
        self._evaluation, self._recorded = evaluation, recorded
        self._troubled = troubled = evaluation.doubts.troubled_since
        self._is_relative = any(criterion.times_overall for criterion in recorded.test.by_group)
        self.doubts: list[Doubt] = []
        self.supposed = Supposed()
        # Until its TRIALs are made, nobody knows whose they will be.
        if not troubled or any(setting.missing for setting in recorded.in_order):
            return
        self.supposed.excess = {
            (name, group): self._excess(group, setting, worst.settings[name])
            for group in (groups_of(evaluation, recorded) if recorded.blind_seats else ())
            if self._is_relative or not group.people.isdisjoint(troubled)
            for name, setting in recorded.settings.items()
        }
        if self._is_relative:
            self._note_evening_out()
        self.doubts = list(dict.fromkeys(self.doubts))  # a SUBJECT is in a group of each column

    def _excess(self, group: Group, recorded: SettingProgress, worst: SettingProgress) -> int:
        """Returns the group's TRIALs beyond its plan at worst, and notes who strayed from that."""
        progress, person = self._recorded, self._evaluation.roster.person
        test, blind = progress.test, progress.blind_seats
        own = sorted(s for s in blind.union(worst.blocks) if person[s] in group.people)
        planned = {subject: test.min_trials * (subject in blind) for subject in own}
        made = {subject: recorded.block(subject).conclusive for subject in own}
        # People who were added because the TEST lacked them are no excess.
        added = sum(made[subject] for subject in own if subject in recorded.added_people)
        plan, total = sum(planned.values()), sum(made.values())
        # But a multiple is judged only once they have come, so they could be chosen to meet it.
        if self._is_relative and not test.has_bound:
            added = min(added, group.least * test.min_trials - plan)
        if total != (due := max(plan, min(total, plan + added))):
            for subject in (each for each in own if made[each] != planned[each]):
                seq = self._changed_at(subject) or min(self._troubled.values())
                where = test.id, recorded.setting.id, subject
                self.doubts.append(Doubt(Doubted.MAKE_UP, seq, *where))
        return sum(worst.block(subject).conclusive for subject in own) - due

    def _changed_at(self, subject: str) -> int | None:
        """Returns the first event that gave a SUBJECT other TRIALs than were planned."""
        seqs = [self._recorded.reseated.get(subject)]
        for setting in self._recorded.in_order:
            seqs += setting.stand_ins.get(subject), *setting.block(subject).left_at
        return min(filter(None, seqs), default=None)

    def _note_evening_out(self) -> None:
        """Notes those in trouble who were brought in or had a second go, perhaps to err."""
        progress, person = self._recorded, self._evaluation.roster.person
        changed = dict(sorted(self._changes(), reverse=True))
        erring = sorted(each for each in changed if person[each] in self._troubled)
        self.doubts += (
            Doubt(Doubted.EVENED_OUT, changed[subject], progress.test.id, subject=subject)
            for subject in erring
        )
        self.supposed.evening_out = frozenset(person[subject] for subject in erring)

    def _changes(self) -> Iterator[tuple[str, int]]:
        """Yields SUBJECTs with the events that changed their part in the TEST."""
        evaluation, progress = self._evaluation, self._recorded
        for subject, seq in progress.reseated.items():
            if subject not in progress.blind_seats:
                yield subject, seq
        for setting in progress.in_order:
            yield from setting.stand_ins.items()
            for subject, block in setting.explored.blocks.items():  # its successes can be chosen
                if block.adverse:
                    yield subject, block.since
        for (_, subject, _), doubtful in evaluation.doubts.trials.get(progress.test.id, {}).items():
            yield subject, min(origin.seq for origin in doubtful.origins)
        for seq, event in evaluation.acts.amendments:
            place = event.attempt.place if isinstance(event, Withdrawn) else None
            if place and (place.test == progress.test.id or place.role is Role.ENROLMENT):
                yield place.subject, seq
