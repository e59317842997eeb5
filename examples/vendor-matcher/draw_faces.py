"""Draws a corpus of made-up faces beside this file, with a table of the made-up people.

They are cartoons, and stand in for a laboratory's own folder. No rate on them says anything of
real faces, or of real groups of people.
"""

import csv
from pathlib import Path

import cv2
import numpy as np

HERE = Path(__file__).parent
PEOPLE, PICTURES, SIDE = 200, 4, 96
# The least and the most of each feature: lengths in pixels, and grey levels.
FEATURES = {
    "width": (26, 38),
    "height": (35, 44),
    "skin": (110, 220),
    "hair": (10, 110),
    "fringe": (8, 22),
    "eyes_apart": (9, 17),
    "eyes_up": (2, 10),
    "eye": (2, 5),
    "nose": (6, 15),
    "mouth_down": (18, 28),
    "mouth": (6, 17),
}


def draw(face: dict[str, int], has_glasses: bool, rng: np.random.Generator) -> np.ndarray:
    """Returns one picture of a face, with its own position, light and noise."""
    picture = np.full((SIDE, SIDE), 240, np.uint8)
    x, y = (SIDE // 2 + rng.integers(-2, 3, 2)).tolist()
    head = face["width"], face["height"]
    cv2.ellipse(picture, (x, y), head, 0, 0, 360, face["skin"], cv2.FILLED)
    above = picture[: y - face["height"] + face["fringe"]]
    cv2.ellipse(above, (x, y), head, 0, 0, 360, face["hair"], cv2.FILLED)
    for side in (-1, 1):
        eye = x + side * face["eyes_apart"], y - face["eyes_up"]
        cv2.circle(picture, eye, face["eye"], 30, cv2.FILLED)
        if has_glasses:  # whose lenses catch the light now and then
            cv2.circle(picture, eye, 8, 255, cv2.FILLED if rng.random() < 0.04 else 1)
            cv2.circle(picture, eye, 8, 20, 1)
    cv2.line(picture, (x, y), (x, y + face["nose"]), 70, 2)
    smile = face["mouth"], int(rng.integers(1, 5))
    cv2.ellipse(picture, (x, y + face["mouth_down"]), smile, 0, 0, 180, 50, 2)
    light = 0.9 + rng.uniform(-0.1, 0.1) * np.linspace(-1, 1, SIDE)
    return np.clip(picture * light + rng.normal(0, 5, picture.shape), 0, 255).astype(np.uint8)


def main() -> None:
    rng = np.random.default_rng(1)
    (HERE / "faces").mkdir(exist_ok=True)
    with (HERE / "people.csv").open("w", newline="") as file:
        people = csv.writer(file)
        people.writerow(["id", "glasses", "sex"])
        for number in range(PEOPLE):
            glasses, sex = ("no", "yes")[number % 2], ("female", "male")[number // 2 % 2]
            people.writerow([f"p{number}", glasses, sex])
            face = {
                name: int(rng.integers(*ends, endpoint=True)) for name, ends in FEATURES.items()
            }
            for turn in range(PICTURES):
                picture = draw(face, glasses == "yes", rng)
                cv2.imwrite(str(HERE / "faces" / f"p{number}_{turn}.png"), picture)


if __name__ == "__main__":
    main()
