"""Finds which header of a table gives what."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import get_close_matches

from biorig.files.attempts.layout import Column, Layout

_ALSO = {
    Column.SUBJECT: "subjectid subjectno participant participantid volunteer user userid",
    Column.OUTCOME: "result decision accepted matched match unlocked",
    Column.TEST: "testid type testtype",
    Column.SETTING: "settingid species paispecies",
    Column.TRIAL: "trialno trialnr trialnumber",
    Column.ATTEMPT: "attemptno attemptnr attemptnumber try",
    Column.CLAIM: "claims claimed claimedid claimedidentity",
    Column.STARTED_AT: "day date time timestamp datetime",
    Column.REASON: "comment comments note notes remark remarks",
    Column.KEYED_BY: "tester",
    Column.ARTEFACT: "artifact",
}


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name


_JOINED = (Column.STARTED_AT, Column.REASON)  # a day and its time may stand apart, and so may notes
_ALSO_FITS = {Column.PERSON: Column.SUBJECT, Column.OUTCOME: Column.RULING}  # as "Decision" may
_EXACT = {_letters(column): column for column in Column}
_KNOWN = _EXACT | {name: column for column, names in _ALSO.items() for name in names.split()}


class Headers:
    """A header row, and the places of each column's cells. `faults` says what is unclear.

    `also` has the further names that are known in this kind of job.
    """

    def __init__(self, names: list[str], layout: Layout, also: Mapping[str, Column]) -> None:
        self.names, self._known = names, {**_KNOWN, **also}
        self.places: dict[Column, list[int]] = {}
        self.faults: list[str] = []
        for column, chosen in layout.columns.items():
            if places := [at for name in chosen for at in self._find(name)]:
                self.places[column] = places
        taken = {at for places in self.places.values() for at in places}
        taken.update(at for name in layout.ignore for at in self._find(name, all_=True))
        free = {at: _letters(name) for at, name in enumerate(names) if name and at not in taken}
        self._recognise(free, layout)
        self.faults += self._unclear(free, layout)
        if Column.SIMULATED in self.overridden.values():
            self.faults.append("the column simulated cannot be set aside")

    @staticmethod
    def are_in(cells: list[str], layout: Layout, also: Mapping[str, Column]) -> bool:
        """Whether a row is the header, because two of its cells name columns."""
        chosen = {_letters(name) for names in layout.columns.values() for name in names}
        return len({*map(_letters, cells)} & {*_KNOWN, *also, *chosen}) > 1

    @property
    def overridden(self) -> dict[int, Column]:
        """The places of the headers that name a column, and are not read as that."""
        named = ((at, self._known.get(_letters(name))) for at, name in enumerate(self.names))
        return {
            at: column
            for at, column in named
            if column and at not in self.places.get(column, ())
            if at not in self.places.get(_ALSO_FITS.get(column, column), ())
        }

    @property
    def ignored(self) -> list[str]:
        read = {at for places in self.places.values() for at in places}
        return [name for at, name in enumerate(self.names) if name and at not in read]

    @property
    def are_an_exports(self) -> bool:
        """Whether they are those that every export has, and `asked` is read from its own."""
        asked = self.of(Column.ASKED)
        return {"seq", "started_at", "simulated"} <= {*self.names} and asked in ((), ("asked",))

    def of(self, column: Column) -> tuple[str, ...]:
        return tuple(self.names[at] for at in self.places.get(column, ()))

    def _find(self, name: str, all_: bool = False) -> list[int]:
        for key in (str, _letters):
            if places := [at for at, each in enumerate(self.names) if key(each) == key(name)]:
                if places[1:] and not all_:
                    self.faults.append(f"two columns are named {name!r}; rename one")
                return places
        self.faults.append(f"no column is named {name!r}")
        return []

    def _recognise(self, free: dict[int, str], layout: Layout) -> None:
        found = defaultdict(list)
        for at, name in free.items():
            if (column := self._known.get(name)) and column not in layout.columns:
                found[column].append(at)
        if not (found.get(Column.SUBJECT) or Column.SUBJECT in self.places):
            found[Column.SUBJECT] = found.pop(Column.PERSON, [])
        for column, places in found.items():
            if column not in _JOINED:
                # A lab's "Outcome" may only say that the ATTEMPT went as planned.
                exact = [at for at in places if free[at] in _EXACT and column is not Column.OUTCOME]
                places = exact or places
                if places[1:]:
                    rivals = " and ".join(repr(self.names[at]) for at in places)
                    self.faults.append(f"{rivals} could each give {column}; map one to it")
            if places:
                self.places[column] = places

    def _unclear(self, free: dict[int, str], layout: Layout) -> Iterator[str]:
        for column in layout.constants.keys() & {Column.OUTCOME, Column.ASKED}:
            yield f"{column} cannot be a constant, since it is observed; map a column to it"
        for column in layout.constants.keys() & self.places.keys():
            yield f"{column} has both a constant and the column {self.of(column)[0]!r}; keep one"
        absent = {_letters(c): c for c in Column if c not in self.places | layout.constants}
        for column in {Column.SUBJECT, Column.OUTCOME}.intersection(absent.values()):
            yield f"no column is known to give the {column}; map one to {column}"
        for at, name in free.items():
            if name not in self._known and (near := get_close_matches(name, absent, 1, 0.85)):
                yield f"is {self.names[at]!r} meant to give {absent[near[0]]}? Map it, or ignore it"
