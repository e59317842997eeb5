"""Lists the images of a corpus, with whose each is."""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from biorig.errors import BadInput
from biorig.files.corpus_folder import NamedFiles, printable, sort_folder, unrooted
from biorig.files.corpus_species import Labelling, names_nothing, usual_names
from biorig.files.formats.records import filled, read_name, read_records
from biorig.method.profile.fields import NUMBER, Name, Schema, Share, Whole, any_spelling, repeated
from biorig.method.verdict.technology_test import ALGORITHMS
from biorig.paths import FilePath

MAX_SAMPLES = 1_000_000
MAX_SCORES = 100_000_000  # that are made here, pair by pair
MAX_EMBEDDING_SCORES = 100_000_000_000
KEEP = 2_000_000  # by default, more non-mated scores of embeddings are thinned

# A folder for each SUBJECT; or else the file's name up to its last underscore.
_USUAL = re.compile(r"^(?P<subject>[^/]++(?=/[^/]+$)|[^/]+(?=_[^/]*$))")
_NO_DETAILS: Mapping[str, str] = {}


def _as_suffix(text: str) -> str:
    if not re.fullmatch(r"(\*?\.)?[^./*\s]*", text):
        raise ValueError('should be the last part of a name, such as ".npy", or "" for none')
    return text and f".{text.lstrip('*.').lower()}"


class Validation(Schema):
    """One algorithm's scores on a real corpus, and on the synthetic one (6.2.2)."""

    algorithm: Name
    real: FilePath
    synthetic: FilePath
    distance: bool | None = None


class CorpusSimulator(Schema):
    """The TOE whose scores a simulated corpus has. Its rates are the true ones."""

    seed: Whole = 0
    fnmr: Share = 0.005
    fmr: Share = 0
    # Of a detector. They are 0 unless given.
    apcer: Share | None = None
    bpcer: Share | None = None
    apnrr: Share | None = None
    bpnrr: Share | None = None

    def frozen(self) -> dict[str, float]:
        return self.model_dump(exclude_none=True)


class CorpusTable(Schema):
    """A `[corpus.NAME]` table of the evaluation file."""

    images: FilePath | None = None  # a folder
    manifest: FilePath | None = None
    scores: FilePath | None = None  # the vendor's
    key: FilePath | None = None  # a list of trials, which labels the scores
    columns: dict[str, str | tuple[str, ...]] | None = None  # of the scores, by role
    simulator: CorpusSimulator | None = None  # makes up the people and their scores
    pattern: re.Pattern[str] | None = None  # finds `subject`, and perhaps `person`, in a path
    suffixes: tuple[Annotated[str, AfterValidator(_as_suffix)], ...] = ()  # of the files to take
    people: FilePath | None = None  # a table of details for the quotas, by id
    threshold: Annotated[float, NUMBER] | None = None  # of the vendor's scores
    distance: bool | None = None
    higher: Annotated[Literal["bona_fide", "attack"], any_spelling()] | None = None  # of PAD scores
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
        # A manifest may stand beside a detector's scores, and say what each file is.
        if [self.images, self.scores or self.manifest, self.simulator].count(None) != 2:
            raise ValueError("give one of images, manifest and scores")
        if self.pattern and not (self.images and "subject" in self.pattern.groupindex):
            raise ValueError("pattern goes with images, and needs a group (?P<subject>...)")
        if self.suffixes and not self.images:
            raise ValueError("suffixes goes with images; remove it")
        if not self.scores and (self.threshold is not None or self.distance is not None):
            raise ValueError(
                "threshold and distance go with scores; for files, see [matcher] or [detector]"
            )
        if not self.scores and self.higher:
            raise ValueError("higher goes with scores; for a manifest alone, see [detector]")
        if self.manifest and self.key:
            raise ValueError("manifest and key both label the scores; remove one")
        if not self.scores and (self.key or self.columns):
            raise ValueError("key and columns go with scores; remove them")
        return self

    @model_validator(mode="after")
    def _is_validated(self) -> Self:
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
    name: str  # for messages
    file: str
    subject: str
    person: str
    details: Mapping[str, str]
    modality: str = ""  # as a manifest gives it
    presentation: str = ""  # the same for the images that a SUBJECT gave at one time
    # Of an attack, whose SUBJECT is its source and may be empty
    species: str = ""
    instrument: str = ""


class Listing(NamedTuple):
    images: list[CorpusImage]  # each SUBJECT's, in the order in which they are tried as reference
    passed_over: list[str]  # the other files that look like samples
    aside: list[str]  # and those that do not


def list_corpus(
    table: CorpusTable, pictures_only: bool = True, of_attacks: bool = False
) -> Listing:
    """Returns a corpus's files. Unless `pictures_only`, a folder may be of another kind of file.

    With `of_attacks`, the manifest tells bona fide files from attacks.
    """
    source = table.manifest or table.images
    assert source
    listing = (
        _from_manifest(table, of_attacks) if table.manifest else _from_folder(table, pictures_only)
    )
    if not 0 < len(listing.images) <= MAX_SAMPLES:
        count = "too many" if listing.images else "no"
        raise BadInput(f"{source}: it has {count} images; give 1 to {MAX_SAMPLES:,}")
    person_of: dict[str, str] = {}
    for each in listing.images:
        if person_of.setdefault(each.subject, each.person) != each.person:
            raise BadInput(
                f"{source}: the SUBJECT {each.subject!r} is given as two people; correct it"
            )
    return listing


def _from_folder(table: CorpusTable, pictures_only: bool) -> Listing:
    assert table.images
    tables = [table.people] if table.people else []
    names, *others = sort_folder(table.images, table.suffixes, pictures_only, tables, MAX_SAMPLES)
    pattern, top = table.pattern or _USUAL, f"{table.images.absolute()}{os.sep}"
    has_person = "person" in pattern.groupindex
    images, strays = [], []
    for name in names:
        if (parts := pattern.search(name)) and (subject := parts["subject"]):
            person = (has_person and parts["person"]) or subject
            images.append(CorpusImage(name, top + name, subject, person, _NO_DETAILS))
        else:
            strays.append(name)
    if strays:
        cure = (
            "The pattern finds no SUBJECT in its path; correct that"
            if table.pattern
            else "Name it SUBJECT_1.png, put it in a folder for its SUBJECT, or give a pattern or "
            "a manifest"
        )
        raise BadInput(f"{table.images / printable(strays[0])}: whose is it? {cure}{_also(strays)}")
    return Listing(images, *others)


def _from_manifest(table: CorpusTable, of_attacks: bool) -> Listing:
    assert table.manifest
    path, labelling = table.manifest, Labelling()
    files, name_of = NamedFiles(path.parent), cache(read_name)
    lines: dict[str, int] = {}
    missing: list[str] = []

    def parse(line: int, cells: dict[str, str]) -> CorpusImage:
        if "subject" not in cells:
            raise ValueError("the table needs a column named subject")
        name = cells.pop("file").replace("\\", "/")
        file, real = (name, name) if table.scores else files.find(name)  # scores need no files
        if not real:
            missing.append(f"line {line}: there is no file {printable(file)}; correct the row")
        elif (first := lines.setdefault(real, line)) != line:
            raise ValueError(f"{name} is also on line {first}; list each image once")
        labels = labelling.take(cells) if of_attacks else ("", "")
        subject, person = cells.pop("subject"), cells.pop("person", "")
        if labels[0] and names_nothing(subject) and not (subject := person):  # it has no source
            return CorpusImage(unrooted(name), file, "", "", _NO_DETAILS, "", "", *labels)
        subject = name_of("subject", subject)
        whose = subject, name_of("person", person) if person else subject
        modality = cells.pop("modality", "")
        presentation = cells.pop("presentation" if "presentation" in cells else "sample", "")
        details = filled(cells) if cells else _NO_DETAILS
        return CorpusImage(unrooted(name), file, *whose, details, modality, presentation, *labels)

    meant = ("subject", "person", "species") if of_attacks else ("subject", "person")
    renamed = usual_names if of_attacks else list
    images = read_records(path, "file", meant, parse, MAX_SAMPLES, renamed)
    if missing:
        raise BadInput(f"{path}: {missing[0]}{_also(missing)}")
    return Listing(images, files.never_named(), [])


def _also(cases: list[str]) -> str:
    return f". The same goes for {len(cases) - 1:,} more" if cases[1:] else ""
