"""The register of ARTEFACTs, as it stands."""

from biorig.lab.core.kept_artefact import KeptArtefact, kept_in
from biorig.lab.core.stored import StoredEvaluation


def artefacts(stored: StoredEvaluation, named: bool = True) -> list[KeptArtefact]:
    """Returns them all. Unless `named`, one that has a source goes by pseudonyms."""
    with stored.loaded() as loaded:
        return kept_in(loaded, named)
