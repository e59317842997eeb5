"""A vendor's Python function as a matcher."""

import runpy
import sys
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from biorig.plugin import (
    WIRING,
    EmbeddingMatcher,
    FilePath,
    MatcherIdentity,
    Options,
    Sample,
    Template,
    Undecided,
)
from biorig.plugin.faults import logged


class PythonOptions(Options):
    function: Annotated[FilePath, WIRING]
    metric: Literal["cosine", "euclidean"]


class PythonMatcher(EmbeddingMatcher[PythonOptions]):
    schema = PythonOptions
    has_threshold = False

    def __init__(self, options: PythonOptions) -> None:
        self.metric = options.metric
        super().__init__(options)

    def open(self) -> MatcherIdentity:
        file, _, name = str(self.options.function).rpartition(":")
        sys.path.insert(0, str(Path(file).parent))
        self._function = runpy.run_path(file)[name]
        digest = sha256(Path(file).read_bytes()).hexdigest()
        return MatcherIdentity({"function": name, "sha256": digest})

    def template(self, sample: Sample) -> Template | Undecided:
        with TemporaryDirectory() as folder:
            file = Path(folder, Path(sample.path or f"sample{sample.suffix}").name)
            file.write_bytes(sample.data)
            return self.template_of_file(str(file))

    def template_of_file(self, path: str) -> Template | Undecided:
        try:
            numbers = self._function(path)
        except (Exception, SystemExit) as error:
            return Undecided(f"the matcher raised {logged(error)}")
        if numbers is None:
            return Undecided("the matcher found the sample of no use")
        return self.template_of_vector(numbers)
