"""A reader's raw picture, as the PNG file that the ports take."""


def png(width: int, height: int, pixels: bytes) -> bytes:
    import cv2
    import numpy as np

    return cv2.imencode(".png", np.frombuffer(pixels, np.uint8).reshape(height, width))[1].tobytes()
