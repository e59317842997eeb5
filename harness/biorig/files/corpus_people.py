"""Joins the people of a corpus to their details, and finds what does not fit."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from biorig.files.corpus import MAX_SAMPLES, CorpusTable
from biorig.files.tables import CrewRow, read_crew
from biorig.method.profile.quota import Quota
from biorig.method.verdict.oddities import Oddity
from biorig.method.vocabulary import Consent

Details = Mapping[str, str]


@dataclass(frozen=True)
class People:
    """The people of a corpus, in the order in which it first has them."""

    details: dict[str, Details] = field(default_factory=dict)  # by person
    _overruled: list[tuple[str, Details]] = field(default_factory=list)  # by an earlier row's
    _misfits: dict[Oddity, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, table: CorpusTable, rows: Iterable[tuple[str, str, Details]]) -> "People":
        """Takes the SUBJECT, the person and the details of each sample."""
        listed = read_crew(table.people, MAX_SAMPLES) if table.people else []
        known, people = {row.id: row.details for row in listed}, cls()
        person_of: dict[str, str] = {}
        for subject, person, own in rows:
            if not subject:  # an attack without a source
                continue
            if own:
                people._add(person, own)
            if subject not in person_of:
                person_of[subject] = person
                people._add(person, known.get(subject, {}))
                people._add(person, known.get(person, {}))
        if listed:
            people._misfits.update(_misfits(listed, person_of))
        return people

    def oddities(self, quotas: Sequence[Quota]) -> dict[Oddity, list[str]]:
        """Returns the ids that each oddity concerns."""
        in_two = (
            person
            for person, other in self._overruled
            for quota in quotas
            if quota.column.lower() in other
            and quota.group_of(other) != quota.group_of(self.details[person])
        )
        return self._misfits | {Oddity.TWO_GROUPS: list(dict.fromkeys(in_two))}

    def _add(self, person: str, details: Details) -> None:
        earlier = self.details.setdefault(person, details)
        if not details.items() <= earlier.items():
            self.details[person] = {**details, **earlier}
            self._overruled.append((person, details))


def _misfits(listed: list[CrewRow], person_of: dict[str, str]) -> dict[Oddity, list[str]]:
    people = dict.fromkeys(person_of.values())
    found = [(row, person_of.get(row.id, row.id)) for row in listed]
    used = [(row, person) for row, person in found if person in people]
    described = {person for _, person in used}
    # The table may call a person by any name, if it joins no SUBJECTs that the corpus keeps apart.
    corpus_people = Counter(name for name, _ in {(row.person, person) for row, person in used})
    refusing = (person for row, person in used if row.consent not in (None, Consent.GIVEN))
    return {
        Oddity.ABSENT: [row.id for row, person in found if person not in people],
        Oddity.UNDESCRIBED: [person for person in people if person not in described],
        Oddity.OTHER_PERSON: [row.id for row, _ in used if corpus_people[row.person] > 1],
        Oddity.NO_CONSENT: list(dict.fromkeys(refusing)),
    }
