"""Finds the role of each column of a score table, and parses its cells. It guesses at nothing."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl

from biorig.errors import Argument, BadInput
from biorig.stats.arrays import Flags, Floats, Numbers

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

NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|[-+]?inf", re.I)
_NO_SCORE = (
    r"(?i)^(|-|n/?a|[-+]?nan|null|none|fta|fte|#(n/a|div/0!|value!|num!|ref!|name\?|null!))$"
)
_YES = {"1", "true", "yes", "y", "mated", "mate", "genuine", "gen", "target", "same", "match"}
_NO = {"0", "false", "no", "n", "nonmated", "nonmate", "impostor", "imposter", "imp", "nontarget"}
_TRUTH = dict.fromkeys([*_YES, "bonafide"], True) | dict.fromkeys(
    [*_NO, "different", "nonmatch", "attack"], False
)
_SLIPS = re.compile(r"^0+(?=\d)|\.0*$|\x1b\[[\d;]*m|[\x00-\x1f\u200b\ufeff]")
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean"}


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


class Cells:
    """Reads a batch of rows column by column. A bad cell raises BadInput with its line."""

    def __init__(self, table: Table, frame: pl.DataFrame) -> None:
        self._table = table
        self._frame = frame

    def refuse(self, role: str, wrong: Flags | pl.Series, why: str) -> NoReturn:
        row = self._frame.filter(pl.Series(wrong)).row(0, named=True)
        cell = "" if row[role] is None else str(row[role])[:60]
        raise BadInput(f"{self._table.path}: {self._table.place} {row[LINE]}: {cell!r} {why}")

    def numbers(self, role: str) -> Floats:
        """Returns a column's numbers, with NaN where a cell is empty or says that it has none."""
        cells = self._frame[role]
        if not cells.dtype.is_numeric():
            cells = self._parsed(role, cells.cast(pl.String))
        return cells.cast(pl.Float64).to_numpy()

    def _parsed(self, role: str, cells: pl.Series) -> pl.Series:
        cells = cells.str.strip_chars().str.strip_chars('"').str.replace("\N{MINUS SIGN}", "-")
        numbers = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
        if (wrong := numbers.is_null() & ~cells.str.contains(_NO_SCORE)).any():
            self.refuse(role, wrong, f"is not a {role}; write a plain number, or leave it empty")
        if (commas := cells.str.contains(",", literal=True)).any():
            grouped = cells.str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$")
            if cells.str.contains(".", literal=True).any() or not (commas & ~grouped).any():
                self.refuse(role, commas, "has a comma that may mark thousands; use decimal points")
        return numbers

    def flags(self, role: str) -> Flags:
        """Returns a column of yes or no, such as `mated`."""
        words, codes = self._distinct(role)
        meant = [_truth(word) for word in words]
        if None in meant:
            unknown = np.array([truth is None for truth in meant])[codes]
            self.refuse(role, unknown, f"does not say whether the row is {role}; write 1 or 0")
        if "0" in words and "-1" in words:
            negative = codes == words.index("-1")
            self.refuse(
                role, negative, "stands beside 0, and one of them may mean unknown; use one"
            )
        return np.array(meant, bool)[codes]

    def names(self, role: str, known: dict[str, int], needed: bool) -> Numbers:
        """Returns each row's name as its number in `known`, to which it adds new names."""
        names, codes = self._distinct(role)
        if needed and any(wrong := [not name or name.casefold() in _SUMMARIES for name in names]):
            why = f"is no {role} id; fill it in, or remove the row if it is not a comparison"
            self.refuse(role, np.array(wrong)[codes], why)
        return np.array([known.setdefault(name, len(known)) for name in names], np.int32)[codes]

    def _distinct(self, role: str) -> tuple[list[str], Numbers]:
        cells = self._frame[role].cast(pl.String).fill_null("")
        if self._frame[role].dtype.is_float():  # as pandas leaves whole numbers
            cells = cells.str.strip_suffix(".0").replace("NaN", "")
        distinct = cells.unique()
        codes = cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return [unicodedata.normalize("NFC", n.strip().strip('"')) for n in distinct], codes


def _truth(word: str) -> bool | None:
    if number := re.fullmatch(r"([-+]?[01])([.,]0*)?", word):
        return int(number[1]) == 1
    return None if re.search(r"\d", word) else _TRUTH.get(normalised(word))


def without_slips(name: str) -> str:
    """Returns an id without the case, zeros and marks that a hand or a spreadsheet may alter."""
    return _SLIPS.sub("", unicodedata.normalize("NFKC", name).casefold())


def is_score(cell: str) -> bool:
    """Tells whether a cell is a number, or a word for a missing score."""
    return bool(NUMBER.fullmatch(cell) or re.fullmatch(_NO_SCORE, cell))
