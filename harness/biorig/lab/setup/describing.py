"""Drafting the event that gives or replaces a table such as the job."""

import logging
from collections.abc import Iterator

from msgspec import json

from biorig.lab.core.descriptions import Table, annexes_of, table_of
from biorig.method.events import Actor, Described, Reason
from biorig.method.profile.revision import differences
from biorig.method.state.evaluation import EvaluationState
from biorig.runner.recorder import now
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Notebook


def describing(
    evaluation: EvaluationState,
    notebook: Notebook,
    name: str,
    was: Table,
    table: Table,
    by: Actor,
    reason: Reason,
) -> Described:
    """Returns the event that puts `table` in place of `was`. Its annex waits in the notebook."""
    return Described(
        now(),
        by,
        reason,
        name,
        annex=notebook.write(json.encode(table).decode()),
        added=tuple(key for key in table if key not in was),
        changed=tuple(key for key in was if was[key] != table.get(key)),
        replaces=evaluation.described.get(name),
    )


def without_stale(journal: Journal, name: str, table: Table) -> Table:
    """Returns a file's table, but for the keys in which it would undo a correction.

    What a file merely added may go again with it.
    """
    was: Table = {}
    stale: set[str] = set()
    for seq, annex in annexes_of(journal, name).items():
        event = journal.event(seq)
        assert isinstance(event, Described)
        undone = {key for key in event.added + event.changed if table.get(key) == was.get(key)}
        if undone.intersection(event.changed) or not event.from_file:
            stale |= undone
        was = table_of(annex)
    if kept := sorted(key for key in stale if table.get(key) != was.get(key)):
        words = "[%s] has been corrected since, and stays so: %s."
        logging.getLogger(__name__).warning(words, name, ", ".join(kept))
    return {key: value for key, value in (table | {k: was.get(k) for k in kept}).items() if value}


def in_words(name: str, was: Table, table: Table) -> Iterator[str]:
    """Yields each difference of two versions, with both values. They are for the lab alone."""
    # So that the first of a table's or a list's items is told as a later one would be.
    empty = {k: type(v)() for k, v in (was | table).items() if isinstance(v, dict | list)}
    return differences(empty | was, empty | table, name)
