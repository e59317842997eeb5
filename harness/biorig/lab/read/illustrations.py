"""The lab's pictures and its descriptions of species, as they stand."""

from dataclasses import dataclass

from biorig.lab.core.stored import StoredEvaluation
from biorig.method.events import Depicted
from biorig.method.framing import Framing
from biorig.method.log import depicted
from biorig.report.data.illustrations import Species, species_of
from biorig.store.journal.illustrations import read_captions


@dataclass(frozen=True)
class KeptPicture:
    seq: int  # by which it is known
    of: Depicted
    species: str | None
    caption: str
    shows: str | None  # a crew member; then only an evaluator's choice prints it
    framings: list[Framing]
    artefact: str | None = None

    @property
    def depicts(self) -> str:
        return depicted(self.of, self.species, self.artefact)


@dataclass(frozen=True)
class Album:
    pictures: list[KeptPicture]
    species: list[Species]  # every one of the profile

    @property
    def of_the_crew(self) -> list[KeptPicture]:
        return [each for each in self.pictures if each.shows]


def album(stored: StoredEvaluation, named: bool = True) -> Album:
    """Returns them all. Unless `named`, a crew member's has their pseudonym, and no caption."""
    with stored.loaded() as loaded, stored.journal() as journal:
        evaluation, pictures, ids = loaded.evaluation, [], loaded.ids if named else {}
        captions = read_captions(journal, kept := evaluation.illustrations.pictures)
        for seq, each in kept.items():
            caption, shows = captions[seq], None
            if each.person:
                subject = evaluation.roster.subjects[each.person][0]
                caption, shows = (caption, loaded.who[subject].person) if named else ("", subject)
            label = each.artefact and ids.get(each.artefact, each.artefact)
            about = each.of, each.species, caption, shows, [*each.framings], label
            pictures.append(KeptPicture(seq, *about))
        return Album(pictures, species_of(evaluation))
