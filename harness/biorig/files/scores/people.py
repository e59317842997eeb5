"""Tells from a table's ids and labels which rows are mated, whose they are, and their groups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from biorig.errors import Argument, BadInput
from biorig.files.scores.cells import without_slips
from biorig.stats.arrays import Flags, Numbers
from biorig.stats.comparisons import Comparisons, Grouping, Labels
from biorig.stats.linking import linked


def mated_by_ids(path: Path, reference: Labels | None, probe: Labels | None) -> Flags:
    """Returns the rows whose two ids are the same. Refuses ids that cannot be people's."""
    if reference is None or probe is None:
        raise BadInput(
            f"{path}: nothing tells mated rows from others; give a column mated, or the columns "
            "reference and probe, or name your own with ",
            Argument("columns"),
            " ROLE=NAME, or give ",
            Argument("key"),
        )
    mated: Flags = reference.codes == probe.codes
    if not mated.any():
        raise BadInput(
            f"{path}: no row has the same id for reference and probe; use the people's ids, "
            "add a column mated, or give ",
            Argument("true_pairs"),
            " or ",
            Argument("key"),
        )
    spelt: dict[str, str] = {}
    for name in probe.names:
        if (other := spelt.setdefault(without_slips(name), name)) != name:
            raise BadInput(
                f"{path}: the ids {other!r} and {name!r} may be one person; "
                "spell them alike, or add a column mated"
            )
    return mated


def linked_people(rows: Comparisons) -> tuple[Comparisons, str]:
    """Returns rows whose ids are samples' with people in their place, and a note that says how.

    Samples that mated rows link are one person, who is named after their first reference. Nobody
    is known for a sample that has no mated row.
    """
    assert rows.reference
    assert rows.probe
    reference, probe, names = rows.reference.codes, rows.probe.codes, rows.reference.names
    mated, non_mated = rows.classes()
    person = linked(rows.reference, rows.probe, mated)
    first = np.full(len(names), len(names))
    np.minimum.at(first, person[reference[mated]], reference[mated])
    known = np.sort(first[first < len(names)])
    code = np.where(first < len(names), known.searchsorted(first), -1).astype(np.int32)[person]
    people = [names[each] for each in known]
    enrolled = code[reference]
    presented = np.where(mated | non_mated, code[probe], enrolled)  # an attack is on its reference

    rows = replace(rows, reference_id=rows.reference, probe_id=rows.probe, is_linked=True)
    rows = replace(rows, reference=None, probe=None, search=rows.search or rows.probe)
    why = "mated rows have two different ids, so ids are not taken as people"
    if len(people) < 2 or (enrolled < 0).any() or (enrolled == presented)[non_mated].any():
        return rows, why
    rows = replace(rows, reference=Labels(enrolled, people))
    why += "; those that mated rows link count as one person"
    if (presented < 0).any():
        return rows, f"{why}, and only the references' people are known"
    return replace(rows, probe=Labels(presented, people)), why


def groups_of(rows: Comparisons, found: Mapping[str, Labels]) -> dict[str, Grouping]:
    """Returns the groups of each column, or pair of columns, by its name."""
    groups = {}
    for role, labels in found.items():
        kind, _, name = role.partition(":")
        if kind == "group":
            groups[name] = Grouping(labels)
        elif kind == "reference_group":
            groups[name] = _of_sides(rows, labels, found[f"probe_group:{name}"])
    return groups


def _of_sides(rows: Comparisons, reference: Labels, probe: Labels) -> Grouping:
    """Returns each person's group. Failing that, a row has the group that its sides share."""
    names = reference.names if "" in reference.names else ["", *reference.names]
    first, second = (side.codes + len(names) - len(side.names) for side in (reference, probe))
    if rows.reference and rows.probe:
        genuine = np.logical_or(*rows.classes()) if rows.species else slice(None)
        sides = (rows.reference.codes, first), (rows.probe.codes[genuine], second[genuine])
        of_people = np.zeros(len(rows.reference.names), np.int32)
        for people, codes in sides:
            of_people[people] = codes
        if all((of_people[people] == codes).all() for people, codes in sides):
            return Grouping(of_people=used_labels(of_people, names))
    return Grouping(used_labels(np.where(first == second, first, 0), names))


def used_labels(codes: Numbers, names: Sequence[str]) -> Labels:
    """Returns the labels without the names that no row has."""
    used = np.flatnonzero(np.bincount(codes, minlength=1))
    return Labels(
        used.searchsorted(codes).astype(np.int32), [names[code] for code in used.tolist()]
    )
