"""The base of matchers whose templates are vectors, and whose scores biorig computes."""

import math
from abc import ABC
from collections.abc import Sequence
from typing import Any

from biorig.plugin.base import OptionsT
from biorig.plugin.matcher import Matcher, Template
from biorig.plugin.results import Undecided


class EmbeddingMatcher(Matcher[OptionsT], ABC):
    """A subclass sets `metric`, and returns `template_of_vector` from its `template`."""

    def __init__(self, options: OptionsT) -> None:
        super().__init__(options)
        if self.metric:
            self.gives_distances = self.metric == "euclidean"

    def template_of_vector(self, numbers: Any) -> Template | Undecided:
        """Returns a list, an array or a tensor of one row as a template, if it can be compared."""
        import numpy as np

        import biorig.stats.embeddings as embeddings  # `from` would cost a microsecond a sample

        assert self.metric
        if hasattr(numbers, "detach"):  # a tensor, which may be on a GPU or have a gradient
            numbers = numbers.tolist()
        try:
            vector = np.asarray(numbers, embeddings.NUMBER)
        except (TypeError, ValueError, OverflowError):
            return Undecided.malfunction(
                f"the matcher gave a {type(numbers).__name__} that is no vector"
            )
        if not vector.size or vector.size not in vector.shape:
            return Undecided.malfunction(
                f"the matcher gave numbers of shape {vector.shape}, and not one row"
            )
        # The square settles nearly every vector, in a fifth of the time.
        is_plain = 0 < float(np.vdot(vector, vector)) < math.inf
        if not (is_plain or embeddings.are_usable(self.metric, vector.ravel())):
            return Undecided.malfunction("the matcher's vector is not finite, or is all zeros")
        return Template(vector.tobytes())

    def compare(self, probe: bytes, references: Sequence[bytes]) -> Sequence[float] | Undecided:
        import numpy as np

        from biorig.stats import embeddings

        assert self.metric
        if any(len(reference) != len(probe) for reference in references):
            return Undecided("the matcher's vectors differ in length")
        own = np.frombuffer(probe, embeddings.NUMBER)
        others = np.frombuffer(b"".join(references), embeddings.NUMBER).reshape(-1, len(own))
        scores: list[float] = embeddings.scores(self.metric, own, others).tolist()
        return scores
