"""Two small matchers that fuse several samples. They show how it is done, and are no products."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, field_validator

from biorig.method.profile.fields import NUMBER
from biorig.plugin import Matcher, MatcherIdentity, Options, Template, Undecided, unbundle
from biorig.plugin.matcher import MatcherChoice, MatcherTable

if TYPE_CHECKING:
    from numpy.typing import NDArray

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

    def open(self) -> MatcherIdentity:
        return MatcherIdentity({}, THRESHOLD)

    def template(self, image: bytes) -> Template | Undecided:
        import cv2
        import numpy as np

        try:
            samples = [_pixels(each, cv2.IMREAD_GRAYSCALE) for each in unbundle(image)]
        except ValueError:
            return _UNREADABLE
        size = self.options.cells, self.options.cells
        grids = [cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in samples]
        features = np.array([grid.ravel() for grid in grids], float)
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

    def __init__(self, options: SampleFusionOptions) -> None:
        super().__init__(options)
        self._inner = options.matcher.matcher
        self.gives_distances = self._inner.gives_distances

    def open(self) -> MatcherIdentity:
        return self._inner.open()

    def check(self) -> None:
        self._inner.check()

    def template(self, image: bytes) -> Template | Undecided:
        try:
            joined = side_by_side(unbundle(image))
        except ValueError:
            return _UNREADABLE
        return self._inner.template(joined)

    def compare(self, probe: bytes, references: Sequence[bytes]) -> Sequence[float] | Undecided:
        return self._inner.compare(probe, references)

    def accepts(self, score: float, threshold: float) -> bool:
        return self._inner.accepts(score, threshold)


def side_by_side(images: Sequence[bytes]) -> bytes:
    """Joins images into one PNG file, with no pixel changed. Raises ValueError for a bad one."""
    import cv2
    import numpy as np

    samples = [np.atleast_3d(_pixels(image, cv2.IMREAD_ANYCOLOR)) for image in images]
    heights, widths, depths = zip(*(sample.shape for sample in samples), strict=True)
    canvas = np.full((max(heights), sum(widths), max(depths)), WHITE, np.uint8)
    left = 0
    for sample, height, width in zip(samples, heights, widths, strict=True):
        canvas[:height, left : left + width] = sample
        left += width
    return cv2.imencode(".png", canvas)[1].tobytes()


def _pixels(image: bytes, mode: int) -> "NDArray[Any]":
    import cv2
    import numpy as np

    if not image or (pixels := cv2.imdecode(np.frombuffer(image, np.uint8), mode)) is None:
        raise ValueError("not an image")
    return pixels
