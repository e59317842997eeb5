"""The crew as it stands, and what is still due for each of its SUBJECTs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from biorig.files.formats import records
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.events import Actor, Consented, Reason
from biorig.method.plan.outstanding import Outstanding, to_enrol
from biorig.method.plan.outstanding import outstanding as blocks_due
from biorig.method.profile.quota import by_person, make_up
from biorig.method.state.crew import Roster
from biorig.method.state.evaluation import Attendance
from biorig.method.status import GroupShare
from biorig.method.vocabulary import Cause, Consent, State
from biorig.runner.recorder import now
from biorig.store.vault import Particulars


@dataclass(frozen=True)
class Overview:
    """Who and what is still due."""

    blocks: list[Outstanding]
    reserves: list[str]  # SUBJECTs with a seat in no TEST
    could_not_enrol: list[str]
    have_left: list[str]  # SUBJECTs whose person has withdrawn consent, and is not erased
    lack_consent: list[str]  # so far
    pending: int  # TRIALs that wait for an OPERATOR
    open_points: int
    make_up: list[GroupShare]  # of the people who have a seat
    to_enrol: list[str]  # SUBJECTs for whose enrolment the others' non-mated TRIALs wait
    consent_from: dict[str, date]  # of those who lack consent only because it is dated later


@dataclass(frozen=True)
class CrewMember:
    id: str
    person: str
    pseudonym: str
    consent: Consent
    consent_from: date | None  # where the table dated it in the future
    evaluator: bool
    enrolled: bool
    details: dict[str, str] | None  # for evaluators only


def consent_today(person: str, roster: Roster, who: Mapping[str, Particulars]) -> Consent:
    """Returns the recorded consent, or one that the table dated later and whose day has come."""
    if (recorded := roster.consent[person]) is not Consent.MISSING:
        return recorded
    days = (who[s].consent_from if s in who else None for s in roster.subjects[person])
    return Consent.GIVEN if all(day and day <= records.today() for day in days) else recorded


def come_due(roster: Roster, who: Mapping[str, Particulars], by: Actor) -> list[Consented]:
    """Returns the events that record the consents whose day has come."""
    return [
        Consented(now(), by, Reason(Cause.TABLE), person, Consent.GIVEN)
        for person, recorded in roster.consent.items()
        if consent_today(person, roster, who) is not recorded
    ]


def outstanding(stored: StoredEvaluation, people: Sequence[str] | None = None) -> Overview:
    """Returns who and what is still due: for everybody, or only for those people."""
    with stored.loaded() as loaded:
        evaluation = loaded.evaluation
        chosen = (
            evaluation.roster.subjects if people is None else set(loaded.pseudonyms.people(people))
        )
        return _overview(loaded, chosen)


def _overview(loaded: Loaded, chosen: Collection[str]) -> Overview:
    evaluation, ids, status = loaded.evaluation, loaded.ids, loaded.status()
    everybody = Attendance()
    due = (
        [] if evaluation.state is State.ABORTED else list(blocks_due(evaluation, now(), everybody))
    )
    panels = [progress.panel for progress in evaluation.tests.values()]
    seated = {subject for panel in panels for subject in panel.seat_of}
    spare = {subject for panel in panels for subject in panel.reserves} - seated
    roster, who = evaluation.roster, loaded.who
    people = by_person((roster.person[s], who[s].details if s in who else {}) for s in seated)
    awaited = to_enrol(evaluation, due)
    theirs = (block for block in due if roster.person[block.subject] in chosen)
    named = {s: ids[s] for s in roster.members if s in ids and roster.person[s] in chosen}
    lacking = [s for s in named if not (roster.consents(s) or roster.has_left(s))]
    return Overview(
        [_named_block(block, ids) for block in theirs],
        [id_ for s, id_ in named.items() if s in spare],
        [id_ for s, id_ in named.items() if s in evaluation.enrolments.failed],
        [id_ for s, id_ in named.items() if roster.has_left(s)],
        [named[s] for s in lacking],
        sum(test.pending for test in status.tests),
        len(status.open_points),
        list(make_up(evaluation.profile.quota, people)),
        [id_ for s, id_ in named.items() if s in awaited],
        {named[s]: day for s in lacking if (day := who[s].consent_from)},
    )


def _named_block(block: Outstanding, ids: Mapping[str, str]) -> Outstanding:
    awaits = block.awaits and ids.get(block.awaits, block.awaits)
    return replace(block, subject=ids.get(block.subject, block.subject), awaits=awaits)


def crew(stored: StoredEvaluation, with_details: bool) -> list[CrewMember]:
    """Returns the crew, without those who were erased."""
    with stored.folded() as fold:
        roster, enrolled = fold.evaluation.roster, fold.evaluation.enrolments.enrolled
        return [
            CrewMember(
                id=who.id,
                person=who.person,
                pseudonym=subject,
                consent=consent_today(member.person, roster, fold.who),
                consent_from=who.consent_from,
                evaluator=member.evaluator,
                enrolled=subject in enrolled,
                details=who.details if with_details else None,
            )
            for subject, member in roster.members.items()
            if (who := fold.who.get(subject))
        ]
