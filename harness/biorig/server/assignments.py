"""Gives each case to one OPERATOR at a time."""

from dataclasses import dataclass
from functools import partial
from itertools import chain

from biorig.lab.change import reviews
from biorig.lab.change.reviews import Case
from biorig.lab.core.cases import count_waiting
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read import case_samples
from biorig.lab.read.case_samples import CaseSamples
from biorig.server.auth import Caller
from biorig.server.leases import LEASE_S, Leases
from biorig.store.tokens import digest


@dataclass(frozen=True)
class Assignment:
    """What an OPERATOR has before them."""

    waiting: int  # cases, with those that OPERATORs have
    case: Case | None  # None if none is free
    samples: CaseSamples | None
    lease_s: int  # for how long nobody else is given the case
    is_taken: bool  # the case that was named waits, but another OPERATOR has it


def take(
    leases: Leases, stored: StoredEvaluation, caller: Caller, case: str = "", after: str = ""
) -> Assignment:
    """Gives the caller a case: the one named, or the one they have, or the next that is free.

    `after` is a ticket that they have ruled on, or leave for later. It blocks.
    """
    takes = partial(leases.take, stored.id, _holder(caller))
    with stored.loaded() as loaded:
        own = leave(leases, stored, caller)
        first = reviews.waiting_case(loaded, name) if (name := case or own) else None
        cases = chain(
            [first] if first else [], () if case else reviews.waiting_cases(loaded, after)
        )
        passed = {after, *case_samples.not_ready(stored)}
        given = next((c for c in cases if c.ticket not in passed and takes(c.ticket)), None)
        samples = case_samples.listed(stored, given.ticket) if given else None
        is_taken = bool(case and first and not given)
        return Assignment(count_waiting(loaded.evaluation), given, samples, LEASE_S, is_taken)


def leave(leases: Leases, stored: StoredEvaluation, caller: Caller) -> str | None:
    """Frees the caller's case, and returns its ticket."""
    return leases.release(stored.id, _holder(caller))


def _holder(caller: Caller) -> bytes:
    return digest(caller.secret)  # not the name, which two people in two browsers may share
