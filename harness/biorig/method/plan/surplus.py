"""Finds the TRIALs of a table that no top-up could have added."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import cast

from biorig.method.events import Place
from biorig.method.plan.top_up import newcomers_lacking
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.imported_block import ImportedPanel, is_prospect
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.vocabulary import Role

_SettingKey = tuple[str, str]


class Surplus:
    """Watches a table's TRIALs as they are placed, and then names those that are too many."""

    def __init__(self, evaluation: EvaluationState) -> None:
        self._evaluation = evaluation
        self._extra: dict[_SettingKey, list[tuple[int, Place]]] = defaultdict(list)  # with the row
        self._vacancies: Counter[_SettingKey] = Counter()  # for people whom a TEST lacks
        self._newcomers: dict[_SettingKey, set[str]] = defaultdict(set)  # who took them
        self._reopened: Counter[_SettingKey] = Counter()

    def trial_begins(self, row: int, place: Place) -> None:
        """Takes the first row of a TRIAL, before it is counted."""
        progress, key = self._evaluation.tests[place.test], (place.test, place.setting)
        setting, panel = progress.settings[place.setting], cast(ImportedPanel, progress.panel)
        is_seated = place.subject in panel.seat_of
        is_regular = panel.is_regular(place.subject) if is_seated else panel.has_room
        if is_regular and place.trial <= progress.test.min_trials:
            return
        if not (is_regular or place.trial > 1 or setting.is_short):
            self._welcome(progress, key, place.subject)
        self._extra[key].append((row, place))

    def _welcome(self, progress: TestProgress, key: _SettingKey, subject: str) -> None:
        """Lets a SUBJECT in beyond Formula (1), if the TEST lacks people."""

        if not self._vacancies[key]:  # once it is below 0, the table is refused anyway
            for name, count in newcomers_lacking(self._evaluation, progress).items():
                self._vacancies[key[0], name] = max(self._vacancies[key[0], name], count)
        self._vacancies[key] -= 1
        if self._vacancies[key] >= 0:
            self._newcomers[key].add(subject)

    def withdrawn(self, place: Place) -> None:
        """Allows for a top-up in place of what a withdrawal later made conclusive after all."""
        most = self._evaluation.tests[place.test].test.min_trials
        if place.role is not Role.EXPLORATION:
            self._reopened[place.test, place.setting] += most if place.role is Role.CONTROL else 1

    def refusals(self) -> Iterator[tuple[int, str]]:
        """Yields the first row of each TRIAL that is too many, and why."""
        for key, extra in self._extra.items():
            progress = self._evaluation.tests[key[0]]
            yield from self._too_many(progress, progress.settings[key[1]], extra)

    def _too_many(
        self, progress: TestProgress, setting: SettingProgress, extra: list[tuple[int, Place]]
    ) -> Iterator[tuple[int, str]]:
        test, key = progress.test, (progress.test.id, setting.setting.id)
        made = {
            subject: [is_prospect(progress.rules, trial) for trial in block.trials]
            for subject, block in setting.blocks.items()
        }
        own = Counter({subject: sum(trials) for subject, trials in made.items()})
        newcomers, allowed = self._newcomers[key], self._reopened[key]
        if test.has_bound and progress.withdrawn:  # which hides whether it then lacked people
            newcomers = {subject for subject in made if not progress.panel.is_regular(subject)}
        in_all = own.total() - sum(own[subject] for subject in newcomers)
        for row, place in reversed(extra):
            if not any(made.get(place.subject, [])[place.trial - 1 : place.trial]):
                continue  # it counts only against the TOE
            if own[place.subject] > test.min_trials + allowed:
                beyond = f"MIN_TRIALS = {test.min_trials} for its SUBJECT in this SETTING"
            elif place.subject not in newcomers and in_all > test.share + allowed:
                beyond = f"MIN_SUBJECTS = {test.min_subjects} with MIN_TRIALS = {test.min_trials}"
            else:
                continue
            own[place.subject] -= 1
            in_all -= place.subject not in newcomers
            trial = setting.block(place.subject).trial(place.trial)
            is_against = progress.rules.is_against_toe(trial)
            effect = "goes against the TOE" if is_against else "would water the rates down"
            cure = "keep every row, and raise that in the profile to what the lab made"
            yield row, f"it is a TRIAL beyond {beyond}, and {effect}; {cure}"
