"""Images as a module sends them: two pixels to a byte. They show rings, and nobody's finger."""

import math

from biorig_simulators.population import Sample

_UNUSABLE = bytes(16)


def draw(sample: Sample | None, width: int, height: int) -> bytes:
    """Draws rings, two pixels to a byte. The sample rides in front, to be sent back and matched."""
    source = sample.source if sample else _UNUSABLE
    centre = width / 3 + source[0] / 4, height / 3 + source[1] / 4
    shades = [
        round(7.5 + 7.5 * math.sin(math.dist((x, y), centre) / 1.5)) if sample else 15
        for y in range(height)
        for x in range(width)
    ]
    packed = bytes(16 * left + right for left, right in zip(shades[::2], shades[1::2], strict=True))
    tag = Sample(*sample or (_UNUSABLE, _UNUSABLE, 0)).pack()
    return tag + packed[len(tag) :]


def read(image: bytes) -> Sample | None:
    sample = Sample.unpack(image)
    return None if sample.source == _UNUSABLE else sample
