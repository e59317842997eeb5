"""Finds the role of each column of a score table, by the names that people and tools use."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl

from biorig.errors import Argument, BadInput

LINE = "line"
_LONGEST_NAME = 500
DISTANCES = ("distance", "distances", "dissimilarity", "distance_score", "hamming_distance")

# Where a table has several names for one role, the first counts.
ROLES = {
    role: names.split()
    for role, names in {
        "score": "score scores similarity similarity_score match_score matching_score "
        f"comparison_score {' '.join(DISTANCES)}",
        "reference": "bio_ref_subject_id reference_subject_id reference_subject ref_subject_id "
        "ref_subject gallery_subject claimed_id claimed reference_id reference ref_id ref "
        "gallery_id gallery enrolled_id enrolled subject_a subject_1 id_a id_1",
        "probe": "probe_subject_id probe_subject real_id real probe_id probe query_id query "
        "subject_b subject_2 id_b id_2 subject_id subject",
        "mated": "mated is_mated genuine is_genuine same same_person ground_truth label",
        "reference_person": "reference_person",
        "probe_person": "probe_person",
        "search": "search search_id probe_template_id probe_key probe_sample",
        "species": "probe_attack_type attack_type species",
        "bona_fide": "is_bonafide bona_fide is_bona_fide",
        "group": "group probe_group",
        "quality": "quality probe_quality",
    }.items()
}
_VAGUE_LABELS = ("class", "type", "comparison_type", "target", "truth")  # only if ids are lacking


@dataclass(frozen=True)
class Table:
    """A file's rows, in frames with a column for each role that it has and one for the line."""

    path: Path
    frames: Iterable[pl.DataFrame]
    distance: bool = False  # by the score column's name
    place: str = LINE
    notes: Sequence[str] = ()


@lru_cache(1024)
def normalised(name: str) -> str:
    """Returns a name without case, punctuation, or a unit in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", name[:_LONGEST_NAME].casefold())


def roles_in(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[int]]:
    """Returns the places of the columns that could fill each role. `chosen` names the user's."""
    places: dict[str, list[int]] = {}
    for place, name in enumerate(header):
        places.setdefault(normalised(name), []).append(place)
    found = {role: places.pop(normalised(name), []) for role, name in chosen.items()}

    def offer(role: str, names: Iterable[str]) -> None:
        offered = [places[name] for name in dict.fromkeys(map(normalised, names)) if name in places]
        if offered and role not in found:  # two score columns are never chosen between
            found[role] = [p for each in offered[: None if role == "score" else 1] for p in each]

    for role, names in ROLES.items():
        offer(role, names)
    if not {"reference", "probe"} <= found.keys():
        offer("mated", _VAGUE_LABELS)
    return {role: candidates for role, candidates in found.items() if candidates}


def columns_of(path: Path, header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """Returns the place of each role's column. Raises BadInput if one is missing or in doubt."""
    found = roles_in(header, chosen)
    for role in [*chosen, "score"]:
        if role not in found:
            raise BadInput(
                f"{path}: no column is named {chosen.get(role, role)!r}; give ",
                Argument("columns"),
                f" {role}=NAME with one of: {', '.join(header[:30])}",
            )
    for role, places in found.items():
        if len(places) > 1:
            raise BadInput(
                f"{path}: the columns {' and '.join(header[place] for place in places)} could "
                f"each be the {role}; keep one, or give ",
                Argument("columns"),
                f" {role}=NAME",
            )
    return {role: place for role, (place,) in found.items()}


def names_distances(name: str) -> bool:
    """Tells whether a score column's name says that lower is more alike."""
    return normalised(name) in map(normalised, DISTANCES)
