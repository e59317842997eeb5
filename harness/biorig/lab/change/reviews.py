"""The OPERATORs' queue, and their rulings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from biorig.errors import BadInput
from biorig.files.rulings import RulingRow, read_rulings, ruling_of
from biorig.lab import DEFAULT_STORE
from biorig.lab.core.attempt_record import transaction_of
from biorig.lab.core.loader import Loaded, reading, submit
from biorig.lab.core.reasons import actor
from biorig.method.events import Actor, Reason, Reviewed
from biorig.method.state import reviews
from biorig.method.verdict import operators
from biorig.method.vocabulary import Cause, Outcome
from biorig.runner.recorder import now
from biorig.store.store import StoreLike


@dataclass(frozen=True)
class Case:
    """All that an OPERATOR is shown: no TEST, SUBJECT, time or order."""

    ticket: str
    transaction: str | None
    toe_accepted: bool
    attack_detected: bool
    score: float | None


@dataclass
class Taken:
    ruled: int = 0
    known: int = 0  # rows that repeat an earlier ruling
    unknown: int = 0  # rows of transactions that take no ruling here, such as controls
    waiting: int = 0  # cases that are left


def queue(id_: str, store: StoreLike = DEFAULT_STORE) -> list[Case]:
    with reading(id_, store) as record:
        notes = record.notebook.kept
        return [
            Case(
                ticket=name,
                transaction=transaction_of(attempt, notes.get(seq)),
                toe_accepted=attempt.outcome is Outcome.MATCH,
                attack_detected=attempt.attack_detected,
                score=attempt.score,
            )
            for name, (seq, attempt) in operators.queue(record.evaluation).items()
        ]


async def review(
    id_: str,
    store: StoreLike = DEFAULT_STORE,
    *,
    case: str,
    ruling: str,
    by: str | None = None,
    role: str = "operator",
    checked: bool = False,
) -> Taken:
    try:
        row = RulingRow(case, ruling_of(ruling))
    except ValueError as error:
        raise BadInput(str(error)) from None
    return await _take(id_, store, [row], actor(by, role, checked), Reason(Cause.ASSESSMENT))


async def import_rulings(
    id_: str,
    store: StoreLike = DEFAULT_STORE,
    *,
    file: str | Path,
    by: str | None = None,
    role: str = "operator",
    checked: bool = False,
) -> Taken:
    """All of the table or none. The same table may be given again as it grows."""
    rows = read_rulings(file if isinstance(file, Path) else Path(file))  # it may be an upload
    return await _take(id_, store, rows, actor(by, role, checked), Reason(Cause.TABLE))


async def _take(
    id_: str, store: StoreLike, rows: Sequence[RulingRow], who: Actor, how: Reason
) -> Taken:
    taken = Taken()

    def draft(record: Loaded) -> list[Reviewed]:
        given, reviewed = record.evaluation.reviews.rulings, list[Reviewed]()
        queued = operators.queue(record.evaluation)
        waiting = {case.seq for case in queued.values()}
        cases = _cases(record, {row.case for row in rows}, queued)
        named = (seq for seqs in cases.values() for seq in seqs if seq in given)
        rulings = {seq: given[seq][1] for seq in named}
        taken.known = taken.unknown = 0
        for row in rows:
            if len(seqs := cases.get(row.case, [])) > 1:
                raise BadInput(f"{row.place}two TRIALs have the id {row.case!r}; give tickets")
            if not seqs or not (seqs[0] in rulings or seqs[0] in waiting):
                taken.unknown += 1
            elif seqs[0] not in rulings:
                rulings[seqs[0]] = row.ruling
                reviewed.append(
                    Reviewed(now(), who, how, seqs[0], row.operator or who.name, row.ruling)
                )
            elif rulings[seqs[0]] is row.ruling:
                taken.known += 1
            else:
                raise BadInput(
                    f"{row.place}{row.case!r} already has the ruling {rulings[seqs[0]]}, which "
                    "stands unless an evaluator withdraws its ATTEMPT"
                )
        if taken.unknown == len(rows):
            raise BadInput("no such case waits for a ruling; `biorig queue` lists those that do")
        taken.ruled, taken.waiting = len(reviewed), len(waiting) - len(reviewed)
        return reviewed

    await submit(id_, store, draft)
    return taken


def _cases(
    record: Loaded, names: set[str], queued: Mapping[str, reviews.Case]
) -> dict[str, list[int]]:
    """Those with these tickets or transactions."""
    if names <= queued.keys():  # as at the queue, and far quicker than making every ticket
        return {name: [queued[name].seq] for name in names}
    cases = defaultdict(list)
    for seq, attempt in record.evaluation.reviews.cases():
        transaction = transaction_of(attempt, record.notebook.kept.get(seq))
        for name in names & {reviews.ticket(record.evaluation.created, seq), transaction}:
            cases[name].append(seq)
    return cases
