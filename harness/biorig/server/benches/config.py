"""The server's own file: the only place where a device, a path or an address is named."""

import re
import socket
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from biorig.errors import BadInput, NotFound
from biorig.files.corpus import CorpusTable
from biorig.files.evaluation import NO_BENCH, Computing, EvaluationFile
from biorig.files.formats.toml import read_toml, validate
from biorig.files.lab_file import read_lab_file
from biorig.lab.reports.letterhead import SharedFile
from biorig.lab.setup.bench import Wiring, wire
from biorig.lab.setup.load import technology_setup_for
from biorig.lab.setup.matchers import choose_detector, choose_matcher
from biorig.method.profile.fields import NUMBER, Prose, Schema, lower_keys, suggestion
from biorig.method.profile.profile import Profile
from biorig.plugin import FilePath
from biorig.plugin.adapter import traits_of
from biorig.runner.technology.setup import TechnologySetup
from biorig.server.benches.screen import ScreenPresenter
from biorig.server.benches.tooling import ToolingAdapter, ToolingOptions

NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"  # of a bench, or of a stored profile
TOOLING = "tooling"

_PARTS = "matcher", "detector"
_WITHOUT_A_FILE = Path(__file__).with_name("default.toml")


class _File(Schema):
    bench: dict[str, Annotated[dict[str, Any], BeforeValidator(lower_keys)]] = Field(
        default_factory=dict
    )
    corpus: Annotated[dict[str, CorpusTable], BeforeValidator(lower_keys)] = Field(
        default_factory=dict
    )
    # For technology TESTs, on the benches that have none of their own.
    matcher: dict[str, Any] | None = None
    detector: dict[str, Any] | None = None
    computing: Computing = Field(default_factory=Computing)
    lab_file: FilePath | None = None  # the lab's name, logo and own text, for reports
    # For how long a prompt may go unanswered while another evaluation waits for the bench.
    lease_minutes: Annotated[float, Field(gt=0), NUMBER] = 30


class _BenchKeys(Schema):
    """The keys of a bench's table that are not its adapter's."""

    description: Prose = ""
    computing: Computing | None = None


@dataclass(frozen=True)
class BenchInfo:
    name: str
    description: str
    adapter: str
    simulated: bool
    attended: bool  # a person, or the lab's tooling, answers its prompts


class Config:
    """The server's configuration. Making one checks every bench, and touches no device."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or _WITHOUT_A_FILE).absolute()
        # Servers that share a store may use the same names, for different benches.
        self.server = sha256(f"{socket.gethostname()} {self.path}".encode()).hexdigest()[:16]
        self.file = validate(_File, read_toml(self.path), self.path)
        self.benches = {name: self._describe(name) for name in self.file.bench}
        self.lab_file = SharedFile(Path(self.file.lab_file)) if self.file.lab_file else None

    def cautions(self) -> Iterator[str]:
        """Yields what to tell whoever starts the server."""
        with suppress(BadInput):  # which the Report page tells of
            if self.lab_file and (keys := read_lab_file(self.lab_file.path).keys_of_a_job):
                yield (
                    f"{self.lab_file.path}: a server does not use {', '.join(keys)}. "
                    "Give each evaluation its own job, on its Report page or with `biorig job`."
                )

    def _describe(self, name: str) -> BenchInfo:
        if not re.fullmatch(NAME, name) or {"adapter", "simulator"} & {name.lower()}:
            raise BadInput(
                f"{self.path}: bench > {name}: name each bench, as in [bench.door-1], "
                "with letters, digits and _ . - only"
            )
        wiring, description = self.wire(name), self._own(name).description
        choose_matcher(self._part(name, "matcher"), self.path, "bench", name)
        choose_detector(self._part(name, "detector"), self.path, "bench", name)
        adapter, attended = wiring.frozen["adapter"], wiring.adapter.presenter.attended
        attended &= adapter != NO_BENCH["adapter"]  # which asks nobody anything
        return BenchInfo(name, description, adapter, wiring.traits.simulated, attended)

    def require(self, name: str) -> None:
        if name not in self.file.bench:
            cure = suggestion(name, self.file.bench) if self.file.bench else "it has none"
            raise NotFound(f"this server has no bench {name!r}; {cure}")

    def wire(self, name: str) -> Wiring:
        """Returns new plug-ins for a bench. Whoever would be asked at a terminal gets a screen."""
        self.require(name)
        table = {k: v for k, v in self.file.bench[name].items() if k not in _BenchKeys.model_fields}
        if table.get("adapter") == NO_BENCH["adapter"]:
            table = {k: v for k, v in table.items() if k not in _PARTS}  # for technology TESTs
        place = self.path.with_name(f"{self.path.name} [bench.{name}]")
        if str(table.get("adapter")).lower() == TOOLING:
            return _tooling(table, place)
        presenter = table.get("presenter")
        if isinstance(presenter, dict) and presenter.get("kind") == "console":
            table["presenter"] = presenter | {"kind": "terminal"}
        return wire(table, place, ScreenPresenter)

    def technology_setup(self, name: str, profile: Profile) -> TechnologySetup:
        """Returns the corpora that a profile names, with that bench's matcher and cluster."""
        if not profile.technology_test:
            return TechnologySetup()
        used = {(test.corpus or "").lower() for test in profile.technology_test}
        file = EvaluationFile.model_construct(  # type: ignore[call-arg]
            bench={key: value for key, value in self.file.bench[name].items() if key not in _PARTS},
            corpus={key: table for key, table in self.file.corpus.items() if key in used},
            matcher=self._part(name, "matcher"),
            detector=self._part(name, "detector"),
            computing=self._own(name).computing or self.file.computing,
        )
        return technology_setup_for(file, profile, self.path)

    def _part(self, bench: str, key: str) -> Any:
        """Returns the table of a bench's matcher or detector, or else of the server's."""
        return self.file.bench[bench].get(key) or getattr(self.file, key)

    def _own(self, name: str) -> _BenchKeys:
        table = {k: v for k, v in self.file.bench[name].items() if k in _BenchKeys.model_fields}
        return validate(_BenchKeys, table, self.path, "bench", name)


def _tooling(table: dict[str, Any], place: Path) -> Wiring:
    del table["adapter"]
    options = validate(ToolingOptions, table, place)
    adapter = ToolingAdapter(options)
    traits = traits_of(adapter, options.simulated)
    return Wiring(adapter, None, None, traits, {"adapter": TOOLING, **adapter.frozen()})
