"""A sample in the form that a matcher takes. Failing to decode it is never the matcher's fault."""

from typing import TYPE_CHECKING, Any

from biorig.plugin import BenchFault, Sample
from biorig.plugin.sample import PNG, SIGNATURES

if TYPE_CHECKING:
    from numpy.typing import NDArray


def pixels_of(sample: Sample, colour: bool | None = None) -> "NDArray[Any]":
    if (pixels := sample.pixels(colour)) is None:
        raise BenchFault(f"a sample of type {sample.media_type} cannot be decoded as a picture")
    return pixels


def as_png(sample: Sample) -> bytes:
    if sample.data.startswith(SIGNATURES[PNG]):
        return sample.data
    return Sample.of_pixels(pixels_of(sample)).data


def as_ppm(sample: Sample) -> bytes:
    """Returns a binary PPM file, or a PGM file if the picture is grey."""
    import cv2

    pixels = pixels_of(sample)
    return cv2.imencode(".ppm" if pixels.ndim == 3 else ".pgm", pixels)[1].tobytes()
