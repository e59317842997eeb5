"""A detector's calls in the format of NIST's FRVT PAD validation."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from biorig.plugin import BenchFault, Sample, Undecided
from biorig.plugin.algorithm import as_sample, media_type_of
from biorig.plugin.detector import not_a_score
from biorig_adapters.detectors.vendors import number_in
from biorig_adapters.pictures import as_ppm
from biorig_adapters.vendor.frvt import AT_ONCE, Driver, Row, folder_for_pictures
from biorig_adapters.vendor.handover import Handover

FPS = 30  # which the driver takes several pictures to have
MAX_VIDEO_S = 30  # the driver holds every frame in memory


class FrvtEngine:
    """The program gets numbered files, so it learns nothing from a name."""

    def __init__(self, driver: Driver, intent: str, label: str) -> None:
        self._driver, self._label = driver, label
        self._action = f"detect{intent.title()}PA"
        self._handover = Handover(nameless=False)  # of videos, to OpenCV

    def __call__(self, samples: Sequence[Sample | str]) -> Iterator[float | Undecided]:
        for are_videos, alike in groupby(samples, _is_video):
            run, at_once = list(alike), 1 if are_videos else AT_ONCE
            for start in range(0, len(run), at_once):
                with folder_for_pictures() as folder:
                    numbered = enumerate(run[start : start + at_once])
                    lines = [self._line(folder, number, sample) for number, sample in numbered]
                    yield from map(_score, self._driver.rows([self._action], lines, "id", "score"))

    def _line(self, folder: str, number: int, sample: Sample | str) -> str:
        """Writes a sample's pictures, and returns the line that lists them."""
        words = [str(number)]
        for place, picture in enumerate(self._pictures(sample)):
            (file := Path(folder, f"{number}-{place}.ppm")).write_bytes(picture)
            words += str(file), self._label
        return " ".join(words)

    def _pictures(self, sample: Sample | str) -> Iterator[bytes]:
        if _is_video(sample):
            for path in self._handover.paths([sample]):
                yield from _frames(path)
        else:
            yield as_ppm(as_sample(sample))


def _is_video(sample: Sample | str) -> bool:
    return media_type_of(sample).startswith("video/")


def _frames(path: str) -> Iterator[bytes]:
    """Yields a video's upright frames as PPM files, left out or repeated to keep its pace."""
    import cv2

    video, read, given = cv2.VideoCapture(path), 0, 0
    try:
        rate = video.get(cv2.CAP_PROP_FPS)
        while rate > 0 and (frame := video.read())[0]:
            if (read := read + 1) > MAX_VIDEO_S * rate + 1:
                raise BenchFault(f"a video is over the limit of {MAX_VIDEO_S} s for NIST's format")
            while given < round(read * FPS / rate):
                given += 1
                yield cv2.imencode(".ppm", frame[1])[1].tobytes()
    finally:
        video.release()
    if not given:
        raise BenchFault("a video cannot be decoded into the pictures that NIST's format takes")


def _score(row: Row | Undecided) -> float | Undecided:
    score = number_in(row if isinstance(row, Undecided) else row["score"])
    if isinstance(score, Undecided) or -1 <= score <= 1:
        return score
    return not_a_score("a value that is not from -1 to 1")
