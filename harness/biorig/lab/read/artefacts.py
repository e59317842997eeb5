"""The register of ARTEFACTs, as it stands."""

from collections import defaultdict
from dataclasses import dataclass, field

from biorig.lab.core.loaded import Loaded
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.verdict.artefacts import ArtefactUse, artefact_uses


@dataclass(frozen=True)
class KeptArtefact(ArtefactUse):
    """An ARTEFACT as the lab reads it, with its own ids for it and for its source."""

    pseudonym: str = ""  # by which a report knows it
    pictures: list[int] = field(default_factory=list)  # their seqs
    private_pictures: list[int] = field(default_factory=list)  # those that show a crew member


def artefacts(stored: StoredEvaluation, named: bool = True) -> list[KeptArtefact]:
    """Returns them all. Unless `named`, one that has a source goes by pseudonyms."""
    with stored.loaded() as loaded:
        return kept_in(loaded, named)


def kept_in(loaded: Loaded, named: bool = True) -> list[KeptArtefact]:
    ids, pictures = loaded.ids if named else {}, loaded.evaluation.illustrations.pictures
    seqs = defaultdict(list)
    for seq, picture in pictures.items():
        seqs[picture.artefact].append(seq)
    return [
        KeptArtefact(
            **vars(each)
            | {"id": ids.get(each.id, each.id), "source": ids.get(each.source or "", each.source)},
            pseudonym=each.id,
            pictures=seqs[each.id],
            private_pictures=[seq for seq in seqs[each.id] if pictures[seq].person],
        )
        for each in artefact_uses(loaded.evaluation)
    ]
