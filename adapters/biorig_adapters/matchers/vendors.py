"""What the matchers of a vendor's function, program and service have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Protocol, Self, TypeVar

from pydantic import model_validator

from biorig.method.profile.fields import any_spelling
from biorig.plugin import EmbeddingMatcher, MatcherIdentity, Options, Sample, Template, Undecided
from biorig_adapters.vendor.algorithm import VendorAlgorithm


class VendorOptions(Options):
    metric: Annotated[Literal["cosine", "euclidean"] | None, any_spelling()] = None
    distance: bool = False  # the vendor's own scores are lower for more alike

    @model_validator(mode="after")
    def _has_one_direction(self) -> Self:
        if self.metric and self.distance and self.metric != "euclidean":
            raise ValueError(
                f"a {self.metric} is a similarity, and not a distance; remove distance"
            )
        return self


class Engine(Protocol):
    """The vendor's code while it runs."""

    def make(self, samples: Sequence[Sample | str], are_probes: bool) -> Iterator[Any]:
        """Yields for each sample Undecided, or else its numbers or the bytes of its template."""

    def compare(self, probe: bytes, references: Sequence[bytes]) -> Sequence[float] | Undecided:
        """Returns the vendor's own scores."""


VendorOptionsT = TypeVar("VendorOptionsT", bound=VendorOptions, covariant=True)


class VendorMatcher(VendorAlgorithm[VendorOptionsT], EmbeddingMatcher[VendorOptionsT], ABC):
    """It gives vectors if the laboratory names a `metric`, and otherwise compares by itself."""

    has_threshold = False

    def __init__(self, options: VendorOptionsT) -> None:
        self.metric, self.gives_distances = options.metric, options.distance
        super().__init__(options)

    @abstractmethod
    def start(self) -> tuple[Engine, dict[str, str]]:
        """Starts the vendor's code. Returns it, and the facts that identify it."""

    def open(self) -> MatcherIdentity:
        self.code.provide()
        self._engine, facts = self.start()
        return MatcherIdentity(facts | ({"metric": self.metric} if self.metric else {}))

    def template(self, sample: Sample) -> Template | Undecided:
        (made,) = self.templates([sample], are_probes=False)
        return made

    def templates(
        self, samples: Sequence[Sample | str], are_probes: bool
    ) -> Iterator[Template | Undecided]:
        self.check()
        as_template = self.template_of_vector if self.metric else Template
        for made in self._engine.make(samples, are_probes):
            yield made if isinstance(made, Undecided) else as_template(made)

    def compare(self, probe: bytes, references: Sequence[bytes]) -> Sequence[float] | Undecided:
        compare = super().compare if self.metric else self._engine.compare
        return compare(probe, references)


def score_in(text: str | Undecided) -> float:
    """Returns the number that a program wrote, or NaN for a comparison that has failed."""
    try:
        return math.nan if isinstance(text, Undecided) else float(text)
    except ValueError:
        return math.nan
