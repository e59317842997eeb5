"""The OPERATORs' queue, and their rulings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from biorig.errors import BadInput
from biorig.files.tables import RulingRow, read_rulings, ruling_of
from biorig.lab.change.submit import Amendment
from biorig.lab.core.attempt_record import transaction_of
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.events import Actor, Reason, Reviewed
from biorig.method.state import reviews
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
        notes = loaded.notebook.kept
        return [
            Case(
                ticket=name,
                transaction=transaction_of(attempt, notes.get(seq)),
                toe_accepted=attempt.outcome is Outcome.MATCH,
                attack_detected=attempt.attack_detected,
                score=attempt.score,
            )
            for name, (seq, attempt) in loaded.evaluation.queue().items()
        ]


@dataclass(frozen=True)
class Review(Amendment[RulingCounts]):
    """Records an OPERATOR's ruling on a case, which is a ticket or a transaction's id."""

    case: str
    ruling: str  # accept, reject or attack

    def draft(self, loaded: Loaded, why: Why) -> tuple[list[Reviewed], RulingCounts]:
        try:
            row = RulingRow(self.case, ruling_of(self.ruling))
        except ValueError as error:
            raise BadInput(str(error)) from None
        return _draft(loaded, [row], why.actor, Reason(Cause.ASSESSMENT))


@dataclass(frozen=True)
class ImportRulings(Amendment[RulingCounts]):
    """Records a table of rulings, all of it or none. It may be given again as it grows."""

    file: str | Path

    def draft(self, loaded: Loaded, why: Why) -> tuple[list[Reviewed], RulingCounts]:
        file = self.file if isinstance(self.file, Path) else Path(self.file)  # it may be an upload
        return _draft(loaded, read_rulings(file), why.actor, Reason(Cause.TABLE))


def _draft(
    loaded: Loaded, rows: Sequence[RulingRow], by: Actor, reason: Reason
) -> tuple[list[Reviewed], RulingCounts]:
    given, queued = loaded.evaluation.reviews.rulings, loaded.evaluation.queue()
    waiting = {case.seq for case in queued.values()}
    cases = _cases(loaded, {row.case for row in rows}, queued)
    rulings = {seq: given[seq][1] for seqs in cases.values() for seq in seqs if seq in given}
    events, counts = list[Reviewed](), RulingCounts()
    for row in rows:
        if len(seqs := cases.get(row.case, [])) > 1:
            raise BadInput(f"{row.place}two TRIALs have the id {row.case!r}; give tickets")
        if not seqs or not (seqs[0] in rulings or seqs[0] in waiting):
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
        raise BadInput("no such case waits for a ruling; `biorig queue` lists those that do")
    counts.ruled, counts.waiting = len(events), len(waiting) - len(events)
    return events, counts


def _cases(
    loaded: Loaded, names: set[str], queued: Mapping[str, reviews.Case]
) -> dict[str, list[int]]:
    """Returns the seqs of the cases with these tickets or transactions, by that name."""
    if names <= queued.keys():  # as at the queue, and far quicker than making every ticket
        return {name: [queued[name].seq] for name in names}
    cases = defaultdict(list)
    for seq, attempt in loaded.evaluation.reviews.cases():
        transaction = transaction_of(attempt, loaded.notebook.kept.get(seq))
        for name in names & {reviews.ticket(loaded.evaluation.created, seq), transaction}:
            cases[name].append(seq)
    return cases
