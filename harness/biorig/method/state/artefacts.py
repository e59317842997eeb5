"""The register of ARTEFACTs (3.2.1), and which one an attack uses."""

from collections import defaultdict
from collections.abc import Iterable

from biorig.method.events import Artefact


class ArtefactRegister:
    def __init__(self) -> None:
        self.is_kept = False  # without a register, attacks name no ARTEFACT
        self.artefacts: dict[str, Artefact] = {}
        self._of: dict[tuple[str, str | None], list[str]] = defaultdict(list)

    def add(self, artefacts: Iterable[Artefact]) -> None:
        self.is_kept = True
        for artefact in artefacts:
            self.artefacts[artefact.id] = artefact
            self._of[artefact.species, artefact.source].append(artefact.id)

    def choose(self, species: str, subject: str, trial: int, of: int) -> str | None:
        """Returns the ARTEFACT for a TRIAL.

        A SUBJECT's ARTEFACTs share its `of` TRIALs evenly, each in one stretch.
        """
        ids = self._of.get((species, subject)) or self._of.get((species, None))
        return ids[(trial - 1) * len(ids) // of % len(ids)] if ids else None
