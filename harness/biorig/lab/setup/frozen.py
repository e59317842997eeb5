"""What the first event freezes of an evaluation's files, and refusing to go on if it changes."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from biorig.errors import BadInput
from biorig.files.crew import CrewRow
from biorig.lab.setup.load import Setup
from biorig.method.events import Actor, Created, Member
from biorig.method.profile.differences import differences
from biorig.method.state.evaluation import EvaluationState
from biorig.method.vocabulary import RULES, Consent
from biorig.runner.recorder import now
from biorig.runner.technology.setup import TechnologySetup
from biorig.store.vault.particulars import Entry, Particulars, pseudonym

MAX_CHANGES_SHOWN = 10


def freeze(setup: Setup, by: Actor) -> tuple[Created, list[Entry]]:
    """The first event, and for the vault, who each of its pseudonyms is."""
    crew, entries = enlist(setup.crew, {})
    created = Created(
        at=now(),
        by=by,
        id=setup.file.id,
        level=setup.file.level,
        profile=setup.profile.model_dump(mode="json", exclude_none=True),
        toe=setup.file.toe,
        bench=setup.wiring.frozen,
        traits=setup.wiring.traits,
        crew=crew,
        technology_setup=setup.technology_setup.frozen(),
        baseline=setup.file.baseline,
        repeat_after_days=setup.file.repeat_after_days,
        rules=RULES,
    )
    return created, entries


def enlist(rows: list[CrewRow], known: dict[str, str]) -> tuple[tuple[Member, ...], list[Entry]]:
    people = defaultdict(lambda: pseudonym("p"), known)
    crew = {
        Member(pseudonym("s"), people[row.person], row.evaluator, row.consent or Consent.GIVEN): row
        for row in rows
    }
    entries = [Entry(m.subject, m.person, particulars_of(row)) for m, row in crew.items()]
    return tuple(crew), entries


def particulars_of(row: CrewRow) -> Particulars:
    return Particulars(row.id, row.person, row.details, row.consent_from)


def technology_changes(
    evaluation: EvaluationState, technology_setup: TechnologySetup
) -> Iterator[str]:
    now_ = technology_setup.frozen()
    for key, frozen in evaluation.technology_setup.items():
        yield from differences(frozen, now_.get(key), key)


def refuse_changes(
    path: Path,
    id_: str,
    changes: list[str],
    cure: str = "Undo that to resume, or give a new id to start afresh.",
) -> None:
    if changes:
        if (more := len(changes) - MAX_CHANGES_SHOWN) > 0:
            changes[MAX_CHANGES_SHOWN:] = [f"and {more} more"]
        raise BadInput(
            f"{path}: evaluation {id_!r} has begun, and its definition has changed since:\n"
            + "".join(f"  {change}\n" for change in changes)
            + cure
        )
