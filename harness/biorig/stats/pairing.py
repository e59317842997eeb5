"""Checks that two versions' scores are of the same pairs, and says how they are not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biorig.errors import Argument, BadInput
from biorig.stats.arrays import Flags, Numbers
from biorig.stats.comparisons import Comparisons, Labels
from biorig.stats.linking import linked

EXAMPLES = 3
_LABELS = "non-mated", "mated", "attack"
_SIDES = "reference", "probe", "search"
_LONGEST_ID = 60

Keys = Sequence[Labels | None]  # a table's reference, probe and search


class Paired(NamedTuple):
    """Two versions' scores, in which a person has one name."""

    a: Comparisons
    b: Comparisons
    by: str  # "person", or "linked ids" where mated rows had to show who is who
    # The people of the mated rows that only the other version's TEST came to, for each version
    lacking: tuple[list[str], list[str]]


def paired(systems: Mapping[str, Comparisons]) -> Paired:
    """Returns two versions' scores. Raises BadInput unless they are of the same pairs."""
    if len(systems) != 2:
        raise BadInput(f"a comparison takes two versions, and not {len(systems)}; give A, then B")
    for name, scores in systems.items():
        if scores.pad:
            raise BadInput(f"{name}: these are scores of attack detection; give a matcher's")
        if scores.reference is None and scores.reference_id is None:
            raise BadInput(
                f"{name}: no column is taken as ids, so nothing shows that the pairs are the same, "
                "or which are one person's, and a p-value would claim too much; give the columns "
                "reference and probe, or number them with ",
                Argument("columns"),
                " reference=1 and probe=2",
            )
    a, b = systems.values()
    if _of_one_corpus(systems):
        return Paired(a, b, "person", _lacking(a, b))
    _require_same(systems, [(s.reference_id or s.reference, s.probe_id or s.probe) for s in (a, b)])
    by = "linked ids" if a.is_linked and b.is_linked else "person"
    if a.reference_id is not None or b.reference_id is not None:
        a, b = _with_people(a), _with_people(b)
        systems = dict(zip(systems, (a, b), strict=True))
        _require_same(systems, [(s.reference, s.probe) for s in (a, b)], "people")
    return Paired(a, b, by, ([], []))


def _in_common(first: Sequence[str], second: Sequence[str]) -> tuple[list[str], list[Numbers]]:
    """Returns the names of both lists, sorted, and the place there of each list's names."""
    names = sorted({*first, *second})
    place = {name: number for number, name in enumerate(names)}
    return names, [np.array([place[name] for name in own], np.int64) for own in (first, second)]


def _of_one_corpus(systems: Mapping[str, Comparisons]) -> bool:
    """Whether two TESTs offered both versions the same samples, whatever each made of them."""
    corpora = {each.origin.corpus if each.origin else "" for each in systems.values()}
    if "" not in corpora and len(corpora) > 1:
        raise BadInput(
            f"{' and '.join(systems)} come from TESTs whose samples, `pairs` or "
            "`max_enrolment_attempts` differ, so one number is not one person in both; "
            "test both versions on one corpus, in the same way"
        )
    if "" in corpora and (thinned := [name for name, each in systems.items() if each.rest]):
        raise BadInput(
            f"{thinned[0]} keeps only its highest non-mated scores, so its pairs cannot be "
            "checked; compare it with the export of another TEST on the same corpus"
        )
    return "" not in corpora


def _lacking(a: Comparisons, b: Comparisons) -> tuple[list[str], list[str]]:
    """A SUBJECT who was not enrolled has no mated rows, and a later reference leaves fewer."""
    mated = a[a.mated], b[b.mated]
    keys = _Keys([(each.reference, None, each.search) for each in mated])
    pairs, (of_a, of_b) = _counted(keys.of_rows)
    lack_a, lack_b = (np.repeat(pairs, np.maximum(more, 0)) for more in (of_b - of_a, of_a - of_b))
    return keys.references(lack_a), keys.references(lack_b)


def _with_people(scores: Comparisons) -> Comparisons:
    """Takes the ids that mated rows link for one person, where the table names no people."""
    if not scores.is_linked:
        return scores
    reference, probe, mated = scores.reference_id, scores.probe_id, scores.classes()[0]
    assert reference is not None
    assert probe is not None
    person = linked(reference, probe, mated)
    names = [probe.names[first] for first in np.unique(person, return_index=True)[1]]
    return replace(
        scores,
        reference=Labels(person[reference.codes], names),
        probe=Labels(person[probe.codes], names),
    )


class _Keys:
    """A number for each row of two tables, which is the same for the same pair."""

    def __init__(self, tables: Sequence[Keys]) -> None:
        self._names: dict[str, list[str]] = {}
        columns = []
        for side, first, second in zip(_SIDES, *tables, strict=True):
            if first is not None and second is not None:
                self._names[side], places = _in_common(first.names, second.names)
                columns.append(np.append(places[0][first.codes], places[1][second.codes]))
        self._columns, self._all = columns, columns[0]
        for column, names in zip(columns[1:], list(self._names.values())[1:], strict=True):
            if int(self._all.max(initial=0)) * len(names) >= 1 << 60:
                self._all = np.unique(self._all, return_inverse=True)[1]
            self._all = self._all * len(names) + column
        self.of_rows = np.split(self._all, [len(tables[0][0] or ())])

    def references(self, keys: Numbers) -> list[str]:
        known, rows = np.unique(self._all, return_index=True)
        codes = self._columns[0][rows[known.searchsorted(keys)]]
        return [self._names["reference"][code] for code in codes]

    def in_words(self, key: int) -> str:
        row = np.argmax(self._all == key)
        return ", ".join(
            f"{side} {names[column[row]][:_LONGEST_ID]!r}"
            for (side, names), column in zip(self._names.items(), self._columns, strict=True)
        )


def _counted(keys: Sequence[Numbers]) -> tuple[Numbers, list[Numbers]]:
    """Returns the keys of any of the tables, and how many rows each table has for each."""
    known, places = np.unique(np.concatenate(keys), return_inverse=True)
    own = np.split(places, np.cumsum([len(each) for each in keys[:-1]]))
    return known, [np.bincount(each, minlength=len(known)) for each in own]


def _require_same(
    systems: Mapping[str, Comparisons], ids: Sequence[Keys], what: str = "pairs"
) -> None:
    tables = list(systems.values())
    if (ids[0][1] is None) != (ids[1][1] is None):
        raise BadInput(
            f"only one of {' and '.join(systems)} names both sides of each pair; "
            "give both the columns reference and probe"
        )
    keys = _Keys([(*own, each.search) for own, each in zip(ids, tables, strict=True)])
    labels = [_labels(each) for each in tables]
    rows = [own * len(_LABELS) + label for own, label in zip(keys.of_rows, labels, strict=True)]
    if np.array_equal(*rows) or np.array_equal(np.sort(rows[0]), np.sort(rows[1])):
        return
    raise BadInput(
        f"{' and '.join(systems)} are not of the same {what}: ",
        "; ".join(_differences(systems, keys, labels)),
        ". Give both the same rows, with an empty score where a version gave none",
    )


def _labels(scores: Comparisons) -> Numbers:
    mated, non_mated = scores.classes()
    return np.where(mated, 1, np.where(non_mated, 0, 2))


def _differences(
    systems: Mapping[str, Comparisons], keys: _Keys, labels: Sequence[Numbers]
) -> Iterator[str]:
    """Yields each way in which the pairs differ, with a count and the first few."""
    tables = zip(keys.of_rows, labels, strict=True)
    pairs, counts = _counted([own[of == n] for own, of in tables for n in range(len(_LABELS))])
    rows = np.array(counts).reshape(2, len(_LABELS), -1)  # version, label, pair
    has = rows.sum(axis=1) > 0
    relabelled = has.all(axis=0) & ((rows[0] > 0) != (rows[1] > 0)).any(axis=0)
    recounted = has.all(axis=0) & ~relabelled & (rows[0] != rows[1]).any(axis=0)

    def example(place: int) -> str:
        sides = (
            " and ".join(f"{n:,} {label}" for n, label in zip(own, _LABELS, strict=True) if n)
            for own in rows[:, :, place].tolist()
        )
        return f"[{keys.in_words(pairs[place])}: {' against '.join(filter(None, sides))}]"

    first, second = systems
    ways: dict[str, Flags] = {
        f"only in {first}": ~has[1],
        f"only in {second}": ~has[0],
        "with another label": relabelled,
        "with another number of rows": recounted,
    }
    for way, found in ways.items():
        if count := np.count_nonzero(found):
            examples = " ".join(map(example, np.flatnonzero(found)[:EXAMPLES]))
            lead = ", such as" if count > EXAMPLES else ""
            yield f"{count:,} {'pair' if count == 1 else 'pairs'} {way}{lead} {examples}"
    if len({each.left_out for each in systems.values()}) > 1:
        counts_left = " against ".join(f"{each.left_out:,}" for each in systems.values())
        yield f"rows labelled non-mated though of one person, and left out: {counts_left}"
