"""What an evaluation's technology TESTs are run with."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from biorig.files.corpus import KEEP, CorpusTable
from biorig.plugin.matcher import MatcherChoice


@dataclass(frozen=True)
class TechnologySetup:
    corpora: Mapping[str, CorpusTable] = field(default_factory=dict)  # by name, in lower case
    matcher: MatcherChoice | None = None
    cluster: str | None = None  # a Dask scheduler's address
    workers: int | None = None  # on this machine; all cores, unless given
    timeout_s: float = 60  # for the matcher, over one sample
    keep: int = KEEP  # non-mated scores of embeddings, up to which all are kept
    # What its corpora's files were found to hold, so that a sitting reads each once.
    already_read: dict[Hashable, Any] = field(default_factory=dict, compare=False, repr=False)

    def frozen(self) -> dict[str, Any]:
        """Returns the options that decide results. A corpus is frozen when its TEST begins."""
        deciding = {"threshold", "distance", "synthetic"}
        corpora = {
            f"corpus {name}": table.model_dump(mode="json", include=deciding)
            | {"supplied": bool(table.scores)}
            | ({"simulator": table.simulator.model_dump()} if table.simulator else {})
            for name, table in self.corpora.items()
        }
        return corpora | ({"matcher": self.matcher.frozen()} if self.matcher else {})
