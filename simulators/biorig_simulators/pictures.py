"""What a simulated imager shows: a pattern that carries the sample, or real images by SUBJECT."""

import struct
import zlib
from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self, TypeVar

from pydantic import Field, model_validator

from biorig.errors import BadInput
from biorig.plugin import WIRING, BenchFault, Cue, FilePath, Role, Sample
from biorig_simulators.base import PopulatedSimulator
from biorig_simulators.population import PopulationOptions, SimulatedSample

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Pixels = NDArray[np.uint8]

CELLS = 24  # along each side of the pattern; a cell is one bit, and needs 4 pixels to survive JPEG
DARK, LIGHT = 40, 215  # LIGHT is also the background
SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm"}

_CARRIED = struct.Struct(">40sqdd")


class PatternData(NamedTuple):
    """A sample, and what it takes to score it, so that the population is described only once."""

    sample: bytes
    seed: int
    fnmr: float
    fmr: float


def pattern(carried: PatternData, width: int, height: int) -> "Pixels":
    import numpy as np

    data = _CARRIED.pack(*carried)
    bits = np.unpackbits(np.frombuffer(data + _checksum(data), np.uint8)).reshape(CELLS, CELLS)
    cells = np.ix_(np.arange(height) * CELLS // height, np.arange(width) * CELLS // width)
    return np.where(bits[cells], LIGHT, DARK).astype(np.uint8)


def read_pattern(picture: Sample) -> PatternData | None:
    import cv2
    import numpy as np

    if (grey := picture.pixels(colour=False)) is None:
        return None
    cells = cv2.resize(grey, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    packed = np.packbits(cells > (DARK + LIGHT) / 2).tobytes()
    data, checksum = packed[: _CARRIED.size], packed[_CARRIED.size :]
    return PatternData(*_CARRIED.unpack(data)) if checksum == _checksum(data) else None


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4) * 2  # which fills the square


class PictureOptions(PopulationOptions):
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)] = 0
    images: Annotated[FilePath | None, WIRING] = None  # frozen by its files' digest

    @model_validator(mode="after")
    def _only_what_has_effect(self) -> Self:
        if "threshold" in self.model_fields_set:
            raise ValueError("threshold is the matcher's; move it to [bench.matcher]")
        if self.scores:
            raise ValueError("scores: an imager gives pictures, not scores; use images")
        rates = {"fnmr", "fmr", "fta", "species"} & self.model_fields_set
        if self.images and rates:
            raise ValueError(f"with images, {min(rates)} is up to the matcher; remove it")
        return self


class ImageFolder:
    """A folder of `ID_1.png` or `ID/1.png`, with an attack's images likewise under `SPECIES/`."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise BadInput(f"{folder}: there is no such folder; correct bench > simulator > images")
        self._folder = folder
        self._files = sorted(
            file
            for file in folder.rglob("[!.]*")
            if file.suffix.lower() in SUFFIXES and file.is_file()
        )
        self._by_owner: dict[Path, list[Path]] = defaultdict(list)
        for file in self._files:
            self._by_owner[file.parent].append(file)
            if owner := file.stem.rpartition("_")[0]:
                self._by_owner[file.parent / owner].append(file)

    def digest(self) -> str:
        whole = sha256()
        for file in self._files:
            whole.update(bytes(file.relative_to(self._folder)) + sha256(file.read_bytes()).digest())
        return whole.hexdigest()

    def check_plan(self, ids: Sequence[str], species: Sequence[str]) -> None:
        for id_ in ids:
            if len(self._of(id_)) < 2:
                raise ValueError(f"images: {id_!r} needs two or more, named like {id_}_1.png")
            for name in species:
                if not self._of(id_, name):
                    raise ValueError(f"images: an attack has none; add {name}/{id_}_1.png")

    def file(self, cue: Cue) -> Path:
        """Returns the image to show. The first enrols, and the others take turns as probes."""
        place = cue.place
        files = self._of(place.subject, cue.species or "")
        if place.role is Role.ENROLMENT:
            return files[0]
        probes = files if cue.species else files[1:]
        return probes[(place.trial + place.attempt - 2) % len(probes)]

    def _of(self, subject: str, species: str = "") -> list[Path]:
        return self._by_owner.get(self._folder / species / subject, [])


PictureOptionsT = TypeVar("PictureOptionsT", bound=PictureOptions, covariant=True)


class ImagerSimulator(PopulatedSimulator[PictureOptionsT]):
    """The base of simulated imagers."""

    def __init__(self, options: PictureOptionsT) -> None:
        super().__init__(options.model_copy(update={"fta": 0}) if options.images else options)
        self._images = ImageFolder(options.images) if options.images else None

    def frozen(self) -> dict[str, Any]:
        return super().frozen() | ({"images_digest": self._images.digest()} if self._images else {})

    def check_plan(self, ids: Sequence[str], species: Sequence[str]) -> None:
        super().check_plan(ids, species)
        if self._images:
            self._images.check_plan(ids, species)

    def picture(
        self,
        cue: Cue,
        sample: SimulatedSample | None,
        width: int,
        height: int,
        colour: bool = False,
    ) -> "Pixels":
        """Returns rows of grey, or of BGR, for a `touch`'s sample. Without one, it is blank."""
        import numpy as np

        options, canvas = self.options, blank(width, height, colour)
        if sample is None:
            return canvas
        if not self._images:
            carried = PatternData(sample.pack(), options.seed, options.fnmr, options.fmr)
            grey = pattern(carried, width, height)
            return np.dstack([grey] * 3) if colour else grey
        file = self._images.file(cue)
        if (image := Sample.of_file(file, file.read_bytes()).pixels(colour)) is None:
            raise BenchFault("one of the simulator's images cannot be read; replace it")
        # Centred, and cut or padded but never scaled, as a sensor of this size would see it.
        rows, columns = min(height, image.shape[0]), min(width, image.shape[1])
        _middle(canvas, rows, columns)[:] = _middle(image, rows, columns)
        return canvas


def blank(width: int, height: int, colour: bool = False) -> "Pixels":
    import numpy as np

    return np.full((height, width, 3) if colour else (height, width), LIGHT, np.uint8)


def _middle(pixels: "NDArray[Any]", rows: int, columns: int) -> "NDArray[Any]":
    top, left = (pixels.shape[0] - rows) // 2, (pixels.shape[1] - columns) // 2
    return pixels[top : top + rows, left : left + columns]
