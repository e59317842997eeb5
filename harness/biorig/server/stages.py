"""Running an amendment beside a sitting, on a store that lets it go only so far."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from copy import copy
from typing import Any, NoReturn, TypeVar, cast

from biorig.store.store import Store

T = TypeVar("T")
UseCase = Callable[[Store], Awaitable[T]]


class RunEnded(Exception):
    """The run ended before it took the amendment, so nothing was written."""


class _WouldBeWritten(Exception):
    """Nothing refused it."""


class _Instead:
    """Like `real`, but for the given methods."""

    def __init__(self, real: object, **methods: Callable[..., object]) -> None:
        vars(self).update(methods, _real=real)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


def _but(real: T, **methods: Callable[..., object]) -> T:
    return cast(T, _Instead(real, **methods))


def _raising(error: type[Exception]) -> Callable[..., NoReturn]:
    def call(*_: object) -> NoReturn:
        raise error

    return call


async def rehearse(use_case: UseCase[object], store: Store) -> None:
    """Raises what it would raise. It is for use cases that write nothing but the journal.

    The use case folds a copy of the evaluation, in which any ATTEMPT in hand is VOID.
    """
    stage = Store(store)
    stage.database = _but(
        store.database, claim=lambda *_: nullcontext(), is_claimed=lambda _: False
    )
    stage.writer = _but(store.writer, commit=_raising(_WouldBeWritten))
    with suppress(_WouldBeWritten):
        await use_case(stage)


async def through_the_run(use_case: UseCase[T], store: Store) -> T:
    """It never takes the claim itself, which the next sitting would then find taken."""
    stage = copy(store)  # with the folds that it keeps
    stage.database = _but(store.database, claim=_raising(RunEnded))
    return await use_case(stage)
