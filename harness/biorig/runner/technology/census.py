"""Each person's groups, as a technology TEST freezes them beside its scores."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from msgspec import Struct, msgpack

from biorig.errors import BadInput
from biorig.method.profile.grouping import Groups, fit_to_show, grouped_columns
from biorig.method.profile.profile import Profile
from biorig.method.profile.quota import NOT_STATED, OTHER, Quota, by_person
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.technology import TechnologyProgress
from biorig.method.vocabulary import counted
from biorig.stats.arrays import Numbers
from biorig.stats.comparisons import Comparisons, Grouping, Labels
from biorig.store.journal import blobs
from biorig.store.journal.journal import Journal

GROUPS = "groups"

People = Sequence[Mapping[str, str]]  # each one's details, by their number


class _Packed(Struct):
    """Stores hold this, so its fields keep their names for good."""

    columns: dict[str, tuple[list[str], list[int]]] = {}  # the groups, and each person's place
    # A crew's details stay in the vault, where erasure reaches them.
    subjects: Sequence[Sequence[str]] = ()  # each person's pseudonyms
    quotas: dict[str, tuple[str, ...]] = {}


@dataclass(frozen=True)
class Census:
    """The group of each person's number, in each column."""

    columns: Mapping[str, Labels] = field(default_factory=dict)

    @classmethod
    def of(cls, quotas: Sequence[Quota], test: TechnologyTest, people: People) -> Self:
        found = grouped_columns(quotas, people, test.groups or ())
        return cls({quota.column: _labels(quota, people) for quota in found})

    @classmethod
    def stored(cls, journal: Journal, progress: TechnologyProgress) -> Self:
        """Returns those of a prepared TEST. A crew member who was erased has none stated."""
        packed = _read(journal, progress)
        if not packed.subjects:
            columns = packed.columns.items()
            return cls(
                {c: Labels(np.array(codes, np.int32), names) for c, (names, codes) in columns}
            )
        who = journal.particulars()
        people = by_person(
            (own[0], who[subject].details if subject in who else {})
            for own in packed.subjects
            for subject in own
        )
        quotas = [Quota(column=column, groups=groups) for column, groups in packed.quotas.items()]
        return cls.of(quotas, progress.test, people)

    @classmethod
    def journalled(
        cls, journal: Journal, evaluation: EvaluationState, progress: TechnologyProgress
    ) -> Self:
        """Returns those that no erasure changes: a corpus's, or a crew's judged ones."""
        if not (subjects := _read(journal, progress).subjects):
            return cls.stored(journal, progress)
        roster, columns = evaluation.roster, {}
        for quota in map(evaluation.profile.quota_of, progress.test.judged_columns):
            names = ["", *quota.groups]
            own = (roster.group_of(roster.person[first], quota.column) for first, *_ in subjects)
            columns[quota.column] = Labels(np.array([names.index(g or "") for g in own]), names)
        return cls(columns)

    def packed(self, only: Iterable[str] | None = None) -> bytes | None:
        """Returns a corpus's groups as they are stored, or `only` some columns'. None for none."""
        columns = {name: self.columns[name] for name in (self.columns if only is None else only)}
        packed = {name: ([*each.names], each.codes.tolist()) for name, each in columns.items()}
        return msgpack.encode(_Packed(packed)) if packed else None

    def shown(self, people: Numbers) -> "Census":
        """Returns the groups of these people as they may be shown. Anyone else is in none."""
        members = (_members(labels, people) for labels in self.columns.values())
        fit = fit_to_show(members, people.tolist())
        columns = {}
        for (column, labels), groups in zip(self.columns.items(), fit, strict=True):
            codes = np.zeros_like(labels.codes)
            for code, own in enumerate(groups.values(), 1):
                codes[list(own)] = code
            columns[column] = Labels(codes, ["", *groups])
        return Census(columns)

    def beside(self, scores: Comparisons, test: TechnologyTest) -> Comparisons:
        """Returns the scores with their people's groups."""
        if not self.columns:
            return scores
        people = numbers_in(scores)
        columns = self.given_out(people, test).items()
        return replace(scores, groups={c: Grouping(of_people=own[people]) for c, own in columns})

    def given_out(self, people: Numbers, test: TechnologyTest) -> dict[str, Labels]:
        """Returns these people's groups that may be shown, and all those that are judged."""
        own = {
            name: each for name, each in self.columns.items() if name.lower() in test.judged_columns
        }
        columns = {**self.shown(people).columns, **own}.items()
        return {column: labels for column, labels in columns if any(labels.names)}


def of_crew(profile: Profile, subjects: Sequence[Sequence[str]]) -> bytes:
    """Returns what is stored in place of the groups of kept samples."""
    quotas = {quota.column: quota.groups for quota in profile.quota}
    return msgpack.encode(_Packed(subjects=subjects, quotas=quotas))


def refuse_gaps(profile: Profile, test: TechnologyTest, people: People) -> None:
    """Raises BadInput where a corpus lacks groups that a TEST names, or that it judges.

    To leave somebody's group blank would take their errors out of every group's rate.
    """
    where, details = f"corpus {test.corpus}", "in its manifest or its people table"
    for column in test.groups or ():
        if not any(column.lower() in each for each in people):
            raise BadInput(
                f"{where}: TEST {test.id!r} groups by {column}, which is stated for nobody; "
                f"give that column {details}"
            )
    for quota in map(profile.quota_of, test.judged_columns):
        if outside := [each for each in people if quota.group_of(each) not in quota.groups]:
            values = Counter(each.get(quota.column.lower(), NOT_STATED) for each in outside)
            commonest = ", ".join(f"{value!r} ({n:,})" for value, n in values.most_common(3))
            raise BadInput(
                f"{where}: TEST {test.id!r} judges each {quota.column}, and "
                f"{counted(len(outside), 'person is', 'people are')} in none of its groups "
                f"({', '.join(quota.groups)}), as with {commonest}; give their {quota.column} "
                f"{details}, or add {NOT_STATED!r} or {OTHER!r} to the quota's groups"
            )


def numbers_in(scores: Comparisons) -> Numbers:
    """Returns the number of each person who has a code in a TEST's scores."""
    assert scores.reference is not None
    return np.fromiter(map(int, scores.reference.names), np.int64)


def _read(journal: Journal, progress: TechnologyProgress) -> _Packed:
    if not (progress.prepared and (digest := progress.prepared.groups)):
        return _Packed()
    blob = blobs.read_checked(journal, progress.test.id, GROUPS, progress.prepared_at, digest)
    return msgpack.decode(blob, type=_Packed)


def _labels(quota: Quota, people: People) -> Labels:
    """Returns each person's group. Those that the quota lists come first, in its order."""
    own = list(map(quota.group_of, people))
    codes = {group: code for code, group in enumerate(dict.fromkeys([*quota.groups, *own]))}
    return Labels(np.array([codes[group] for group in own], np.int32), list(codes))


def _members(labels: Labels, people: Numbers) -> Groups[int]:
    codes = labels.codes[people]
    members = {group: people[codes == code] for code, group in enumerate(labels.names)}
    return {group: frozenset(own.tolist()) for group, own in members.items() if own.size}
