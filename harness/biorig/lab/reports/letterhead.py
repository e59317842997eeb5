"""What the lab's file gives a report: its name and text, its logo and its fonts."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Self

from biorig.errors import BadInput
from biorig.files.formats.text import MIB, read_bytes
from biorig.files.lab_file import LabFile, read_lab_file
from biorig.method.job import Job
from biorig.report import render
from biorig.report.images import logo_as_svg
from biorig.report.sections.outline import LOGO

MAX_LOGO_BYTES = 5 * MIB


@dataclass(frozen=True)
class SharedFile:
    """A lab's file that serves every evaluation, as a server's does. So it gives none a job."""

    path: Path


LabSource = str | Path | SharedFile


@dataclass(frozen=True)
class Letterhead:
    """The lab's file, as it was read at one moment."""

    path: Path | None = None
    lab: LabFile | None = None
    logo: bytes | None = None
    fonts: Path | None = None

    @classmethod
    def read(cls, lab_file: LabSource | None) -> Self:
        if lab_file is None:
            return cls()
        if isinstance(lab_file, SharedFile):
            lab = read_lab_file(path := lab_file.path).with_job(Job())
        else:
            lab = read_lab_file(path := Path(lab_file))
        logo = read_bytes(path.parent / lab.logo, MAX_LOGO_BYTES) if lab.logo else None
        return cls(path, lab, logo, path.parent / lab.fonts if lab.fonts else None)

    @property
    def digest(self) -> str:
        """It changes with the text, the logo, or the names of the fonts."""
        fonts = sorted(each.name for each in self.fonts.glob("*")) if self.fonts else []
        text = self.lab.model_dump_json() if self.lab else ""
        return sha256(ascii((text, fonts)).encode() + (self.logo or b"")).hexdigest()

    def images(self) -> dict[str, bytes]:
        """Returns the logo as SVG, by its name in the report."""
        if self.logo is None:
            return {}
        try:
            render.check_image(image := logo_as_svg(self.logo))
        except ValueError as error:
            raise BadInput(f"{self.path}: logo: {error}; give a PNG, JPEG or SVG file") from None
        return {LOGO: image}
