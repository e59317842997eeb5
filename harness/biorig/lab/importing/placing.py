"""Turns a table's rows into events, and applies each. A row that has no place is refused."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from biorig.errors import NotAllowed, UnsoundJournal
from biorig.files.attempts.refusals import Refusals
from biorig.files.attempts.rows import AttemptRow
from biorig.files.attempts.spots import Spot
from biorig.lab.importing.numbering import Numbering
from biorig.lab.importing.order import counts
from biorig.lab.importing.people import Names
from biorig.lab.importing.rulings import TableRulings
from biorig.lab.importing.uncounted import Uncounted
from biorig.lab.setup.create import NewEvaluation
from biorig.method import events
from biorig.method.events import IN_A_NOTE, Attempt, Place
from biorig.method.plan.surplus import Surplus
from biorig.method.status import Questioned
from biorig.method.vocabulary import Cause, Metric, Outcome, Role

_TRIAL, _ENROLMENT, _CONTROL = Role.TRIAL, Role.ENROLMENT, Role.CONTROL  # slow to look up


class Placer:
    """Adds a table to a new evaluation. `counting` is from `order.counting_on`."""

    def __init__(self, new: NewEvaluation, counting: Collection[str], refusals: Refusals) -> None:
        self._new, self._counting, self._refusals = new, counting, refusals
        self._evaluation = new.evaluation
        self._at, self._by = new.evaluation.created.at, new.evaluation.created.by
        self._names = Names(new)
        self._surplus = Surplus(new.evaluation)
        self._uncounted = Uncounted(new.evaluation)
        self._rulings = TableRulings(new, self._names, refusals)
        self._numberings: dict[tuple[Spot, str], Numbering] = {}
        self._voids: dict[tuple[int, Place], int] = {}  # their rows, by the table's seq
        self._unasked: set[tuple[Spot, str, int]] = set()
        # An enrolment was withdrawn only after the TRIALs that used it.
        self._to_withdraw: dict[str, tuple[AttemptRow, int, Attempt]] = {}

    def add(
        self,
        rows: list[AttemptRow],
        mapped: Iterable[tuple[Questioned, AttemptRow]],
        is_export: bool,
        scale: dict[str, str],
    ) -> None:
        """Places the rows. An export does not show its sittings, and its run kept to the plan."""
        points: dict[str, set[str]] = defaultdict(set)
        for row in rows:
            try:
                self._add(row)
            except (NotAllowed, UnsoundJournal) as refusal:
                self._refusals.add([row.number], str(refusal.__cause__ or refusal))
            if row.points:
                points[row.spot.test].update(row.points)
        for withdrawal in self._to_withdraw.values():
            self._withdraw(*withdrawal)
        for number, why in self._surplus.refusals():
            self._refusals.add([number], why)
        told = {test: tuple(sorted(kinds)) for test, kinds in points.items()}
        questioned = _by_test([*mapped, *(() if is_export else self._uncounted.found())])
        self._new.note(events.Imported(self._at, told, questioned, scale))
        self._rulings.finish(told)

    def _add(self, row: AttemptRow) -> None:
        subject = self._names.subject(row.subject)
        if row.spot.role is _ENROLMENT and subject in self._to_withdraw:
            self._withdraw(*self._to_withdraw.pop(subject))
        self._new.note(attempt := self._attempt(row, self._place(row, subject)))
        place, seq = attempt.place, self._evaluation.seq
        self._uncounted.add(row, place)
        if row.accepted_unasked and (row.spot, subject, place.trial) not in self._unasked:
            self._unasked.add((row.spot, subject, place.trial))
            self._new.note(events.AcceptedUnasked(self._at, place))
        if row.result.withdrawn and place.role is _ENROLMENT:
            self._to_withdraw[subject] = row, seq, attempt
        elif row.result.withdrawn:
            self._withdraw(row, seq, attempt)
            self._surplus.withdrawn(place)
        if row.ruling or row.upheld:
            self._rulings.add(row, place)

    def _withdraw(self, row: AttemptRow, seq: int, attempt: Attempt) -> None:
        reason = self._new.notebook.reason(Cause.TABLE, row.reason)
        try:
            self._new.note(events.Withdrawn(self._at, self._by, reason, seq, attempt))
        except UnsoundJournal as refusal:
            self._refusals.add([row.number], str(refusal.__cause__))

    def _place(self, row: AttemptRow, subject: str) -> Place:
        spot, claim = row.spot, row.claim and self._names.subject(row.claim)
        if spot.role is _ENROLMENT:
            due = self._evaluation.enrolments.due(subject)
            numbers = row.trial or due[0], row.attempt or due[1]
            return Place(spot.test, spot.setting, subject, spot.role, *numbers, claim)
        if spot.role is Role.EXPLORATION:  # each row is a presentation of its own, even a VOID
            explored = self._evaluation.tests[spot.test].settings[spot.setting].explored
            number = len(explored.block(subject).seqs) + 1
            return Place(spot.test, spot.setting, subject, spot.role, number, 1, claim)
        numbering = self._numberings.get((spot, subject)) or self._numbering(spot, subject)
        begun = numbering.last_trial
        numbers = numbering.take(row)
        place = Place(spot.test, spot.setting, subject, spot.role, *numbers, claim, row.among)
        decided = numbering.decided_in(place.trial, place.attempt)
        if decided and spot.role is not Role.PRACTICE:
            raise NotAllowed(f"it is an ATTEMPT after its TRIAL was decided, in row {decided}")
        if place.trial > begun and spot.role is _TRIAL:
            self._surplus.trial_begins(row.number, place)
        if row.seq and not counts(row):
            first = self._voids.setdefault((row.seq, place), row.number)
            NotAllowed.unless(first == row.number, f"it is the same ATTEMPT as row {first}")
        return place

    def _numbering(self, spot: Spot, subject: str) -> Numbering:
        progress = self._evaluation.tests[spot.test]

        def has_ended(number: int) -> bool:
            block = progress.settings[spot.setting].block(subject)
            if spot.role is Role.PRACTICE:
                return number <= block.practised
            return progress.rules.read(block.trial(number, spot.role is _CONTROL)).ended

        counts_on = spot.test in self._counting and spot.role is _TRIAL
        numbering = Numbering(has_ended, progress.test.max_attempts, counts_on)
        self._numberings[spot, subject] = numbering
        return numbering

    def _attempt(self, row: AttemptRow, place: Place) -> Attempt:
        result, began, staff = row.result, row.began, self._names.staff
        started_at, day = (began, None) if isinstance(began, datetime) else (None, began)
        reason = None if result.withdrawn else row.reason  # then it is the withdrawal's
        has_note = reason or row.transaction
        has_enrolled = place.role is _ENROLMENT and result.outcome is Outcome.MATCH
        tester = row.keyed_by and staff(row.keyed_by)
        return Attempt(
            self._at,
            place,
            result.outcome,
            started_at,
            row.duration_ms,
            score=row.score,
            reason=reason and IN_A_NOTE,
            attack_detected=result.attack_detected,
            false_match=result.false_match,
            reference=place.subject if has_enrolled else None,
            asked=row.asked is not False or result.outcome is not Outcome.VOID,
            parts=self._parts(row) if row.parts else (),
            artefact=self._artefact(row.artefact, place) if row.artefact else None,
            attacker=row.attacker and staff(row.attacker),
            transaction=row.transaction and IN_A_NOTE,
            note=self._new.notebook.write(reason or "", row.transaction) if has_note else None,
            row=events.Row(row.number, day, tester, row.fte_of or (), bool(row.inconclusive)),
        )

    def _parts(self, row: AttemptRow) -> tuple[events.Part, ...]:
        parts, known = row.parts or (), self._evaluation.created.traits.modalities
        for part in parts if known else ():
            NotAllowed.unless(part.modality in known, f"the bench has no {part.modality!r}")
        return parts

    def _artefact(self, label: str, place: Place) -> str:
        species = self._evaluation.tests[place.test].settings[place.setting].setting.species_name
        if not species or not place.role.is_judged:
            raise NotAllowed("it names an ARTEFACT, and is no attack")
        return self._names.artefact(label, species, place.subject)


def _by_test(
    questioned: list[tuple[Questioned, AttemptRow]],
) -> dict[str, dict[Questioned, tuple[int, ...]]]:
    found: dict[str, dict[Questioned, set[int]]] = defaultdict(lambda: defaultdict(set))
    for how, row in questioned:
        found[row.spot.test][how].add(row.number)
    return {
        test: {how: tuple(sorted(rows)) for how, rows in each.items()}
        for test, each in found.items()
    }


def mark_failures_to_enrol(new: NewEvaluation, rows: list[AttemptRow]) -> None:
    """Makes whoever only failed to enrol an FTE, of every TEST that could have called them."""
    last: dict[str, AttemptRow | None] = {}
    names = Names(new)
    for row in filter(counts, rows):
        has_failed = row.spot.role is _ENROLMENT and row.result.outcome is Outcome.ERROR
        if (subject := names.subject(row.subject)) not in last or last[subject]:
            last[subject] = row if has_failed else None
    tests = [p for p in new.evaluation.tests.values() if Metric.FTE in p.test.kind.metrics]
    for subject, failure in last.items():
        if failure:
            failure.fte_of = tuple(p.test.id for p in tests if subject in p.panel.eligible)
