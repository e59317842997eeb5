"""Reads the evaluation file, and the profile that it names."""

import os
import unicodedata
from datetime import date
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError, field_validator, model_validator

from biorig.errors import BadInput
from biorig.files.attempts.layout import Layout
from biorig.files.corpus import KEEP, MAX_SCORES, CorpusTable
from biorig.files.formats.toml import ModelT, cause_of, read_toml, validate
from biorig.files.illustrations import SceneTable, SpeciesTable
from biorig.files.job import JobTable
from biorig.files.mobile import MOBILE, MobileTable
from biorig.method.job import JOB
from biorig.method.profile.fields import (
    NUMBER,
    Count,
    Name,
    Prose,
    Schema,
    any_spelling,
    clean_name,
    lower_keys,
)
from biorig.method.profile.profile import Profile
from biorig.method.profile.revision import as_changed_copy, renamed
from biorig.method.vocabulary import Level, Nesting

NO_BENCH: dict[str, Any] = {"adapter": "none"}
DESCRIBED = (JOB, MOBILE)  # tables that only the report reads, and that an evaluator may correct

_ANY_CASE = BeforeValidator(lower_keys)
_Fact = Annotated[Prose, BeforeValidator(lambda v: str(v) if isinstance(v, date | bool) else v)]


class Lacks(ValueError):
    """A table lacks a key. A form shows `words` beside that key's field, without the `example`."""

    def __init__(self, key: str, words: str, example: str) -> None:
        super().__init__(words + example)
        self.key, self.words = key, words


class Order(Schema):
    """The `[order]` table: how the TESTs' loops are nested, if not as in the standard."""

    nesting: Annotated[Nesting, any_spelling("-")] = Nesting.STANDARD
    overlap_phases: bool = False
    justification: Prose = ""

    @model_validator(mode="after")
    def _is_justified(self) -> Self:
        if not self.justification and (self.overlap_phases or self.nesting is not Nesting.STANDARD):
            words = "needs a justification for the report (7.1)"
            raise Lacks("justification", words, ': justification = "..."')
        return self


class Computing(Schema):
    """The `[computing]` table: where technology TESTs are computed."""

    cluster: Annotated[str | None, Field(repr=False)] = None  # a Dask scheduler's address
    workers: Annotated[Count, Field(le=1024)] | None = None
    timeout_s: Annotated[float, Field(gt=0, le=86_400), NUMBER] = 60
    keep_scores: Annotated[int, Field(ge=0, le=MAX_SCORES), NUMBER] = KEEP


class EvaluationFile(Schema):
    id: Name
    profile: str
    level: Annotated[Level, any_spelling()]
    crew: str | None = None
    artefacts: str | None = None
    baseline: Name | None = None
    repeat_after_days: Annotated[Count, Field(le=3_660)] | None = None
    order: Order = Field(default_factory=Order)
    job: JobTable = Field(default_factory=JobTable)
    mobile: MobileTable | None = None
    toe: Annotated[dict[str, _Fact], _ANY_CASE]
    bench: Annotated[dict[str, Any], _ANY_CASE, Field(default_factory=NO_BENCH.copy)]
    picture: tuple[SceneTable, ...] = ()
    species: dict[str, SpeciesTable] = Field(default_factory=dict)
    table: Layout = Field(default_factory=Layout)  # of ATTEMPTs, where they are imported
    # For technology TESTs
    corpus: Annotated[dict[str, CorpusTable], _ANY_CASE, Field(default_factory=dict)]
    matcher: dict[str, Any] | None = None
    detector: dict[str, Any] | None = None
    computing: Computing = Field(default_factory=Computing)

    @field_validator("toe")
    @classmethod
    def _is_named(cls, toe: dict[str, str]) -> dict[str, str]:
        if not toe.get("name"):
            raise Lacks("name", "needs a name", ', such as name = "Door lock"')
        return toe | {"name": clean_name(toe["name"])}

    @property
    def descriptions(self) -> dict[str, dict[str, Any]]:
        """Those of the `DESCRIBED` tables that state anything, as plain data.

        Even an empty `[mobile]` states that the TOE is one.
        """
        tables = self.model_dump(mode="json", include={*DESCRIBED}, exclude_defaults=True)
        return {name: table for name, table in tables.items() if table or name == MOBILE}


def read_evaluation(path: Path) -> EvaluationFile:
    if not path.suffix and not path.exists():
        raise BadInput(f"{path}: no such file; give the evaluation's file, and not its id")
    table = read_toml(path)
    if is_profile(table):
        raise BadInput(f"{path}: this is a profile; give the evaluation file that names it")
    return validate(EvaluationFile, table, path)


def validate_fields(schema: type[ModelT], fields: Any) -> ModelT:
    """Returns a table that came in no file as a `schema`, or raises BadInput with its field."""
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
    place = " > ".join(str(step) for step in first["loc"] if step != "[key]")
    if isinstance(lack := first.get("ctx", {}).get("error"), Lacks):
        raise BadInput(lack.words, field=f"{place} > {lack.key}")
    raise BadInput(cause_of(first), field=place or None)


def is_profile(table: dict[str, Any]) -> bool:
    """Tells whether a TOML file's content is a profile, and not an evaluation."""
    keys = {key.lower() for key in table}
    return bool(keys & {"test", "technology_test"}) and not keys & {"profile", "bench"}


def read_profile(path: Path) -> Profile:
    """Reads a profile. One that differs from the bundled profile of its name is renamed."""
    profile = _as_written(path)
    if not (original := bundled_named(profile.name)) or original == path:
        return profile
    is_unchanged = renamed(_as_written(original), profile.name) == profile
    return profile if is_unchanged else as_changed_copy(profile)


def bundled_named(name: str) -> Path | None:
    """Returns the file of the bundled profile that has this name or key."""
    return _bundled_names().get(_letters(name)) or bundled_profiles().get(name.lower())


def _as_written(path: Path) -> Profile:
    return validate(Profile, read_toml(path), path)


@cache
def _bundled_names() -> dict[str, Path]:
    return {_letters(read_toml(path)["name"]): path for path in bundled_profiles().values()}


def _letters(name: str) -> str:
    """Returns a name without its case, accents, spacing and punctuation. A + tells levels apart."""
    plain = unicodedata.normalize("NFKD", name).casefold()
    return "".join(each for each in plain if each.isalnum() or each == "+")


def bundled_profiles() -> dict[str, Path]:
    folder = Path(str(resources.files("biorig_profiles")))
    return {path.stem: path for path in folder.glob("*.toml")}


def find_profile(name: str, evaluation_file: Path) -> Path:
    """Returns the path of a profile beside the evaluation file, or else of a bundled one."""
    path, bundled = evaluation_file.parent / name, bundled_profiles()
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for some names)
        return path
    if name in bundled:
        return bundled[name]
    raise BadInput(
        f"{evaluation_file}: profile: there is no file {path}; "
        f"correct the path, or name a bundled profile: {', '.join(sorted(bundled))}"
    )
