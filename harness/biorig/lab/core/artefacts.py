"""Entering ARTEFACTs in the register, whether they come by hand or from the lab's table."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain

from msgspec.structs import replace

from biorig.files.tables import ArtefactRow
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.pseudonyms import one_of
from biorig.method.events import Actor, Artefact, Reason, Registered
from biorig.method.state.evaluation import EvaluationState
from biorig.runner.recorder import now
from biorig.store.vault import Entry, Particulars, pseudonym

_GAP = "(?:, | |[_.-])"  # between the words of a name, in a file's name too


def labelled(evaluation: EvaluationState, who: Mapping[str, Particulars]) -> dict[str, Artefact]:
    """Returns the ARTEFACTs by the lab's own ids, casefolded. Those of the erased have none."""
    return {
        (who[each.id].id if each.source else each.id).casefold(): each
        for each in evaluation.register.artefacts.values()
        if each.id in who or not each.source
    }


def artefact_named(loaded: Loaded, label: str) -> Artefact:
    """Returns the ARTEFACT with that id of the lab's, or raises BadInput."""
    known = labelled(loaded.evaluation, loaded.who)
    return known[one_of("ARTEFACT", label, known)]


def source_of(loaded: Loaded, artefact: str) -> str | None:
    """Returns the crew id of the SUBJECT that an ARTEFACT is made from."""
    source = loaded.evaluation.register.artefacts[artefact].source
    return source and loaded.who[source].id


class Registration:
    """Gathers rows into one event, and into the entries that the vault needs with it."""

    def __init__(self, known: Mapping[str, Artefact], crew: Iterable[Entry]) -> None:
        self._known, self._crew = known, {entry.particulars.id: entry for entry in crew}
        self._new: list[Artefact] = []
        self.corrected: dict[str, Artefact] = {}  # by the lab's own id
        self.entries: list[Entry] = []

    def take(self, row: ArtefactRow, listed: Artefact | None = None) -> bool:
        """Takes what a row adds or corrects, and returns whether there was anything.

        What it leaves empty stays, and so does all if it says what it did when it was `listed`.
        """
        source = self._crew[row.source] if row.source else None
        method = _without_names(row.method, source.particulars) if source else row.method
        if not (known := self._known.get(row.id.casefold())):
            id_, subject = (pseudonym("a"), source.pseudonym) if source else (row.id, None)
            self._new.append(Artefact(id_, row.species, subject, row.made, row.cost, method))
            if source:
                label = Particulars(row.id, source.particulars.id, row.details)
                self.entries.append(Entry(id_, source.person, label))
            return True
        was = listed or known
        if row.cost in (None, was.cost) and method in ("", was.method):
            return False
        self.corrected[row.id] = replace(
            known, cost=row.cost or known.cost, method=method or known.method
        )
        return True

    def event(self, by: Actor, reason: Reason, by_hand: bool = False) -> Registered:
        return Registered(now(), by, reason, (*self._new,), (*self.corrected.values(),), by_hand)


def _without_names(method: str, source: Particulars) -> str:
    """Returns a method that does not name its source, since no erasure reaches the journal.

    One word of a name is left where it is in lower case, as "white" and "mark" may be.
    """
    names = [cell.split() for column, cell in source.details.items() if "name" in column]
    whole = [source.id], [source.person], *(each for each in (*names, [*chain(*names)]) if each[1:])
    forms = {f"(?i:{_GAP.join(map(re.escape, each))})" for each in whole if _is_name("".join(each))}
    words = filter(_is_name, chain(*names))
    forms |= {re.escape(form) for word in words for form in (word, word.upper(), word.title())}
    if not (name := "|".join(sorted(forms, key=len, reverse=True))):
        return method
    return re.sub(rf"(?<![^\W_])(?:{name})(?:{_GAP}(?:{name}))*(?![^\W_])", "the source", method)


def _is_name(word: str) -> bool:
    return len(word) > 1 and not word.isdigit()
