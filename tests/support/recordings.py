"""Small videos and sounds, whose metadata says "replayed"."""

import wave
from io import BytesIO

import cv2
import numpy as np

from biorig.plugin import Sample


def video(folder, frames=10, rate=10):
    """In a codec that browsers lack. It grows lighter."""
    codec, file = cv2.VideoWriter.fourcc(*"mp4v"), folder / "video.mp4"
    writer = cv2.VideoWriter(str(file), codec, rate, (64, 48))
    for number in range(frames):
        writer.write(np.full((48, 64, 3), 20 * number, np.uint8))
    writer.release()
    return Sample(file.read_bytes() + b"\0\0\0\x10udtareplayed", "video/mp4")


def sound():
    with wave.open(file := BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8_000, 0, "NONE", ""))
        writer.writeframes(bytes(range(200)) * 8)
    body = file.getvalue()[8:] + b"LIST\x08\0\0\0replayed"
    return Sample(b"RIFF" + len(body).to_bytes(4, "little") + body, "audio/wav")
