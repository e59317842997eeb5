"""What a table's rows do to the state. They are counted as a run's ATTEMPTs are.

A row need not be the one that the plan has next, since the lab did not work by the plan. It must
still have a place in its TRIAL. `plan.surplus` asks whether there are too many TRIALs.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta
from typing import cast

from biorig.errors import NotAllowed
from biorig.method import events
from biorig.method.events import Attempt
from biorig.method.fold import attempts, crew, doubts
from biorig.method.state import alternation
from biorig.method.state.crew import Pairs
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.imported import ImportedTable
from biorig.method.state.imported_block import ImportedBlock, ImportedPanel
from biorig.method.state.progress import TestProgress
from biorig.method.status import Missing
from biorig.method.vocabulary import Metric, Outcome, Role, State

_ENROLMENT, _PRACTICE, _CONTROL = Role.ENROLMENT, Role.PRACTICE, Role.CONTROL  # slow to look up
_EXPLORATION = Role.EXPLORATION


def add(evaluation: EvaluationState, attempt: Attempt) -> None:
    """Counts one row, or raises NotAllowed and changes nothing."""
    table, place, row = _open_table(evaluation), attempt.place, attempt.row
    assert row
    progress = evaluation.tests.get(place.test)
    if not progress or place.setting not in progress.settings:
        raise NotAllowed("it is in a SETTING that is not planned")
    for subject in (place.subject, place.claim) if place.claim else (place.subject,):
        _refuse_subject(evaluation, subject)
    if place.role is _ENROLMENT:
        _enrol(evaluation, table, progress, attempt)
    else:
        _present(evaluation, table, progress, attempt)
    if row.tester:
        evaluation.acts.name_insider(row.tester)
    if attempt.started_at is None:
        table.missing["times" if row.day else "dates"] += 1
    if attempt.duration_ms is None:
        table.missing["durations"] += 1
    if row.tester is None:
        table.missing["testers"] += 1
    if evaluation.register.is_kept and progress.test.kind.is_attack and place.role is Role.TRIAL:
        table.missing["artefacts"] += attempt.artefact is None
    attempts.count(evaluation, attempt)


def _open_table(evaluation: EvaluationState) -> ImportedTable:
    if not evaluation.table or evaluation.table.ended_at:
        raise NotAllowed("no table is being imported")
    return evaluation.table


def _refuse_subject(evaluation: EvaluationState, subject: str) -> None:
    if subject not in evaluation.roster.person or not evaluation.roster.consents(subject):
        raise NotAllowed("the crew table does not have this person's consent")
    if subject in evaluation.enrolments.failed:
        raise NotAllowed("it comes after this SUBJECT had failed to enrol for good")


def _seat(progress: TestProgress, subject: str) -> None:
    if subject not in progress.panel.seat_of:
        cast(ImportedPanel, progress.panel).take_seat(subject)


def _refuse_evaluator(progress: TestProgress, subject: str) -> None:
    if subject not in progress.panel.eligible:
        raise NotAllowed("this SUBJECT is an evaluator, and may not serve in Phase 2 (6.3)")


def _enrol(
    evaluation: EvaluationState, table: ImportedTable, progress: TestProgress, attempt: Attempt
) -> None:
    assert attempt.row
    place, subject = attempt.place, attempt.place.subject
    NotAllowed.unless(progress.test.kind.needs_reference, "nobody enrols for this TEST")
    if (place.trial, place.attempt) != (due := evaluation.enrolments.due(subject)):
        raise NotAllowed("this SUBJECT's next try is TRIAL {}, ATTEMPT {}".format(*due))
    NotAllowed.unless(evaluation.tests.keys() >= {*attempt.row.fte_of}, "there is no such TEST")
    counting = [evaluation.tests[test] for test in attempt.row.fte_of]
    for each in counting:
        _refuse_evaluator(each, subject)
    for each in () if attempt.reference else counting:  # an FTE takes a seat, and leaves it
        _seat(each, subject)
    if reference := evaluation.enrolments.held.get(subject):
        if not evaluation.created.traits.holds_one:
            doubts.reference_goes(evaluation, subject, "lost")
        evaluation.enrolments.remove(reference)
    if attempt.reference:
        table.enrolments[subject] = attempt
    table.enrolled_for[subject] = place.test


def _present(
    evaluation: EvaluationState, table: ImportedTable, progress: TestProgress, attempt: Attempt
) -> None:
    place, test = attempt.place, progress.test
    setting, subject = progress.settings[place.setting], place.subject
    _refuse_evaluator(progress, subject)
    _refuse_claim(evaluation, progress, place)
    if place.among:
        _refuse_among(evaluation, place)
    if place.role is _PRACTICE:
        table.practice[attempt.outcome] += 1
        return _seat(progress, subject)
    if place.role is _EXPLORATION:  # which takes no seat, and fills no place of the plan
        NotAllowed.unless(test.kind.is_attack, "exploration is of attacks, and this TEST has none")
        numbers = len(setting.explored.block(subject).seqs) + 1, 1
        NotAllowed.unless((place.trial, place.attempt) == numbers, "it is out of turn")
        return None
    _refuse_attempt(progress, place)
    if test.min_hours_after_enrolment and not _has_waited(table, progress, attempt):
        table.without_times.add(test.id)
    _seat(progress, subject)
    if place.among:
        _seat(evaluation.tests[place.among[0]], subject)
    if test.interleave or evaluation.profile.interleaved_in(test.id):
        key = test.interleave.test if test.interleave else test.id, subject
        shown = alternation.Shown(place, attempt.outcome)
        table.alternating.setdefault(key, {})[evaluation.seq + 1] = shown
    if place.role is _CONTROL:
        return None
    if (extra := place.trial - setting.block(subject).planned) > 0:  # a top-up (5.5)
        seq = next(iter(progress.top_ups), evaluation.seq + 1)
        setting.top_up(seq, subject, extra)
        progress.top_ups[seq] = progress.top_ups.get(seq, 0) + extra
    if place.trial > len(setting.block(subject).trials) + 1:
        with setting.changing(subject) as block:
            cast(ImportedBlock, block).pad(place.trial, place.claim)
    return None


def _refuse_claim(evaluation: EvaluationState, progress: TestProgress, place: events.Place) -> None:
    person = evaluation.roster.person
    if not progress.test.kind.in_role(place.role).claims_another:
        if place.claim:
            raise NotAllowed("it claims another SUBJECT, which only a non-mated TRIAL does")
    elif not place.claim or person[place.claim] == person[place.subject]:
        raise NotAllowed("a non-mated TRIAL needs its claim, which is another person's SUBJECT")
    else:
        _refuse_evaluator(progress, place.claim)


def _refuse_among(evaluation: EvaluationState, place: events.Place) -> None:
    tests = evaluation.profile.interleaved_in(place.test) if place.role is Role.TRIAL else ()
    if place.among not in [
        (each.id, name) for each in tests for name in evaluation.tests[each.id].settings
    ]:
        raise NotAllowed("the profile does not interleave it with the attacks that it is among")


def _refuse_attempt(progress: TestProgress, place: events.Place) -> None:
    test, is_control = progress.test, place.role is _CONTROL
    if is_control and not test.controls:
        raise NotAllowed(f"TEST {test.id} has no controls")
    trial = progress.settings[place.setting].block(place.subject).trial(place.trial, is_control)
    if place.attempt > test.max_attempts or trial.made == test.max_attempts:
        raise NotAllowed(f"it is an ATTEMPT beyond MAX_ATTEMPTS = {test.max_attempts}")
    if trial.made and progress.rules.read(trial).ended:
        raise NotAllowed("it is an ATTEMPT after its TRIAL was decided")


def _has_waited(table: ImportedTable, progress: TestProgress, attempt: Attempt) -> bool:
    """Whether the table shows that the reference was old enough. Raises if it was too young."""
    hours, place = progress.test.min_hours_after_enrolment, attempt.place
    enrolment = table.enrolments.get(place.claim or place.subject)
    if not (enrolment and (enrolled := _span(enrolment)) and (made := _span(attempt))):
        return False
    if made[1] - enrolled[0] < timedelta(hours=hours):
        raise NotAllowed(f"it comes less than {hours:g} hours after the enrolment")
    return made[0] - enrolled[1] >= timedelta(hours=hours)


def _span(attempt: Attempt) -> tuple[datetime, datetime] | None:
    """Returns the earliest and the latest time at which it can have begun."""
    if attempt.started_at:
        return attempt.started_at, attempt.started_at
    if not (day := attempt.row and attempt.row.day):
        return None
    return datetime.combine(day, time.min, UTC), datetime.combine(day, time.max, UTC)


def end(evaluation: EvaluationState, imported: events.Imported) -> None:
    """Leaves out all that the table lacks, and notes what that is."""
    table, enrolments = _open_table(evaluation), evaluation.enrolments
    table.ended_at, table.points = evaluation.seq + 1, imported.points
    table.questioned, table.scale = imported.questioned, imported.scale
    evaluation.acts.name_insider(evaluation.created.by.name)  # as if they had run its sitting
    for reference in list(enrolments.held.values()):  # the table does not say what the TOE holds
        enrolments.remove(reference)
    enrolments.most_held = 0
    for subject, attempt in table.enrolments.items():  # who enrolled for a TEST, and made no TRIAL
        for test in attempt.row.fte_of if attempt.row else ():
            _seat(evaluation.tests[test], subject)
    _call_those_who_only_tried(evaluation, table)
    for progress in evaluation.tests.values():
        progress.pairs, progress.panel.first_changed = Pairs(progress.test, progress.panel), 0
        progress.move_marks(enrolments.enrolled)
        _note_gaps(evaluation, table, progress)
    _note_alternation(evaluation, table)
    table.missing["enrolments"] = len(enrolments.used - table.enrolments.keys())
    crew.skip(evaluation, events.Skipped(imported.at, evaluation.created.by, ""))
    for scores in evaluation.technology.values():
        scores.skipped |= bool(scores.test.samples_of)  # a table has no samples
    evaluation.state, evaluation.state_reason = State.PAUSED, "a technology TEST is still due"


def _call_those_who_only_tried(evaluation: EvaluationState, table: ImportedTable) -> None:
    """Lays a doubtful enrolment to each TEST that could have called its SUBJECT, if none did."""
    tests = evaluation.tests
    for subject, tries in evaluation.doubts.tries.items():
        if not (subject in evaluation.enrolments.failed or tries.tests):
            tries.tests = {id_ for id_, each in tests.items() if each.has_block(subject)} or {
                id_
                for id_, each in tests.items()
                if subject in each.panel.eligible
                and (Metric.FTE in each.test.kind.metrics or id_ == table.enrolled_for[subject])
            }


def _note_gaps(evaluation: EvaluationState, table: ImportedTable, progress: TestProgress) -> None:
    claimed = (claim for s in progress.in_order for b in s.blocks.values() for claim in b.claims)
    used = evaluation.enrolments.used & {*progress.panel.seat_of, *claimed}
    progress.lacks_enrolments = not table.enrolments.keys() >= used
    for setting in progress.in_order:
        for block in cast(dict[str, ImportedBlock], setting.blocks).values():
            table.missing["conditions"] += bool(setting.setting.conditions)
            table.missing["ends"] += sum(
                bool(trial.made) and not progress.rules.read(trial).ended for trial in block.trials
            )
            if block.lacks_controls and not progress.test.interleave:
                table.missing["controls"] += 1
                table.without_controls.add(progress.test.id)


def _note_alternation(evaluation: EvaluationState, table: ImportedTable) -> None:
    """Notes the attacks that count, and that the bona fide rows around them do not bear out."""
    withdrawn = {e.seq for _, e in evaluation.acts.amendments if isinstance(e, events.Withdrawn)}
    while table.alternating:
        (bona_fide, subject), rows = table.alternating.popitem()
        for seq in withdrawn & rows.keys():
            rows[seq] = rows[seq]._replace(outcome=Outcome.VOID)
        attacks = {test.id: test for test in evaluation.profile.interleaved_in(bona_fide)}
        runs = alternation.runs_of(rows.values(), attacks)
        lacks: tuple[tuple[Missing, Iterable[alternation.TrialKey], set[str]], ...] = (
            ("controls", alternation.unvouched(runs, attacks), table.without_controls),
            ("interleaving", alternation.off_ratio(runs, attacks), table.off_ratio),
        )
        for what, trials, tests in lacks:
            blocks = {
                (test, name)
                for test, name, number in trials
                if evaluation.tests[test].settings[name].block(subject).trial(number).confirmed
            }
            table.missing[what] += len(blocks)
            tests.update(test for test, _ in blocks)
