"""Which columns split people into groups, and which groups are large enough to be shown."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeVar

from biorig.method.profile.quota import MAX_GROUPS, NUMBER, Quota, plain

MIN_GROUP = 5  # people
THE_REST = "all others"

# These columns are grouped even without a quota. Any other might be a name.
_AGES = Quota(column="age", groups=("0-17", "18-30", "31-50", "51+"))
_WORDS = ("age", "gender", "sex", "skin_tone", "skin tone", "ethnicity")

Person = TypeVar("Person")
Groups = dict[str, frozenset[Person]]


def least_people(quota: Quota, min_people: int) -> int:
    """Returns how many people a group needs for a criterion on it to be met."""
    return max(MIN_GROUP, int(Fraction(str(quota.at_least)) * min_people))


def grouped_columns(
    quotas: Sequence[Quota], people: Collection[Mapping[str, str]], named: Iterable[str] = ()
) -> list[Quota]:
    """Returns the quotas, and after them the groups found in the usual and the named columns."""
    found = [*quotas]
    for quota in _found_in(people, map(str.lower, named)):
        if all(quota.column != each.column.lower() for each in found):
            found.append(quota)
    return found


def _found_in(people: Collection[Mapping[str, str]], named: Iterable[str]) -> Iterator[Quota]:
    def values(column: str) -> list[str]:
        return sorted(details[column] for details in people if column in details)

    years = filter(NUMBER.fullmatch, set(values(_AGES.column)))  # a lab's own bands are words
    ages = {_AGES.group_of({_AGES.column: age}) for age in years}
    if present := tuple(group for group in _AGES.groups if group in ages):
        yield Quota(column=_AGES.column, groups=present)
    for column in (*_WORDS, *named):
        words = values(column)
        counts, spelt = Counter(map(plain, words)), {plain(word): word for word in words}
        # A rare word could itself point to someone, so it becomes "other".
        common = (word for word, n in counts.most_common(MAX_GROUPS) if n >= MIN_GROUP)
        if groups := tuple(" ".join(spelt[word].split()) for word in sorted(common, key=_in_order)):
            yield Quota.model_construct(column=column, groups=groups)


def _in_order(word: str) -> str:
    """Returns what sorts "site 2" before "site 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), word)


def fit_to_show(
    columns: Iterable[Groups[Person]], everybody: Collection[Person]
) -> Iterator[Groups[Person]]:
    """Yields each column's groups with the small ones pooled, or none that would show a person."""
    shown: list[frozenset[Person]] = []
    for groups in map(_large_enough, columns):
        is_fit = len(groups) > 1 and not _singles_out(groups.values(), shown, everybody)
        shown += groups.values() if is_fit else ()
        yield groups if is_fit else {}


def _large_enough(groups: Groups[Person]) -> Groups[Person]:
    """Pools small groups. The pool must be large too, since subtraction would give it."""
    kept, rest = dict(groups), frozenset[Person]()
    for name in sorted(groups, key=lambda name: len(groups[name])):
        if len(groups[name]) < MIN_GROUP or 0 < len(rest) < MIN_GROUP:
            rest |= kept.pop(name)
    return kept | {THE_REST: rest.union(kept.get(THE_REST, ()))} if rest else kept


def _singles_out(
    groups: Iterable[frozenset[Person]],
    shown: Collection[frozenset[Person]],
    everybody: Collection[Person],
) -> bool:
    """Tells whether a group differs by only a few people from one shown, or from its rest."""
    others = [*shown, *(frozenset(everybody) - each for each in shown)]
    return any(
        0 < abs(len(a) - len(b)) < MIN_GROUP and (a < b or b < a) for a in groups for b in others
    )
