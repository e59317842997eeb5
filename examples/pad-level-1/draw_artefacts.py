"""Draws the pictures in pictures/, one for each species. They show nobody."""

from pathlib import Path

from PIL import Image, ImageDraw

SIZE, SCALE = (240, 180), 3  # drawn larger and scaled down, for smooth edges
TABLE, PAPER, INK, SKIN, HAIR, SCREEN = (
    "#d9dde2",
    "white",
    "#2b2f36",
    "#d9a583",
    "#5a4032",
    "#b9d3e6",
)


class Sketch:
    def __init__(self) -> None:
        self.image = Image.new("RGB", (SIZE[0] * SCALE, SIZE[1] * SCALE), TABLE)
        self._pen = ImageDraw.Draw(self.image)

    def box(self, colour: str, *corners: float, radius: int = 0) -> None:
        self._pen.rounded_rectangle([SCALE * n for n in corners], SCALE * radius, colour)

    def oval(self, colour: str, x: float, y: float, across: float, down: float) -> None:
        self._pen.ellipse([SCALE * n for n in (x - across, y - down, x + across, y + down)], colour)

    def shape(self, colour: str, *points: float) -> None:
        self._pen.polygon([SCALE * n for n in points], colour)

    def face(self, y: float, size: float, has_holes: bool = False) -> None:
        self.oval(HAIR, 120, y - 0.15 * size, 0.82 * size, 0.95 * size)
        self.oval(SKIN, 120, y + 0.1 * size, 0.72 * size, 0.9 * size)
        for x in (120 - 0.3 * size, 120 + 0.3 * size):
            colour, width = (TABLE, 0.18) if has_holes else (INK, 0.08)
            self.oval(colour, x, y - 0.05 * size, width * size, 0.09 * size)
        self.oval("#a65b52", 120, y + 0.55 * size, 0.24 * size, 0.06 * size)


def draw(species: str) -> Image.Image:
    sketch = Sketch()
    if species.startswith("print"):
        sketch.box(PAPER, 62, 10, 178, 170)
        sketch.face(90, 52)
        if species.endswith("glossy"):
            sketch.shape("#eef4fa", 62, 60, 112, 10, 132, 10, 62, 80)
    elif species.endswith("mask"):
        sketch.box(INK, 35, 84, 205, 88)
        sketch.face(92, 70, has_holes=True)
        if species.startswith("layered"):
            sketch.shape("#b9835f", 120, 84, 134, 118, 106, 118)
    elif species.startswith("phone"):
        sketch.box(INK, 78, 8, 162, 172, radius=12)
        sketch.box(SCREEN, 83, 20, 157, 160)
        sketch.face(90, 38)
    else:
        sketch.box(INK, 35, 18, 205, 138, radius=6)
        sketch.box(SCREEN, 41, 24, 199, 132)
        sketch.shape("#8b929c", 35, 138, 205, 138, 228, 164, 12, 164)
        sketch.face(80, 42)
    return sketch.image.resize(SIZE, Image.Resampling.LANCZOS).quantize(32)


if __name__ == "__main__":
    for name in (
        *("print-matte", "print-glossy", "paper-mask"),
        *("layered-paper-mask", "phone-replay", "laptop-replay"),
    ):
        draw(name).save(Path(__file__).parent / "pictures" / f"{name}.png", optimize=True)
