"""Changing an evaluation that has begun. Each change is an event, with who and why."""

from collections.abc import Sequence

from biorig.errors import BadInput
from biorig.lab import DEFAULT_STORE
from biorig.lab.core.attempt_record import AttemptRecord
from biorig.lab.core.loader import Loaded, submit
from biorig.lab.core.pseudonyms import one_of
from biorig.lab.core.reasons import Why
from biorig.lab.core.status import attempt_at
from biorig.method import events
from biorig.method.authority import listed_by
from biorig.method.plan.top_up import propose
from biorig.method.status import Status
from biorig.method.vocabulary import Cause, Consent
from biorig.runner.control import ON_REQUEST
from biorig.runner.recorder import now
from biorig.store.store import StoreLike

__all__ = ["Why", "pause", "rule", "skip", "top_up", "withdraw", "withdraw_consent"]


async def withdraw(
    id_: str, store: StoreLike = DEFAULT_STORE, *, seq: int | None = None, why: Why
) -> tuple[AttemptRecord, Status]:
    """Makes an ATTEMPT VOID, so that it is made again: by default the last. Returns what it was."""
    chosen: list[AttemptRecord] = []

    def draft(record: Loaded) -> list[events.Withdrawn]:
        # "The last" must not come to mean a later one while this waits.
        found = chosen[0].seq if chosen else _last(record) if seq is None else seq
        attempt = attempt_at(record.journal, found)
        chosen.append(record.attempt(found, attempt))
        return [events.Withdrawn(now(), **why.stamp(record), seq=found, attempt=attempt)]

    status = await submit(id_, store, draft)
    return chosen[0], status


def _last(record: Loaded) -> int:
    for seq, attempt in record.journal.find(events.Attempt, newest_first=True):
        if attempt.asked:
            return seq
    raise BadInput("no ATTEMPT has been made yet")


async def skip(
    id_: str,
    store: StoreLike = DEFAULT_STORE,
    *,
    test: str | None = None,
    setting: str | None = None,
    subjects: Sequence[str] = (),
    why: Why,
) -> Status:
    """Leaves out what is still due there. A person's name stands for all their SUBJECTs."""
    if not (test or subjects) or (setting and not test):
        raise BadInput("say what to skip: --test, perhaps with --setting, or --subject, or both")

    def draft(record: Loaded) -> list[events.Skipped]:
        test_id, setting_id = (
            (test, None) if test in record.evaluation.technology else _place(record, test, setting)
        )
        named = tuple(subject for name in subjects for subject in record.names.subjects(name))
        stamp = why.stamp(record)
        return [events.Skipped(now(), **stamp, test=test_id, setting=setting_id, subjects=named)]

    return await submit(id_, store, draft)


async def top_up(
    id_: str,
    store: StoreLike = DEFAULT_STORE,
    *,
    test: str,
    setting: str | None = None,
    subject: str | None = None,
    trials: int | None = None,
    why: Why,
) -> Status:
    """Adds the TRIALs that a TEST lacks: by default for those who fell short, then for reserves."""
    if trials is not None and not (setting and 0 < trials <= 10**7):
        raise BadInput("--trials: give a number from 1 up, and the --setting that gets them")

    def draft(record: Loaded) -> list[events.ToppedUp]:
        test_id, setting_id = _place(record, test, setting)
        assert test_id is not None
        taker, *others = record.names.subjects(subject) if subject else (None,)
        if others:
            raise BadInput(f"{subject!r} has several SUBJECTs; name one")
        progress = record.evaluation.tests[test_id]
        extra = tuple(propose(record.evaluation, progress, setting_id, taker, trials))
        stamp = why.stamp(record, Cause.SHORTFALL)
        return [events.ToppedUp(now(), **stamp, test=test_id, extra=extra)]

    return await submit(id_, store, draft)


def _place(record: Loaded, test: str | None, setting: str | None) -> tuple[str | None, str | None]:
    if test is None:
        return None, None
    progress = record.evaluation.tests[one_of("TEST", test, record.evaluation.tests)]
    return progress.test.id, one_of("SETTING", setting, progress.settings) if setting else None


async def rule(
    id_: str, store: StoreLike = DEFAULT_STORE, *, point: str, upheld: bool, why: Why
) -> Status:
    """Accepts an open point, or upholds it."""

    def draft(record: Loaded) -> list[events.Ruled]:
        stamp, covers = why.stamp(record, Cause.ASSESSMENT), listed_by(record.evaluation, point)
        return [events.Ruled(now(), **stamp, point=point, upheld=upheld, covers=covers)]

    return await submit(id_, store, draft)


async def withdraw_consent(
    id_: str, store: StoreLike = DEFAULT_STORE, *, person: str, why: Why
) -> Status:
    """For good. Their results so far stay, and their references go at the next sitting."""

    def draft(record: Loaded) -> list[events.Consented]:
        who, stamp = record.names.person(person), why.stamp(record, Cause.REQUEST)
        return [events.Consented(now(), **stamp, person=who, consent=Consent.WITHDRAWN)]

    return await submit(id_, store, draft)


async def pause(id_: str, store: StoreLike = DEFAULT_STORE, *, why: Why) -> Status:
    """Asks the process that runs it to pause, once the ATTEMPT in hand has ended."""

    def draft(record: Loaded) -> list[events.Paused]:
        if why.reason is None and why.cause is None:
            return [events.Paused(now(), why.actor, ON_REQUEST)]
        return [events.Paused(now(), **why.stamp(record))]

    return await submit(id_, store, draft)
