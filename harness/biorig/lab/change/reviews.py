"""The OPERATORs' queue, and their rulings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from biorig.errors import BadInput, CommandHint, NotAllowed
from biorig.files.tables import RulingRow, read_rulings, ruling_of
from biorig.lab.change.submit import Amendment
from biorig.lab.core.attempt_record import transaction_of
from biorig.lab.core.cases import count_waiting, named
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.events import Actor, Reason, Reviewed
from biorig.method.state.reviews import ticket
from biorig.method.status import is_same_name
from biorig.method.vocabulary import Cause, Outcome
from biorig.runner.recorder import now


@dataclass(frozen=True)
class Case:
    """All that an OPERATOR is shown: no TEST, SUBJECT, time or order."""

    ticket: str
    transaction: str | None
    toe_accepted: bool
    attack_detected: bool
    score: float | None


@dataclass
class RulingCounts:
    """What became of the rulings that were given."""

    ruled: int = 0
    known: int = 0  # rows that repeat an earlier ruling
    unknown: int = 0  # rows of transactions that take no ruling here, such as controls
    waiting: int = 0  # cases that are left


def queue(stored: StoredEvaluation) -> list[Case]:
    """Returns the cases that wait for an OPERATOR, shuffled."""
    with stored.loaded() as loaded:
        return list(waiting_cases(loaded))


def waiting_cases(loaded: Loaded, after: str = "") -> Iterator[Case]:
    """Yields the cases that wait, from the ticket that follows `after` round to that one."""
    evaluation = loaded.evaluation
    for name, seq in evaluation.reviews.tickets.after(evaluation.created, after):
        if evaluation.is_waiting(seq):
            yield _case(loaded, name, seq)


def waiting_case(loaded: Loaded, name: str) -> Case | None:
    """Returns the case with that ticket or transaction, if it waits."""
    for seq in named(loaded, {name}).get(name, ()):
        if loaded.evaluation.is_waiting(seq):
            return _case(loaded, ticket(loaded.evaluation.created, seq), seq)
    return None


def _case(loaded: Loaded, name: str, seq: int) -> Case:
    attempt = loaded.evaluation.reviews.decisions[seq]
    return Case(
        ticket=name,
        transaction=transaction_of(attempt, loaded.notebook.kept.get(seq)),
        toe_accepted=attempt.outcome is Outcome.MATCH,
        attack_detected=attempt.attack_detected,
        score=attempt.score,
    )


@dataclass(frozen=True)
class Review(Amendment[RulingCounts]):
    """Records an OPERATOR's ruling on a case, which is a ticket or a transaction's id.

    A second ruling is refused, unless it is the same OPERATOR's again. That one counts as known.
    """

    case: str
    ruling: str  # accept, reject or attack

    def draft(self, loaded: Loaded, why: Why) -> tuple[list[Reviewed], RulingCounts]:
        try:
            row = RulingRow(self.case, ruling_of(self.ruling))
        except ValueError as error:
            raise BadInput(str(error)) from None
        reviews, cases = loaded.evaluation.reviews, named(loaded, {row.case})
        seqs = cases.get(row.case, [])
        if len(seqs) == 1 and not loaded.evaluation.is_waiting(seq := seqs[0]):
            operator, ruling = reviews.rulings.get(seq, ("", None))
            is_repeat = ruling is row.ruling and is_same_name(operator, why.actor.name)
            NotAllowed.unless(is_repeat, reviews.why_not_waiting(seq))
        return _draft(loaded, [row], cases, why.actor, Reason(Cause.ASSESSMENT))


@dataclass(frozen=True)
class ImportRulings(Amendment[RulingCounts]):
    """Records a table of rulings, all of it or none. It may be given again as it grows."""

    file: str | Path

    def draft(self, loaded: Loaded, why: Why) -> tuple[list[Reviewed], RulingCounts]:
        file = self.file if isinstance(self.file, Path) else Path(self.file)  # it may be an upload
        rows = read_rulings(file)
        cases = named(loaded, {row.case for row in rows})
        return _draft(loaded, rows, cases, why.actor, Reason(Cause.TABLE))


def _draft(
    loaded: Loaded,
    rows: Sequence[RulingRow],
    cases: dict[str, list[int]],
    by: Actor,
    reason: Reason,
) -> tuple[list[Reviewed], RulingCounts]:
    evaluation, given = loaded.evaluation, loaded.evaluation.reviews.rulings
    rulings = {seq: given[seq][1] for seqs in cases.values() for seq in seqs if seq in given}
    events, counts = list[Reviewed](), RulingCounts()
    for row in rows:
        if len(seqs := cases.get(row.case, [])) > 1:
            raise BadInput(f"{row.place}two TRIALs have the id {row.case!r}; give tickets")
        if not seqs or not (seqs[0] in rulings or evaluation.is_waiting(seqs[0])):
            counts.unknown += 1
        elif seqs[0] not in rulings:
            rulings[seqs[0]] = row.ruling
            events.append(Reviewed(now(), by, reason, seqs[0], row.operator or by.name, row.ruling))
        elif rulings[seqs[0]] is row.ruling:
            counts.known += 1
        else:
            raise BadInput(
                f"{row.place}{row.case!r} already has the ruling {rulings[seqs[0]]}, which "
                "stands unless an evaluator withdraws its ATTEMPT"
            )
    if counts.unknown == len(rows):
        hint = CommandHint("; `biorig queue` lists those that do")
        raise BadInput("no such case waits for a ruling", hint)
    counts.ruled, counts.waiting = len(events), count_waiting(evaluation) - len(events)
    return events, counts
