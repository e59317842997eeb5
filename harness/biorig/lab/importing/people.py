"""The crew and the ARTEFACTs that a table names, and their pseudonyms."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from biorig.errors import NotAllowed
from biorig.files.attempts.refusals import Refusals
from biorig.files.attempts.rows import AttemptRow
from biorig.files.tables import ArtefactRow, CrewRow
from biorig.lab.core.pseudonyms import Pseudonyms
from biorig.lab.setup.create import NewEvaluation
from biorig.lab.setup.load import Setup

_ERASED = re.compile("[sa]-[0-9a-f]{16}")  # as an export names whom it no longer knows
_NOBODY = re.compile(r"#(n/?[avd]|.+[!?])|n/a|ditto|[\W_]*", re.IGNORECASE)  # or a cell's error
# What a spreadsheet or a typist adds to an id: 7.0, 007, S 7. A mark between two digits stays.
_PADDING = re.compile(r"(?<=\d)[.,]0+$|(?<!\d)0+(?=\d)|(?<!\d)[\s_.#'-]+|[\s_.#'-]+(?!\d)")


def crew_of(setup: Setup, rows: list[AttemptRow], refusals: Refusals) -> list[CrewRow]:
    """Returns the crew table, or without one the SUBJECTs that the rows name."""
    crew = {member.id.casefold(): member for member in setup.crew}
    people: dict[str, str] = {}
    named = [(row, row.subject, row.person) for row in rows]
    for row, id_, person in (*named, *((row, row.claim, None) for row in rows if row.claim)):
        if not (member := crew.get(id_.casefold())):
            if setup.crew and not _ERASED.fullmatch(id_):
                refusals.add([row.number], f"{id_!r} is not in the crew table")
                continue
            person = people.setdefault((person or id_).casefold(), person or id_)
            member = crew[id_.casefold()] = CrewRow(id_, person, False, None, {})
        if person and person.casefold() != member.person.casefold():
            refusals.add([row.number], f"{id_!r} is elsewhere a SUBJECT of {member.person!r}")
    if not setup.crew:
        subjects = [(row, id_) for row in rows for id_ in (row.subject, row.claim) if id_]
        _refuse_unclear(subjects, refusals, "SUBJECT")
        _refuse_unclear([(row, row.person) for row in rows if row.person], refusals, "person")
    return list(crew.values())


def _refuse_unclear(named: list[tuple[AttemptRow, str]], refusals: Refusals, what: str) -> None:
    """Refuses the ids that would count as one more, and may be nobody or somebody else."""
    firsts: dict[str, str] = {}

    @cache
    def fault(id_: str) -> str | None:
        if _NOBODY.fullmatch(id_):
            return f"{id_!r} names no {what}; write the id in each row"
        bare = _PADDING.sub("", unicodedata.normalize("NFKC", id_).casefold())
        if (first := firsts.setdefault(bare, id_)).casefold() == id_.casefold():
            return None
        cure = "write them alike, or give a crew table that has both"
        return f"{id_!r} and {first!r} may be the same {what}; {cure}"

    for row, id_ in named:
        if cause := fault(id_):
            refusals.add([row.number], cause)


def artefacts_of(setup: Setup, rows: list[AttemptRow]) -> list[ArtefactRow] | None:
    """Returns the register, or without one the ARTEFACTs that the rows name.

    Those are entered for each SUBJECT whom they attack, since a label may name them.
    """
    ids = {member.id.casefold(): member.id for member in setup.crew}
    settings = ((test.id, each) for test in setup.profile.attacks for each in test.settings)
    species = {(test, each.id): each.species_name for test, each in settings}

    def unlisted() -> Iterator[tuple[str, str, str]]:
        for row in rows:
            name = row.artefact and species.get((row.spot.test, row.spot.setting))
            is_new = row.artefact and (setup.artefacts is None or _ERASED.fullmatch(row.artefact))
            if name and row.artefact and is_new and row.spot.role.is_judged:
                yield row.artefact, name, ids[row.subject.casefold()]

    added = [ArtefactRow(*each, None, {}) for each in dict.fromkeys(unlisted())]
    return [*(setup.artefacts or ()), *added] if added else setup.artefacts


class Names:
    """Gives the journal's word for each name in a row."""

    def __init__(self, new: NewEvaluation) -> None:
        who, members = new.who, new.evaluation.roster.members
        self._pseudonyms = Pseudonyms(new.evaluation, who)
        self._subjects = {who[subject].id.casefold(): subject for subject in members}
        self._artefacts = {
            ((who[a.id].id if a.source else a.id).casefold(), a.species, a.source): a.id
            for a in new.evaluation.register.artefacts.values()
        }
        self.staff = cache(self._staff)

    def subject(self, id_: str) -> str:
        return self._subjects[id_.casefold()]

    def artefact(self, label: str, species: str, subject: str) -> str:
        for source in (subject, None):
            if id_ := self._artefacts.get((label.casefold(), species, source)):
                return id_
        raise NotAllowed(f"the register has no {species} ARTEFACT {label!r} for this SUBJECT")

    def _staff(self, name: str) -> str:
        """Returns the name of a tester or an ATTACKER, or its pseudonym if it is of the crew."""
        return self._pseudonyms.pseudonym_of(name) or name
