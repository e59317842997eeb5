"""The lab's own pictures and its descriptions of species, as report.json has them."""

from dataclasses import dataclass, field, replace
from typing import Self

from biorig.method.events import Depicted
from biorig.method.framing import Framing
from biorig.method.state.evaluation import EvaluationState


@dataclass(frozen=True)
class Illustration:
    """One of the lab's pictures. The image itself is in the PDF and the page only."""

    seq: int  # of the event that added it
    of: Depicted
    species: str | None
    caption: str
    framings: list[Framing]  # in the order in which they were applied
    person: str | None = None  # the crew member whom it shows
    artefact: str | None = None

    @property
    def name(self) -> str:
        return f"picture {self.seq}"


@dataclass(frozen=True)
class Species:
    """What the lab says of one attack species. What it has not said is empty."""

    name: str
    made: str = ""
    cost: str = ""
    time: str = ""
    withheld: int = 0  # pictures that show a crew member, and that no evaluator chose


@dataclass(frozen=True)
class Illustrations:
    pictures: list[Illustration] = field(default_factory=list)  # those that are printed
    species: list[Species] = field(default_factory=list)  # every one of the profile
    withheld: int = 0  # pictures of the TOE or the bench
    withheld_of_artefacts: dict[str, int] = field(default_factory=dict)  # by id

    def of(self, what: Depicted, species: str | None = None) -> list[Illustration]:
        """Returns the pictures of the TOE, the bench or one species."""
        return [each for each in self.pictures if (each.of, each.species) == (what, species)]

    def without_personal_captions(self) -> Self:
        """Returns what may outlast an erasure. A caption may name whom its picture shows."""
        bare = [replace(each, caption="") if each.person else each for each in self.pictures]
        return replace(self, pictures=bare)


def species_of(evaluation: EvaluationState) -> list[Species]:
    """Returns every species of the profile, with what the lab has said of it."""
    said = {
        name: Species(name, each.made, each.cost, each.time)
        for name, (_, each) in evaluation.illustrations.species.items()
    }
    return [said.get(name, Species(name)) for name in evaluation.profile.all_species]
