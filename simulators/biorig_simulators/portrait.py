"""Draws a simulated sample as a face, so that an OPERATOR has something to compare."""

from io import BytesIO
from random import Random

from biorig_simulators.population import SimulatedSample

SIDE = 240  # pixels

_SKINS = "#f6d7bd", "#e8b994", "#c98f63", "#9c6642", "#6d452c"
_HAIRS = "#1f1a17", "#5a3820", "#a5602a", "#d9b45b", "#a9a9ad"
_EYES = "#3b2414", "#2f6690", "#3f7d4e"


def portrait(sample: SimulatedSample) -> bytes:
    """Returns a PNG file. The face is its source's, and the pose and backdrop are its own."""
    from PIL import Image, ImageDraw

    person, pose = Random(sample.source), Random(sample.noise)
    backdrop = tuple(pose.randint(190, 235) for _ in range(3))
    draw = ImageDraw.Draw(image := Image.new("RGB", (SIDE, SIDE), backdrop))
    x, y = (SIDE // 2 + pose.randint(-12, 12) for _ in range(2))

    def around(right: int, down: int, half_width: int, half_height: int) -> list[int]:
        left, top = x + right - half_width, y + down - half_height
        return [left, top, left + 2 * half_width, top + 2 * half_height]

    width, height, apart = person.randint(46, 66), person.randint(64, 82), person.randint(17, 27)
    skin, hair, eyes = map(person.choice, (_SKINS, _HAIRS, _EYES))
    has_glasses, has_beard, length = person.random() < 0.3, person.random() < 0.25, person.random()
    draw.ellipse(around(0, height + 50, 95, 60), tuple(pose.randint(40, 160) for _ in range(3)))
    draw.ellipse(around(0, int(28 * length) - 30, width + 10, height - 14 + int(30 * length)), hair)
    draw.ellipse(around(0, 0, width, height), skin)
    if has_beard:
        draw.chord(around(0, 0, width, height), 15, 165, hair)
    for side in (-apart, apart):
        draw.ellipse(around(side, -14, 9, 6), "white")
        draw.ellipse(around(side, -14, 4, 4), eyes)
        if has_glasses:
            draw.ellipse(around(side, -14, 16, 14), outline="#222222", width=2)
    draw.arc(around(0, 6, 7, 8), 20, 160, "#4a2c1a", 2)
    draw.arc(around(0, 30, apart - 2, pose.randint(4, 14)), 10, 170, "#b3403c", 4)
    draw.text((4, 2), "simulated", "#333333")
    image.save(file := BytesIO(), "PNG")
    return file.getvalue()
