"""Recording what an evaluator has added to an evaluation's files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from biorig.errors import Argument, BadInput
from biorig.lab.change.submit import Change
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.reasons import Why
from biorig.lab.setup.additions import FileComparison
from biorig.lab.setup.load import Setup, load, load_for_table
from biorig.method import readiness
from biorig.method.fold.crew import available
from biorig.method.outdated import refuse_if_outdated


@dataclass(frozen=True)
class Amend(Change[list[str]]):
    """Records late recruits, added TESTs and attack SETTINGs, new ratings, an order and a job.

    It returns what was recorded, in words. After an erasure, `add` names the SUBJECTs who are new.
    """

    file: str | Path | Setup
    add: Sequence[str] = ()

    def stage(self, loaded: Loaded, why: Why) -> list[str]:
        evaluation = loaded.evaluation
        refuse_if_outdated(evaluation, why.actor, why.seen)
        setup = (load_for_table if evaluation.table else load)(self.file)
        if setup.file.id != loaded.journal.id:
            raise BadInput(f"{setup.path}: it defines {setup.file.id!r}, not {loaded.journal.id!r}")
        setup = setup.as_begun(evaluation.profile)
        comparison = FileComparison(setup, evaluation, loaded.who, loaded.journal)
        # Nothing is left by which to know an erased person's row, so it would bring them back.
        unnamed = [row.id for row in comparison.recruits if row.id not in self.add]
        if evaluation.roster.erased and unnamed:
            raise setup.refusal(
                "crew",
                f"{unnamed[0]!r} may be someone who was erased; if so, delete the row. "
                "Name each new SUBJECT in ",
                Argument("add"),
            )
        additions = comparison.additions(loaded.notebook, **why.stamp(loaded.notebook))
        added = [test for test in setup.profile.test if test.id not in evaluation.tests]
        additions.stage(loaded)
        for refusal in readiness.crew_refusals(added, available(evaluation)):
            raise setup.refusal("crew", refusal)
        routine = ["consents or ARTEFACTs, as the tables have them"] * bool(additions.events)
        recorded = (additions.substantial or routine) + setup.follow_illustrations(
            loaded, why.actor
        )
        if not recorded:
            raise BadInput(f"{setup.path}: the files have no changes to record")
        return recorded + additions.cautions
