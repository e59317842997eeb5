"""Trying an amendment up to the point where it would be written, beside the run that goes on."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, cast

from harness.store.database import Database
from harness.store.store import Store
from harness.store.writer import Writer


class _WouldBeWritten(Exception):
    """Nothing refused it."""


class _NoWriter:
    async def commit(self, _: object) -> None:
        raise _WouldBeWritten


class _Unclaimed:
    """The database as it will be once the run has stepped aside."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def __getattr__(self, name: str) -> Any:
        return getattr(self._database, name)

    def claim(self, name: str, guards: str | None) -> AbstractContextManager[None]:
        return nullcontext()

    def is_claimed(self, name: str) -> bool:
        return False


async def rehearse(use_case: Callable[[Store], Awaitable[object]], store: Store) -> None:
    """Raises what it would raise. It is for use cases that write nothing but the journal.

    The use case folds a copy of the evaluation, in which any ATTEMPT in hand is VOID.
    """
    stage = Store(store)
    stage.database = cast(Database, _Unclaimed(store.database))
    stage.writer = cast(Writer, _NoWriter())
    with suppress(_WouldBeWritten):
        await use_case(stage)
