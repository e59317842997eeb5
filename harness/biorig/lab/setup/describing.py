"""Drafting the event that gives or replaces a table such as the job."""

from collections.abc import Iterator

from msgspec import json

from biorig.lab.core.descriptions import Table
from biorig.method.events import Actor, Described, Reason
from biorig.method.profile.revision import differences
from biorig.method.state.evaluation import EvaluationState
from biorig.runner.recorder import now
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


def in_words(name: str, was: Table, table: Table) -> Iterator[str]:
    """Yields each difference of two versions, with both values. They are for the lab alone."""
    # So that the first of a table's or a list's items is told as a later one would be.
    empty = {k: type(v)() for k, v in (was | table).items() if isinstance(v, dict | list)}
    return differences(empty | was, empty | table, name)
