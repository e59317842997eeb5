"""Registering one ARTEFACT by hand, and correcting its cost or its method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from typing import TypeVar

from biorig.errors import Argument, BadInput, NotAllowed, concerning
from biorig.files.formats.records import read_date
from biorig.files.tables import ArtefactRow, read_method
from biorig.lab.change.submit import Change
from biorig.lab.core.artefacts import Registration, artefact_named, labelled, source_of
from biorig.lab.core.illustrations import species_named
from biorig.lab.core.kept_artefact import KeptArtefact, kept_in
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.reasons import Why, named
from biorig.lab.setup.additions import Additions
from biorig.method.cost import Cost
from biorig.method.outdated import refuse_if_outdated
from biorig.method.vocabulary import Cause
from biorig.store.vault import Entry

T = TypeVar("T")


@dataclass(frozen=True)
class RegisterArtefact(Change[KeptArtefact]):
    """Registers an ARTEFACT under an id of the lab's, and returns it.

    `source` is the SUBJECT that it copies; without one, it serves with anybody.
    """

    id: str
    species: str
    source: str | None = None
    cost: str | float | None = None  # such as "12,50 EUR"
    method: str = ""  # how it was made
    made: str | date | None = None

    def stage(self, loaded: Loaded, why: Why) -> KeptArtefact:
        label = named("id", self.id)
        if label.casefold() in labelled(loaded.evaluation, loaded.who):
            raise NotAllowed(f"{label!r} is registered already; give another id", field="id")
        with concerning("species"):
            species = species_named(loaded.evaluation.profile, self.species)
        made = _read("made", lambda day: read_date("the day", day), self.made)
        row = ArtefactRow(label, species, self._source(loaded), made, {})
        return _enter(loaded, why, row, self.cost, self.method)

    def _source(self, loaded: Loaded) -> str | None:
        if self.source is None:
            return None
        with concerning("source"):
            subject, *others = loaded.pseudonyms.subjects(self.source)
            if others:
                raise BadInput(f"{self.source} is several SUBJECTs; give the id of one")
            has_left = loaded.evaluation.roster.has_left(subject)
            NotAllowed.unless(not has_left, f"{self.source} has withdrawn consent")
        return loaded.who[subject].id


@dataclass(frozen=True)
class CorrectArtefact(Change[KeptArtefact]):
    """Enters or corrects an ARTEFACT's cost or method, and returns it. What is left out stays.

    To change the cost of one that was used takes an evaluator and a reason, and is disclosed.
    """

    id: str
    cost: str | float | None = None
    method: str = ""

    def stage(self, loaded: Loaded, why: Why) -> KeptArtefact:
        with concerning("id"):
            known = artefact_named(loaded, self.id)
        label, source = loaded.ids.get(known.id, known.id), source_of(loaded, known.id)
        row = ArtefactRow(label, known.species, source, known.made, {})
        return _enter(loaded, why, row, self.cost, self.method)


def _enter(loaded: Loaded, why: Why, row: ArtefactRow, cost: object, method: str) -> KeptArtefact:
    """Stages a row, with the cost and the method that were typed."""
    method = _read("method", read_method, method) or ""
    row = replace(row, cost=_read("cost", Cost.read, cost), method=method)
    evaluation, who = loaded.evaluation, loaded.who
    refuse_if_outdated(evaluation, why.actor, why.seen)
    crew = (Entry(s, person, who[s]) for s, person in evaluation.roster.person.items() if s in who)
    registration = Registration(labelled(evaluation, who), crew)
    if not registration.take(row):
        keys = Argument("cost"), " or ", Argument("method")
        raise BadInput("nothing would change; give another ", *keys)
    is_repriced = any(map(evaluation.register.changes_a_used_cost, registration.corrected.values()))
    usual = Cause.MISTAKE if registration.corrected else Cause.OTHER
    stamp = why.stamp(loaded.notebook, usual, needs_reason=is_repriced)
    Additions([registration.event(**stamp, by_hand=True)], registration.entries).stage(loaded)
    return next(each for each in kept_in(loaded) if each.id == row.id)


def _read(field: str, read: Callable[[str], T], given: object) -> T | None:
    """Returns what was typed into that argument, or None if nothing was."""
    try:
        return None if given in (None, "") else read(str(given))
    except ValueError as error:
        raise BadInput(str(error), field=field) from None
