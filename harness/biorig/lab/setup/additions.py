"""What an evaluation's first event freezes of its files, and what has been added to them since."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from biorig.errors import BadInput
from biorig.files.tables import CrewRow
from biorig.lab.core.artefacts import Registration, labelled
from biorig.lab.core.descriptions import described
from biorig.lab.core.groups import grouping
from biorig.lab.core.loaded import Loaded
from biorig.lab.setup.describing import describing, in_words, without_stale
from biorig.lab.setup.load import Setup
from biorig.method import events
from biorig.method.authority import admit
from biorig.method.events import Actor, AnyAmendment, Created, Member, Reason
from biorig.method.profile.revision import differences, loosenings
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.groups import crew_groups
from biorig.method.state.technology import simulated_corpora
from biorig.method.vocabulary import RULES, Cause, Consent
from biorig.runner.recorder import now
from biorig.runner.technology.setup import TechnologySetup
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Notebook
from biorig.store.vault import Entry, Particulars, pseudonym, sealing

MAX_CHANGES_SHOWN = 10

_AS_LISTED = Reason(Cause.TABLE)


def freeze(setup: Setup, by: Actor) -> tuple[Created, list[Entry]]:
    """Returns the first event, and for the vault, who each of its pseudonyms is."""
    crew, entries = enlist(setup.crew, {})
    created = Created(
        at=now(),
        by=by,
        id=setup.file.id,
        level=setup.file.level,
        profile=setup.profile.frozen(),
        toe=setup.file.toe,
        bench=setup.wiring.frozen,
        traits=setup.wiring.traits,
        crew=crew,
        technology_setup=setup.technology_setup.frozen(),
        baseline=setup.file.baseline,
        repeat_after_days=setup.file.repeat_after_days,
        rules=RULES,
    )
    return created, entries


def enlist(rows: list[CrewRow], known: dict[str, str]) -> tuple[tuple[Member, ...], list[Entry]]:
    """Returns those rows as members with new pseudonyms, and the vault's entries for them."""
    people = defaultdict(lambda: pseudonym("p"), known)
    crew = {
        Member(pseudonym("s"), people[row.person], row.evaluator, row.consent or Consent.GIVEN): row
        for row in rows
    }
    entries = [Entry(m.subject, m.person, particulars_of(row)) for m, row in crew.items()]
    return tuple(crew), entries


def particulars_of(row: CrewRow) -> Particulars:
    return Particulars(row.id, row.person, row.details, row.consent_from)


def technology_changes(
    evaluation: EvaluationState, technology_setup: TechnologySetup
) -> Iterator[str]:
    now_ = technology_setup.frozen()
    for key, frozen in evaluation.technology_setup.items():
        yield from differences(frozen, now_.get(key), key)
    if not evaluation.simulated:  # or a real FAIL could be passed off as a rehearsal
        added = simulated_corpora(now_)
        yield from (f"corpus {name} is simulated, and the evaluation is real" for name in added)


def refuse_changes(
    path: Path,
    id_: str,
    changes: list[str],
    cure: str = "Undo that to resume, or give a new id to start afresh.",
) -> None:
    """Raises BadInput that lists the changes, if there are any."""
    if changes:
        raise BadInput(
            f"{path}: evaluation {id_!r} has begun, and its definition has changed since:\n"
            + "".join(f"  {change}\n" for change in _in_brief(changes))
            + cure
        )


def _in_brief(changes: list[str]) -> list[str]:
    more = len(changes) - MAX_CHANGES_SHOWN
    return [*changes[:MAX_CHANGES_SHOWN], f"and {more} more"] if more > 0 else changes


@dataclass
class Additions:
    """What the files say that the journal does not."""

    events: list[AnyAmendment] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)  # for the vault
    # In words, those of them that take an evaluator and a reason.
    substantial: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # about the ARTEFACTs among them

    def stage(self, loaded: Loaded) -> None:
        """Applies them, so that the next commit has the events and the vault's entries."""
        for event in self.events:
            loaded.recorder.note(event, admit)
        if self.entries:
            journal = loaded.journal
            keys = journal.person_keys()
            journal.attach(*sealing(journal.store.key, journal.key, keys, self.entries))
            loaded.who.update((entry.pseudonym, entry.particulars) for entry in self.entries)
        if self.events:
            for grouped in grouping(loaded.evaluation, loaded.who, self.events[0].by):
                loaded.recorder.note(grouped, admit)


class FileComparison:
    """The files beside the journal. Making one refuses files in which a frozen part changed."""

    def __init__(
        self,
        setup: Setup,
        evaluation: EvaluationState,
        who: Mapping[str, Particulars],
        journal: Journal | None = None,  # None for one that is not stored yet
    ) -> None:
        self._setup, self._evaluation, self._who, self._journal = setup, evaluation, who, journal
        roster = evaluation.roster
        self._subjects = {who[s].id: s for s in roster.members if s in who}
        self._people = {who[s].person: roster.person[s] for s in self._subjects.values()}
        self._artefacts = labelled(evaluation, who)
        self.recruits = [row for row in setup.crew if row.id not in self._subjects]
        self._refuse_frozen_changes()
        setup.refuse_ungrouped({id_ for id_, s in self._subjects.items() if roster.has_left(s)})

    def additions(self, notebook: Notebook, by: Actor, reason: Reason | None = None) -> Additions:
        """Returns what the files add. Without a reason, corrected details are left for later."""
        setup, evaluation, additions = self._setup, self._evaluation, Additions()
        crew, additions.entries = enlist(self.recruits, self._people)
        why = reason or _AS_LISTED
        if crew:
            additions.events.append(events.Recruited(now(), by, why, crew))
            additions.substantial += [f"crew {row.id!r} was added" for row in self.recruits]
        if reason is not None:
            self._corrections(additions, by, why)
        else:
            additions.substantial += self._changed_groups()
        if setup.profile != evaluation.profile:
            was, profile = (
                each.model_dump(mode="json") for each in (evaluation.profile, setup.profile)
            )
            additions.substantial += differences(was, profile, "profile")
            profile = setup.profile.frozen()
            additions.events.append(
                events.Revised(now(), by, why, profile, setup.technology_setup.frozen())
            )
        self._descriptions(additions, notebook, by, why)
        order = setup.file.order
        if (order.nesting, order.overlap_phases) != (evaluation.nesting, evaluation.overlap_phases):
            if order.justification:
                why = notebook.reason(reason.cause if reason else Cause.OTHER, order.justification)
            additions.events.append(
                events.Reordered(now(), by, why, order.nesting, order.overlap_phases)
            )
            additions.substantial.append("[order] has changed")
        self._consents(additions, by)
        self._register(additions, by, why)
        return additions

    def _refuse_frozen_changes(self) -> None:
        setup = self._setup
        by_field = {
            "bench": list(self._changed_keys()),  # a request can change no other of them
            "profile": list(loosenings(self._evaluation.profile, setup.profile)),
            "crew": list(self._changed_crew()),
            "artefacts": list(self._changed_artefacts()),
        }
        if not setup.is_sent:
            refuse_changes(setup.path, setup.file.id, [*chain(*by_field.values())])
        for name, changes in by_field.items():
            if changes:
                told = "; ".join(_in_brief(changes))
                raise setup.refusal(name, f"this changes what the evaluation has frozen: {told}")

    def _changed_keys(self) -> Iterator[str]:
        setup, evaluation = self._setup, self._evaluation
        created = evaluation.created
        was: dict[str, Any] = {
            "level": str(created.level),
            "toe": created.toe,
            "bench": created.bench,
        }
        bench = created.bench if evaluation.table else setup.wiring.frozen  # an import uses none
        yield from differences(
            was, {"level": str(setup.file.level), "toe": setup.file.toe, "bench": bench}
        )
        for key in ("baseline", "repeat_after_days"):
            yield from differences(getattr(created, key), getattr(setup.file, key), key)
        yield from technology_changes(evaluation, setup.technology_setup)

    def _changed_crew(self) -> Iterator[str]:
        roster, who = self._evaluation.roster, self._who
        rows = {row.id: row for row in self._setup.crew}
        for id_, subject in self._subjects.items():
            if row := rows.get(id_):
                was = {
                    "person": who[subject].person,
                    "evaluator": roster.members[subject].evaluator,
                }
                now_ = {"person": row.person, "evaluator": row.evaluator}
                yield from differences(was, now_, f"crew {id_!r}")
            elif not (roster.has_left(subject) or self._evaluation.table):  # which named them
                yield f"crew {id_!r} was removed"
        if roster.begun:
            frozen = "; a criterion judges that group, so it is frozen once anyone has presented"
            yield from (change + frozen for change in self._changed_groups())
        for row in self.recruits:
            fellows = roster.subjects.get(self._people.get(row.person, ""), ())
            if row.evaluator and fellows and not any(roster.members[s].evaluator for s in fellows):
                yield f"crew {row.id!r} marks an existing crew member as an evaluator"

    def _changed_groups(self) -> Iterator[str]:
        """Yields each person whom the table puts in another of the judged groups than it did."""
        profile, setup = self._evaluation.profile, self._setup
        known = {id_: self._who[subject] for id_, subject in self._subjects.items()}
        staying = [
            member
            for member in setup.members
            if member.subject in known
            and not self._evaluation.roster.has_left(self._subjects[member.subject])
        ]
        was = crew_groups(profile, staying, {id_: each.details for id_, each in known.items()})
        for column, people in crew_groups(profile, staying, setup.details).items():
            for person, group in people.items():
                yield from differences(was[column][person], group, f"crew {person!r} > {column}")

    def _changed_artefacts(self) -> Iterator[str]:
        for row in self._setup.artefacts or ():
            if known := self._artefacts.get(row.id.casefold()):
                source = known.source and self._who[known.source].id
                was = {"species": known.species, "source": source, "made": f"{known.made}"}
                now_ = {"species": row.species, "source": row.source, "made": f"{row.made}"}
                yield from differences(was, now_, f"ARTEFACT {row.id!r}")

    def _corrections(self, additions: Additions, by: Actor, why: Reason) -> None:
        entries = [
            Entry(subject, self._evaluation.roster.person[subject], particulars_of(row))
            for row in self._setup.crew
            if (subject := self._subjects.get(row.id)) and row.details != self._who[subject].details
        ]
        if entries:
            additions.entries += entries
            additions.events.append(
                events.Corrected(now(), by, why, tuple(e.pseudonym for e in entries))
            )
            additions.substantial += [
                f"crew {e.particulars.id!r} has other details" for e in entries
            ]

    def _descriptions(
        self, additions: Additions, notebook: Notebook, by: Actor, why: Reason
    ) -> None:
        """Adds the tables that differ. One that the file leaves out stays as it is."""
        for name, table in self._setup.file.descriptions.items():
            was = described(self._journal, name) if self._journal else {}
            table = without_stale(self._journal, name, table) if self._journal else table
            if table != was or name not in self._evaluation.described:
                event = describing(self._evaluation, notebook, name, was, table, by, why)
                additions.events.append(replace(event, from_file=True))
                additions.substantial += [*in_words(name, was, table)] or [f"[{name}] was added"]

    def _consents(self, additions: Additions, by: Actor) -> None:
        """Adds the consents that have changed. A withdrawal stands, whatever the table says."""
        recorded = self._evaluation.roster.consent
        listed = {self._people.get(row.person): row.consent for row in self._setup.crew}
        for person, consent in listed.items():
            if person and consent and recorded[person] not in (consent, Consent.WITHDRAWN):
                additions.events.append(events.Consented(now(), by, _AS_LISTED, person, consent))
        self._days_of_consent(additions, by)

    def _days_of_consent(self, additions: Additions, by: Actor) -> None:
        corrected = {entry.pseudonym for entry in additions.entries}
        told = {event.person for event in additions.events if isinstance(event, events.Consented)}
        for row in self._setup.crew:
            if not row.consent or not (subject := self._subjects.get(row.id)):
                continue
            person, was = self._people[row.person], self._who[subject]
            if was.consent_from == row.consent_from or self._evaluation.roster.has_left(subject):
                continue
            if subject not in corrected:
                redated = replace(was, consent_from=row.consent_from)
                additions.entries.append(Entry(subject, person, redated))
            if person not in told:  # the vault never changes without an event
                additions.events.append(
                    events.Consented(now(), by, _AS_LISTED, person, row.consent)
                )
                told.add(person)

    def _register(self, additions: Additions, by: Actor, why: Reason) -> None:
        if self._setup.artefacts is None:
            return
        evaluation, register = self._evaluation, self._evaluation.register
        people = evaluation.roster.person
        crew = [Entry(s, people[s], self._who[s]) for s in self._subjects.values()]
        registration = Registration(self._artefacts, [*crew, *additions.entries])
        changed = []
        for row in self._setup.artefacts:
            known = self._artefacts.get(row.id.casefold())
            if registration.take(row, register.listed.get(known.id) if known else None):
                changed.append(row)
        repriced = [
            f"the cost of ARTEFACT {label!r} was {register.artefacts[each.id].cost} when it was "
            f"used, and is now {each.cost}"
            for label, each in registration.corrected.items()
            if register.changes_a_used_cost(each)
        ]
        if changed or not register.is_kept:
            additions.events.append(registration.event(by, why if repriced else _AS_LISTED))
            additions.entries += registration.entries
            additions.substantial += repriced
            additions.cautions += self._setup.register_cautions(changed)
