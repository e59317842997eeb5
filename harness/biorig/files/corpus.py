"""Lists the images of a corpus, with whose each is."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from biorig.errors import BadInput
from biorig.files.formats.records import filled, read_name, read_records
from biorig.method.profile.fields import NUMBER, Name, Schema, Share, Whole, repeated
from biorig.method.verdict.technology_test import ALGORITHMS
from biorig.paths import FilePath

MAX_SAMPLES = 1_000_000
MAX_SCORES = 100_000_000  # that are made here
KEEP = 2_000_000  # by default, more non-mated scores of embeddings are thinned
SUFFIXES = {
    ".bmp",
    ".jp2",
    ".jpeg",
    ".jpg",
    ".pgm",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
    ".wsq",
}

# A folder for each SUBJECT; or else the file's name up to its last underscore.
_USUAL = r"^(?P<subject>[^/]+(?=/[^/]+$)|[^/]+(?=_[^/]*$))"


class Validation(Schema):
    """One algorithm's scores on a real corpus, and on the synthetic one (6.2.2)."""

    algorithm: Name
    real: FilePath
    synthetic: FilePath
    distance: bool | None = None


class CorpusSimulator(Schema):
    """The matcher whose scores a simulated corpus has. Its rates are the true ones."""

    seed: Whole = 0
    fnmr: Share = 0.005
    fmr: Share = 0


class CorpusTable(Schema):
    """A `[corpus.NAME]` table of the evaluation file."""

    images: FilePath | None = None  # a folder
    manifest: FilePath | None = None
    scores: FilePath | None = None  # the vendor's
    simulator: CorpusSimulator | None = None  # makes up the people and their scores
    pattern: re.Pattern[str] | None = None  # finds `subject`, and perhaps `person`, in a path
    people: FilePath | None = None  # a table of details for the quotas, by id
    threshold: Annotated[float, NUMBER] | None = None  # of the vendor's scores
    distance: bool | None = None
    synthetic: bool = False
    validation: Annotated[tuple[Validation, ...], Field(max_length=ALGORITHMS)] = ()

    @property
    def is_scored(self) -> bool:
        """Whether it brings its scores, and so needs no matcher."""
        return bool(self.scores or self.simulator)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.simulator and (others := self.model_fields_set - {"simulator"}):
            raise ValueError(f"a simulator makes up the whole corpus; remove it, or {min(others)}")
        if [self.images, self.manifest, self.scores, self.simulator].count(None) != 3:
            raise ValueError("give one of images, manifest and scores")
        if self.pattern and not (self.images and "subject" in self.pattern.groupindex):
            raise ValueError("pattern goes with images, and needs a group (?P<subject>...)")
        if not self.scores and (self.threshold is not None or self.distance is not None):
            raise ValueError("threshold and distance go with scores; for images, see [matcher]")
        if len(self.validation) != (ALGORITHMS if self.synthetic else 0):
            raise ValueError(
                f"a corpus with synthetic = true, and no other, needs {ALGORITHMS} algorithms "
                "under validation (6.2.2)"
            )
        names = (each.algorithm for each in self.validation)
        files = (str(path) for each in self.validation for path in (each.real, each.synthetic))
        if twice := repeated(names) or repeated(files):
            raise ValueError(f"validation has {twice!r} twice; each algorithm needs its own")
        return self


class CorpusImage(NamedTuple):
    name: str  # relative, so that the corpus can be moved
    file: str
    subject: str
    person: str
    details: dict[str, str]
    modality: str = ""  # as a manifest gives it
    presentation: str = ""  # the same for the images that a SUBJECT gave at one time


def list_images(table: CorpusTable) -> list[CorpusImage]:
    """Returns the images, each SUBJECT's in the order in which they are tried as its reference."""
    source = table.manifest or table.images
    assert source
    listed = _from_manifest(source) if table.manifest else _from_folder(source, table.pattern)
    if not 0 < len(listed) <= MAX_SAMPLES:
        count = "too many" if listed else "no"
        raise BadInput(f"{source}: it has {count} images; give 1 to {MAX_SAMPLES:,}")
    person_of: dict[str, str] = {}
    for each in listed:
        if person_of.setdefault(each.subject, each.person) != each.person:
            raise BadInput(
                f"{source}: the SUBJECT {each.subject!r} is given as two people; correct it"
            )
    return listed


def _from_folder(folder: Path, pattern: re.Pattern[str] | None) -> list[CorpusImage]:
    try:
        images = islice(_images_in(folder), MAX_SAMPLES + 1)
        found = {path.relative_to(folder).as_posix(): path for path in images}
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}; check the path") from error
    listed = []
    for name in sorted(found, key=_naturally):
        if not (parts := re.search(pattern or _USUAL, name)) or not parts["subject"]:
            raise BadInput(
                f"{found[name]}: whose is it? Name it SUBJECT_1.png, put it in a folder for its "
                "SUBJECT, or give a pattern or a manifest"
            )
        person = parts.groupdict().get("person") or parts["subject"]
        listed.append(CorpusImage(name, str(found[name]), parts["subject"], person, {}))
    return listed


def _images_in(top: Path) -> Iterator[Path]:
    """Yields every image below a folder. A bad link is refused, or SUBJECTs would be left out."""
    seen: dict[str, str] = {}

    def refuse_twice(path: str, real: str) -> None:
        if (first := seen.setdefault(real, path)) != path:
            raise BadInput(f"{path}: by a link, this is also {first}; remove the link")

    folders = [str(top)]
    while folders:
        folder = folders.pop()
        refuse_twice(folder, real := os.path.realpath(folder))
        with os.scandir(folder) as entries:
            for entry in (entry for entry in entries if not entry.name.startswith(".")):
                if entry.is_dir():
                    folders.append(entry.path)
                elif entry.is_symlink() and not Path(entry).exists():
                    raise BadInput(f"{entry.path}: this link leads nowhere; mend or remove it")
                elif entry.is_file() and (path := Path(entry)).suffix.lower() in SUFFIXES:
                    target = path.resolve() if entry.is_symlink() else Path(real, entry.name)
                    refuse_twice(entry.path, str(target))
                    yield path


def _naturally(name: str) -> list[tuple[int, str]]:
    """Returns a sort key by which 2.png comes before 10.png."""
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", name)]


def _from_manifest(path: Path) -> list[CorpusImage]:
    lines: dict[Path, int] = {}

    def parse(line: int, cells: dict[str, str]) -> CorpusImage:
        if "subject" not in cells:
            raise ValueError("the table needs a column named subject")
        name = cells.pop("file").replace("\\", "/")
        if not os.path.isfile(file := path.parent / name):  # noqa: PTH113 (any name)
            raise ValueError(f"there is no file {file}; correct the row")
        if (first := lines.setdefault(file.resolve(), line)) != line:
            raise ValueError(f"{name} is also on line {first}; list each image once")
        subject = read_name("subject", cells.pop("subject"))
        person = read_name("person", cells.pop("person", "") or subject)
        modality = cells.pop("modality", "")
        presentation = cells.pop("presentation" if "presentation" in cells else "sample", "")
        return CorpusImage(name, str(file), subject, person, filled(cells), modality, presentation)

    return read_records(path, "file", ("subject", "person"), parse, MAX_SAMPLES)
