"""An ARTEFACT as the lab reads it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from biorig.lab.core.loaded import Loaded
from biorig.method.verdict.artefacts import ArtefactUse, artefact_uses


@dataclass(frozen=True)
class KeptArtefact(ArtefactUse):
    """An ARTEFACT with its pictures, and the lab's own ids for it and for its source."""

    pseudonym: str = ""  # by which a report knows it
    pictures: list[int] = field(default_factory=list)  # their seqs
    private_pictures: list[int] = field(default_factory=list)  # those that show a crew member


def kept_in(loaded: Loaded, named: bool = True) -> list[KeptArtefact]:
    """Returns the register. Unless `named`, an ARTEFACT that has a source goes by pseudonyms."""
    ids, pictures = loaded.ids if named else {}, loaded.evaluation.illustrations.pictures
    seqs = defaultdict(list)
    for seq, picture in pictures.items():
        seqs[picture.artefact].append(seq)
    return [
        KeptArtefact(
            **vars(_relabelled(each, ids)),
            pseudonym=each.id,
            pictures=seqs[each.id],
            private_pictures=[seq for seq in seqs[each.id] if pictures[seq].person],
        )
        for each in artefact_uses(loaded.evaluation)
    ]


def _relabelled(use: ArtefactUse, ids: Mapping[str, str]) -> ArtefactUse:
    return replace(use, id=ids.get(use.id, use.id), source=ids.get(use.source or "", use.source))
