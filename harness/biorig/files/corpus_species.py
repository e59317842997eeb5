"""Tells from a manifest's row whether its file is bona fide, or an attack of which species."""

import re
from functools import cache

from biorig.files.formats.records import read_name
from biorig.method.profile.technology_test import species_key

MAX_SPECIES = 200
UNNAMED = "unnamed"  # the species of attacks that are only labelled as such

# Where a table has several names for one column, the first counts.
_NAMES = {
    "file": "file filename filepath path imagepath videopath image video sample",
    "subject": "subject subjectid source sourceid participant participantid person personid",
    "species": "species paispecies attackspecies attacktype paitype spooftype pai attack",
    "instrument": "instrument instrumentid artefact artefactid artifact artifactid paiid pai",
    "is_attack": "isattack isspoof attack spoof",
    "is_bona_fide": "isbonafide islive isreal bonafide live",
    "label": "label class groundtruth truth",
}
_FLAG_OF_ATTACKS = {"is_attack": True, "is_bona_fide": False}

_NOTHING = re.compile(r"[\u2013\u2014]?|n/?a|#n/a|nan|none|null")
_BONA_FIDE = re.compile(
    r"(bonafide|live|real|genuine|authentic|human)(face|person|presentation|sample|subject)?"
)
_ATTACK = re.compile(r"(presentation)?attack|spoof(ed)?|fake|pa")
_YES, _NO = {"1", "1.0", "true", "yes", "y"}, {"0", "0.0", "false", "no", "n"}


def usual_names(columns: list[str]) -> list[str]:
    """Returns a manifest's columns, with the usual name for each that has another."""
    keys, names = [*map(species_key, columns)], list(columns)
    for usual, others in _NAMES.items():
        if found := [name for name in others.split() if name in keys]:
            place = keys.index(found[0])
            keys[place], names[place] = "", usual
    return names


def names_nothing(cell: str) -> bool:
    return bool(_NOTHING.fullmatch(species_key(cell)))


def is_bona_fide(cell: str) -> bool:
    """Tells whether a cell is what a column of species has for a bona fide file."""
    return names_nothing(cell) or bool(_BONA_FIDE.fullmatch(species_key(cell)))


class Labelling:
    """Reads one manifest's rows. A species keeps the spelling that it first has."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}
        self._attacks_flag: bool | None = None  # what a column named label has for an attack
        self._judged = cache(self._judge)

    def take(self, cells: dict[str, str]) -> tuple[str, str]:
        """Removes a row's labels. Returns its species and instrument, both empty if bona fide."""
        columns = "species", "label", *_FLAG_OF_ATTACKS
        species = self._judged(*((each, cells.pop(each)) for each in columns if each in cells))
        instrument = cells.pop("instrument", "")
        if not instrument or is_bona_fide(instrument):
            return species, ""
        if not species:
            raise ValueError(
                f"it has the instrument {instrument[:60]!r} and no species; give both, or neither"
            )
        return species, read_name("instrument", instrument)

    def _judge(self, *cells: tuple[str, str]) -> str:
        if not cells:
            raise ValueError("the table needs a column named species, empty for bona fide files")
        species = self._species(*cells[0])
        for column, cell in cells[1:]:
            if not names_nothing(cell) and self._says_attack(column, cell, species) != bool(
                species
            ):
                meant = f"the species {species!r}" if species else "the species of a bona fide file"
                raise ValueError(
                    f"{column} is {cell[:60]!r}, which contradicts {meant}; correct one"
                )
        return species

    def _species(self, column: str, cell: str) -> str:
        """Returns the species by the first of a row's labels."""
        key = species_key(cell)
        if column in _FLAG_OF_ATTACKS and key in _YES | _NO:
            return UNNAMED if self._says_attack(column, cell, "") else ""
        if column in _FLAG_OF_ATTACKS and not key:
            raise ValueError(f"{column} is empty; write 1 or 0")
        if is_bona_fide(cell):
            return ""
        if key in _NO or (key in _YES and not (column == "species" and key == "1")):
            raise ValueError(
                f"{column} is {cell!r}, which could mean bona fide or attack; "
                "name each attack's species, and leave it empty for bona fide files"
            )
        if column != "species" and _ATTACK.fullmatch(key):
            return UNNAMED
        spelling = self._spellings.setdefault(key, read_name("species", cell))
        if len(self._spellings) > MAX_SPECIES:
            raise ValueError(f"over the limit of {MAX_SPECIES} species; is it the right column?")
        return spelling

    def _says_attack(self, column: str, cell: str, species: str) -> bool:
        """Reads a further label. A bare 1 and 0 may go either way, but the same in every row."""
        if (key := species_key(cell)) not in _YES | _NO:
            return not is_bona_fide(cell)
        if column in _FLAG_OF_ATTACKS:
            return (key in _YES) == _FLAG_OF_ATTACKS[column]
        if self._attacks_flag is None:
            self._attacks_flag = (key in _YES) == bool(species)
        return (key in _YES) == self._attacks_flag
