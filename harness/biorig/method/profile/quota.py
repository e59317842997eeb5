"""Whether a crew or a corpus is made up as the profile asks (6.2, 6.3)."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Annotated

from pydantic import Field

from biorig.method.profile.fields import Name, Schema, Share, repeated
from biorig.method.status import GroupShare

NOT_STATED = "not stated"
OTHER = "other"
MAX_GROUPS = 100

NUMBER = re.compile(r"(\d{1,9})([.,]\d+)?")
_RANGE = re.compile(r"(\d+)\s*(?:-\s*(\d+)|\+)")


class Quota(Schema):
    """Each of the groups must have a share of the people within these bounds."""

    column: Name
    groups: Annotated[tuple[Name, ...], Field(min_length=1, max_length=MAX_GROUPS)]
    at_least: Share = 0
    at_most: Share = 1

    def group_of(self, details: Mapping[str, str]) -> str:
        """Returns a person's group: a word, or a range of whole numbers such as 18-30 or 51+."""
        return _group_of(self.groups, details.get(self.column.lower()) or NOT_STATED)

    def refuse_repeats(self) -> None:
        """Raises ValueError if it lists a group twice."""
        if twice := repeated(map(plain, self.groups)):
            raise ValueError(f"the quota on {self.column} lists {twice!r} twice; keep one")


@lru_cache(4096)
def plain(value: str) -> str:
    """Returns a group's name without what depends on who typed it, or on their program."""
    words = unicodedata.normalize("NFKC", value).casefold().replace("\N{EN DASH}", "-").split()
    return re.sub(r"^(\d+)\.0$", r"\1", " ".join(words))


@lru_cache(4096)
def _group_of(groups: tuple[str, ...], value: str) -> str:
    listed, value = {plain(group): group for group in reversed(groups)}, plain(value)
    if value in listed:
        return listed[value]
    number = NUMBER.fullmatch(value)
    for group in groups:
        span = _RANGE.fullmatch(plain(group))
        if number and span and int(span[1]) <= int(number[1]) <= int(span[2] or number[1]):
            return group
    return NOT_STATED if value == NOT_STATED else listed.get(OTHER, OTHER)


def by_person(rows: Iterable[tuple[str, Mapping[str, str]]]) -> list[Mapping[str, str]]:
    """Returns each person's details, which may stand on any of their rows."""
    people: dict[str, Mapping[str, str]] = {}
    for person, details in rows:
        people[person] = {**details, **people.get(person, {})}
    return list(people.values())


def made_up(quotas: Sequence[Quota], count: int) -> list[dict[str, str]]:
    """Returns details for simulated people. The first of them, however many, are shared evenly."""

    def group(column: int, quota: Quota, person: int) -> str:
        # Each column turns at its own pace, or one would tell the others.
        size = len(quota.groups)
        return quota.groups[(person + column * (person // size)) % size]

    return [
        {quota.column.lower(): group(column, quota, person) for column, quota in enumerate(quotas)}
        for person in range(count)
    ]


def make_up(quotas: Iterable[Quota], people: list[Mapping[str, str]]) -> Iterator[GroupShare]:
    """Yields each group's share of these people."""
    for quota in quotas:
        counts = Counter(map(quota.group_of, people))
        for group in quota.groups:
            bounds = quota.at_least, quota.at_most
            yield GroupShare(quota.column, group, counts.pop(group, 0), len(people), *bounds)
        for group, count in sorted(counts.items()):
            yield GroupShare(quota.column, group, count, len(people))
