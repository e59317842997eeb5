"""Freezing an evaluation in its first event, and refusing files that have changed since."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from harness.errors import BadInput
from harness.lab.setup import Setup
from harness.method.changes import differences
from harness.method.evaluation import Evaluation
from harness.method.events import Actor, Created, Member
from harness.runner.recorder import now
from harness.store.vault import Particulars, pseudonym

MAX_CHANGES_SHOWN = 10


def freeze(setup: Setup, by: Actor) -> tuple[Created, dict[str, Particulars]]:
    """The first event, and for the vault, who each of its pseudonyms is."""
    people: dict[str, str] = defaultdict(lambda: pseudonym("p"))
    rows = {pseudonym("s"): row for row in setup.crew}
    created = Created(
        at=now(),
        by=by,
        id=setup.file.id,
        level=setup.file.level,
        profile=setup.profile.model_dump(mode="json", exclude_none=True),
        toe=setup.file.toe,
        bench=setup.wiring.frozen,
        traits=setup.wiring.traits,
        crew=tuple(Member(s, people[row.person], row.evaluator) for s, row in rows.items()),
    )
    return created, {s: Particulars(row.id, row.person, row.details) for s, row in rows.items()}


def refuse_changes(setup: Setup, evaluation: Evaluation, who: Mapping[str, Particulars]) -> None:
    created = evaluation.created
    frozen_crew = (
        Member(who[m.subject].id, who[m.subject].person, m.evaluator)
        for m in created.crew
        if m.subject in who
    )
    was = {
        "level": str(created.level),
        "toe": created.toe,
        "profile": evaluation.profile.model_dump(mode="json"),
        "crew": _listed(frozen_crew),
        "bench": created.bench,
    }
    is_now = {
        "level": str(setup.file.level),
        "toe": setup.file.toe,
        "profile": setup.profile.model_dump(mode="json"),
        "crew": _listed(setup.members),
        "bench": setup.wiring.frozen,
    }
    refuse_differences(setup.path, created.id, was, is_now)


def refuse_differences(path: Path, id_: str, was: dict[str, Any], is_now: dict[str, Any]) -> None:
    if changes := list(differences(was, is_now)):
        if (more := len(changes) - MAX_CHANGES_SHOWN) > 0:
            changes[MAX_CHANGES_SHOWN:] = [f"and {more} more"]
        raise BadInput(
            f"{path}: evaluation {id_!r} has begun, and its definition has changed since:\n"
            + "".join(f"  {change}\n" for change in changes)
            + "Undo that to resume, or give a new id to start afresh."
        )


def _listed(crew: Iterable[Member]) -> list[dict[str, Any]]:
    return [{"id": m.subject, "person": m.person, "evaluator": m.evaluator} for m in crew]
