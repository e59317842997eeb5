"""Finding the journal's pseudonyms and ids from the names that a user types."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping

from biorig.errors import BadInput
from biorig.method.profile.fields import suggestion
from biorig.method.state.evaluation import EvaluationState
from biorig.store.vault import Particulars

_TELLING = 6  # characters; fewer would be found in some pseudonyms by chance


class Pseudonyms:
    """The pseudonyms of a crew, by the ids of its table in any case."""

    def __init__(self, evaluation: EvaluationState, who: Mapping[str, Particulars]) -> None:
        self._roster = evaluation.roster
        crew = {subject: who[subject] for subject in evaluation.roster.members if subject in who}
        self._crew = crew
        self._subjects = {_folded(each.id): subject for subject, each in crew.items()}
        self._people = {_folded(each.person): self._roster.person[s] for s, each in crew.items()}

    def subjects(self, name: str) -> list[str]:
        """Returns one SUBJECT by its id, or all of a person's."""
        if subject := self._subjects.get(_folded(name)):
            return [subject]
        return self._roster.subjects[self.person(name)]

    def person(self, name: str) -> str:
        """Returns a person by their own id, or by that of one of their SUBJECTs."""
        by_subject = self._roster.person.get(self._subjects.get(_folded(name), ""))
        found = {self._people.get(_folded(name)), by_subject} - {None}
        if len(found) > 1:
            raise BadInput(f"{name!r} is one person, and also another's SUBJECT; use another id")
        if not found or not (person := found.pop()):
            raise BadInput(
                f"nobody in the crew is {name!r}; give an id or person of the crew table"
            )
        return person

    def people(self, names: Iterable[str]) -> tuple[str, ...]:
        """Returns those people. A name may be a list with commas, unless it is somebody's id."""
        whole = self._subjects.keys() | self._people.keys()
        lists = ([name] if _folded(name) in whole else name.split(",") for name in names)
        return tuple({self.person(name): None for each in lists for name in each if name.strip()})

    def search(self, text: str) -> set[str]:
        """Returns the SUBJECT with that id, or else those with it in their id, person or pseudonym.

        Made without particulars, it finds by pseudonym alone.
        """
        if subject := self._subjects.get(wanted := _folded(text)):
            return {subject}

        def is_found(subject: str) -> bool:
            if not (row := self._crew.get(subject)):
                return wanted in subject
            names = row.id, row.person, subject if len(wanted) >= _TELLING else ""
            return any(wanted in _folded(name) for name in names)

        return set(filter(is_found, self._roster.members))

    def pseudonym_of(self, name: str) -> str | None:
        """Returns a SUBJECT's pseudonym if the whole text names one person of the crew."""
        if name in self._roster.members:
            return name
        if subject := self._subjects.get(_folded(name)):
            return subject
        wanted = _words(name)
        found = [subject for subject, row in self._crew.items() if wanted in _names(row)]
        return found[0] if len({self._roster.person[s] for s in found}) == 1 else None

    def may_be(self, person: str, name: str) -> bool:
        """Whether a name of staff is one of that person's ids or names, or a part of one."""
        rows = (self._crew[subject] for subject in self._roster.subjects[person])
        wholes = {whole for row in rows for whole in _names(row)}
        return _words(name) in wholes | {(word,) for whole in wholes for word in whole}


def _names(row: Particulars) -> set[tuple[str, ...]]:
    """Returns the names in a row. One may span columns, or stand under any heading."""
    parts = [cell for column, cell in row.details.items() if "name" in column]
    others = (
        cell
        for cell in row.details.values()
        if "@" in cell or (cell.istitle() and len(cell.split()) > 1)
    )
    return {_words(name) for name in (row.id, row.person, " ".join(parts), *parts, *others)}


def _words(text: str) -> tuple[str, ...]:
    """Returns a name's words, sorted, so that "Berg, Anna" is Anna Berg."""
    return tuple(sorted(_folded(text).replace(",", " ").split()))


def one_of(word: str, name: str, known: Collection[str]) -> str:
    """Returns the id of a TEST or SETTING, which may be typed in any case if that is clear."""
    alike = [each for each in known if _folded(each) == _folded(name)]
    if name in known or len(alike) == 1:
        return name if name in known else alike[0]
    raise BadInput(f"there is no {word} {name!r}; {suggestion(name, known)}")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()
