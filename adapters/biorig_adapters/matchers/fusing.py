"""Two small matchers that fuse several samples. They show how it is done, and are no products."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Annotated, Self

from pydantic import Field, field_validator

from biorig.method.profile.fields import NUMBER
from biorig.plugin import Matcher, MatcherIdentity, Options, Sample, Template, Undecided, unbundle
from biorig.plugin.algorithm import as_sample
from biorig.plugin.matcher import MatcherChoice, MatcherTable

THRESHOLD = 0.6  # a starting point, to be replaced by one that is measured
WHITE = 255
_NUMBER = "<f4"
_UNREADABLE = Undecided("the matcher cannot read an image")


class FeatureFusionOptions(Options):
    cells: Annotated[int, Field(ge=2, le=128), NUMBER] = 24  # along each side of a sample


class FeatureFusion(Matcher[FeatureFusionOptions]):
    """Joins the samples' feature vectors into one template, which one comparison scores.

    A sample's features are its grey levels on a coarse grid. The score is a cosine, from -1 to 1.
    """

    schema = FeatureFusionOptions
    fuses = "feature"
    takes_pixels = True
    takes_one_alone = True

    def open(self) -> MatcherIdentity:
        return MatcherIdentity({}, THRESHOLD)

    def template(self, sample: Sample) -> Template | Undecided:
        import cv2
        import numpy as np

        size, grids = (self.options.cells, self.options.cells), []
        for each in unbundle(sample):
            if (grey := each.pixels(colour=False)) is None:
                return _UNREADABLE
            grids.append(cv2.resize(grey, size, interpolation=cv2.INTER_AREA).ravel())
        features = np.array(grids, float)
        features -= features.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(features, axis=1, keepdims=True)
        if not lengths.all():
            return Undecided("a sample is blank")
        joined = (features / lengths).ravel()  # so that each modality weighs the same
        return Template((joined / np.linalg.norm(joined)).astype(_NUMBER).tobytes())

    def compare(self, probe: bytes, references: Sequence[bytes]) -> list[float]:
        import numpy as np

        own = np.frombuffer(probe, _NUMBER).astype(float)
        return [float(own @ np.frombuffer(reference, _NUMBER)) for reference in references]


class SampleFusionOptions(Options):
    matcher: MatcherTable

    @field_validator("matcher")
    @classmethod
    def _is_ordinary(cls, choice: MatcherChoice) -> MatcherChoice:
        if choice.matcher.fuses or choice.matcher.simulated:
            raise ValueError('it gets one real image; name one such as { kind = "nbis" }')
        if choice.threshold is not None:
            raise ValueError("threshold belongs to the fusing matcher; move it one table up")
        return choice


class SampleFusion(Matcher[SampleFusionOptions]):
    """Lays the samples side by side, as fingers lie in a slap, for an ordinary matcher."""

    schema = SampleFusionOptions
    fuses = "sample"
    takes_pixels = True
    takes_one_alone = True

    def __init__(self, options: SampleFusionOptions) -> None:
        super().__init__(options)
        self._inner = options.matcher.matcher
        self.gives_distances = self._inner.gives_distances
        self.has_threshold = self._inner.has_threshold

    def open(self) -> MatcherIdentity:
        return self._inner.open()

    def check(self) -> None:
        self._inner.check()

    def template(self, sample: Sample) -> Template | Undecided:
        (made,) = self.templates([sample], are_probes=False)
        return made

    def templates(
        self, samples: Sequence[Sample | str], are_probes: bool
    ) -> Iterator[Template | Undecided]:
        for sample in samples:
            joined = side_by_side(unbundle(as_sample(sample)))
            yield from self._inner.templates([joined], are_probes) if joined else [_UNREADABLE]

    def for_cluster(self) -> Self:
        carrier = copy(self)
        carrier._inner = self._inner.for_cluster()
        return carrier

    def compare(self, probe: bytes, references: Sequence[bytes]) -> Sequence[float] | Undecided:
        return self._inner.compare(probe, references)

    def accepts(self, score: float, threshold: float) -> bool:
        return self._inner.accepts(score, threshold)


def side_by_side(samples: Sequence[Sample]) -> Sample | None:
    """Joins images into one, with no pixel changed. Returns None unless all are images."""
    import numpy as np

    images = [np.atleast_3d(rows) for each in samples if (rows := each.pixels()) is not None]
    if len(images) < len(samples):
        return None
    heights, widths, depths = zip(*(image.shape for image in images), strict=True)
    canvas = np.full((max(heights), sum(widths), max(depths)), WHITE, np.uint8)
    left = 0
    for image, height, width in zip(images, heights, widths, strict=True):
        canvas[:height, left : left + width] = image
        left += width
    return Sample.of_pixels(canvas)
