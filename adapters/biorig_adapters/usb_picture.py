"""Makes a sample of a reader's raw picture."""

from biorig.plugin import Sample


def png(width: int, height: int, pixels: bytes) -> Sample:
    import cv2
    import numpy as np

    grey = np.frombuffer(pixels, np.uint8).reshape(height, width)
    return Sample(cv2.imencode(".png", grey)[1].tobytes(), "image/png")
