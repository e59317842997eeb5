"""What a bench shows, and the answers of its tester or its tooling."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from biorig.errors import BadInput, CannotWork, NotAllowed
from biorig.lab.core.attempt_record import AttemptRecord
from biorig.server import turns
from biorig.server.auth import Caller
from biorig.server.benches.config import TOOLING
from biorig.server.benches.feed import Waiting
from biorig.server.benches.screen import Screen, StalePrompt
from biorig.server.benches.sitting import ServedSitting
from biorig.server.benches.tooling import WORDS, Observation
from biorig.server.server import Server

SETTLE_S = 10  # an answer may lead to a long wait for the device, and to nothing on disk


@dataclass(frozen=True)
class SittingView:
    evaluation: str
    version: int  # of two views from one server, the higher is the later
    state: Literal["idle", "queued", "opening", "running", "stopping"]
    bench: str | None = None
    ahead: int = 0  # in the bench's queue
    tester: str | None = None  # the one who may answer
    seconds_left: float | None = None
    mark: str = ""  # to give back as `seen_mark`
    in_hand: bool = False  # a tester's ATTEMPT has begun, so a pause or a take-over would void it
    waiting: list[Waiting] = field(default_factory=list)  # for the ATTEMPT in hand to end
    # The rest is not for viewers.
    refusal: str | None = None  # of the caller's last change, if that came after it had waited
    present: list[str] | None = None  # None for everybody
    screen: Screen | None = None  # on an attended bench
    problem: str | None = None  # what ended the last sitting, where the journal cannot say


@dataclass(frozen=True)
class Answered:
    attempt: AttemptRecord | None  # what the answer ended, which is on disk
    sitting: SittingView
    wants_sample: bool = False  # the sitting now waits for the one that tooling has announced


def view(server: Server, id_: str, caller: Caller) -> SittingView:
    """Returns what the evaluation's bench shows to that caller."""
    feed, sitting = server.benches.feeds[id_], server.benches.sittings.get(id_)
    problem = feed.problem if caller.sees_crew else None
    refusal = feed.refusals.get(caller.name) if caller.sees_crew else None
    seen = SittingView(
        evaluation=id_,
        version=feed.version,
        state="idle",
        mark=turns.mark_of(server.benches, id_),
        refusal=refusal and server.hide.all(refusal),
    )
    if not sitting:
        return replace(seen, problem=problem and server.hide.all(problem))
    booking, ahead = sitting.booking, server.benches.position(sitting)
    seen = replace(
        seen,
        state="queued" if ahead else "running" if sitting.has_begun else "opening",
        bench=booking.bench,
        ahead=ahead,
        tester=booking.by.name,
        seconds_left=sitting.seconds_left,
        in_hand=sitting.is_at_stake,
        waiting=[*feed.waiting] if sitting.in_hand else [],
    )
    if sitting.control.stopping.is_set():
        seen = replace(seen, state="opening" if sitting.control.is_stepping_aside else "stopping")
    if not (caller.sees_crew and (loaded := sitting.loaded)):
        return seen
    subjects, present = loaded.evaluation.roster.subjects, booking.options.present
    firsts = (loaded.who.get(subjects[person][0]) for person in present or ())
    return replace(
        seen,
        present=None if present is None else [who.person for who in firsts if who],
        screen=sitting.presenter.screen if sitting.presenter else None,
    )


async def answer(
    server: Server, id_: str, caller: Caller, prompt_id: str, given: str | Observation
) -> Answered:
    """Takes one answer to the current prompt. An ATTEMPT that it ends is on disk by the return."""
    sitting = server.benches.sittings.get(id_)
    if not (sitting and sitting.presenter and (loaded := sitting.loaded)):
        raise StalePrompt
    presenter, before = sitting.presenter, sitting.last_attempt
    prompt = presenter.in_hand(prompt_id)
    refuse_others(sitting, caller)
    if isinstance(given, Observation):
        given.refuse_unless_it_answers(prompt)
    elif prompt.kind in WORDS:
        raise BadInput("this prompt takes an outcome, and not an answer")
    presenter.answer(prompt_id, given)
    sitting.awaited = given.sample if isinstance(given, Observation) else None
    phase = presenter.screen.phase

    def has_settled() -> object:
        has_moved_on = presenter.screen.prompt or presenter.screen.phase != phase
        return sitting.last_attempt is not before or sitting.has_ended or has_moved_on

    # Tooling is always told how its outcome fared, however slow the disk is.
    await sitting.feed.signal.until(has_settled, None if prompt.kind in WORDS else SETTLE_S)
    if (made := sitting.last_attempt) and made is not before:
        record = loaded.records().build(*made, loaded.evaluation.simulated)
        return Answered(record, view(server, id_, caller), bool(sitting.awaited_for(record.seq)))
    if sitting.failure:
        raise CannotWork(f"the answer may not be on disk: {sitting.feed.problem}")
    return Answered(None, view(server, id_, caller))


async def next_task(server: Server, id_: str, caller: Caller, wait_s: float) -> SittingView:
    """Begins the next ATTEMPT for tooling, unless one has begun. Asking twice does no harm."""

    def has_task() -> bool:
        if not (sitting := server.benches.sittings.get(id_)):
            return True
        if not (presenter := sitting.presenter) or not (prompt := presenter.screen.prompt):
            return False
        if prompt.kind == "ready":
            refuse_others(sitting, caller)
            with suppress(StalePrompt):  # the sitting is stopping
                presenter.answer(prompt.id, "")
        return prompt.kind != "ready"

    feed = server.benches.feeds[id_]
    if sitting := server.benches.sittings.get(id_):
        refuse_others(sitting, caller)
        is_tooling = server.config.benches[sitting.booking.bench].adapter == TOOLING
        NotAllowed.unless(is_tooling, f"the bench {sitting.booking.bench} is not driven by tooling")
    await feed.signal.until(has_task, wait_s)
    return view(server, id_, caller)


def refuse_others(sitting: ServedSitting, caller: Caller) -> None:
    """Raises unless the caller began the sitting, whose ATTEMPTs are in that name."""
    tester = sitting.booking.by.name
    NotAllowed.unless(caller.name == tester, f"this is {tester}'s sitting; take it over first")
