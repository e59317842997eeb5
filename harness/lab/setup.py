"""An evaluation as its files define it: all read and checked, and nothing written."""

from dataclasses import dataclass
from pathlib import Path

from harness.errors import BadInput
from harness.files.crew import CrewRow, read_crew
from harness.files.evaluation import EvaluationFile, find_profile, read_evaluation, read_profile
from harness.lab.wiring import Wiring, wire
from harness.method import readiness
from harness.method.events import Member
from harness.method.profile import Profile


@dataclass(frozen=True)
class Setup:
    path: Path
    file: EvaluationFile
    profile: Profile
    crew: list[CrewRow]
    wiring: Wiring

    @property
    def members(self) -> list[Member]:
        """The crew by its own ids, which must not reach the journal."""
        return [Member(row.id, row.person, row.evaluator) for row in self.crew]

    @property
    def cautions(self) -> list[str]:
        return list(readiness.cautions(self.profile, self.file.level, self.members))


def load(path: Path) -> Setup:
    file = read_evaluation(path)
    profile = read_profile(find_profile(file.profile, path))
    crew = read_crew(path.parent / file.crew)
    wiring = wire(file.bench, path)
    setup = Setup(path, file, profile, crew, wiring)
    if refusal := next(readiness.refusals(profile, file.level, setup.members, wiring.traits), None):
        raise BadInput(f"{path}: {refusal}")
    if wiring.simulator:
        try:
            wiring.simulator.check_plan([row.id for row in crew], profile.species)
        except ValueError as error:
            raise BadInput(f"{path}: bench > simulator > {error}") from None
    return setup
