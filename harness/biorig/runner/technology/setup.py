"""What an evaluation's technology TESTs are run with."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from biorig.files.corpus import KEEP, CorpusTable
from biorig.plugin.detector import DetectorChoice
from biorig.plugin.matcher import MatcherChoice

if TYPE_CHECKING:
    from biorig.runner.technology.fusion.matchers import FusedMatchers  # with numpy

MAX_EARLY = 4  # processes, as a small corpus has no use for more


def cores() -> int:
    """Returns how many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class TechnologySetup:
    corpora: Mapping[str, CorpusTable] = field(default_factory=dict)  # by name, in lower case
    matcher: MatcherChoice | None = None
    cluster: str | None = None  # a Dask scheduler's address
    workers: int | None = None  # on this machine; all cores, unless given
    timeout_s: float = 60  # for the matcher or detector, over one sample
    keep: int = KEEP  # non-mated scores of embeddings, up to which all are kept
    fused: "FusedMatchers | None" = None  # in place of `matcher`, for several modalities
    detector: DetectorChoice | None = None
    # What its corpora's files were found to hold, so that a sitting reads each once.
    already_read: dict[Hashable, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def matchers(self) -> Sequence[MatcherChoice]:
        """All that must be started."""
        if self.fused:
            return [self.fused.whole] if self.fused.whole else self.fused.parts
        return [self.matcher] if self.matcher else []

    @property
    def early_processes(self) -> int:
        """How many of the workers' processes are worth starting while the corpora are read."""
        has_files = any(not table.is_scored for table in self.corpora.values())
        return min(self.workers or cores(), MAX_EARLY) if has_files and not self.cluster else 0

    def frozen(self) -> dict[str, Any]:
        """Returns the options that decide results. A corpus is frozen when its TEST begins."""
        deciding = {"threshold", "distance", "synthetic"}
        corpora = {
            f"corpus {name}": table.model_dump(mode="json", include=deciding)
            | {"supplied": bool(table.scores)}
            | ({"simulator": table.simulator.frozen()} if table.simulator else {})
            | ({"higher": table.higher} if table.higher else {})
            for name, table in self.corpora.items()
        }
        toe = {"matcher": self.fused or self.matcher, "detector": self.detector}
        return corpora | {key: each.frozen() for key, each in toe.items() if each}
