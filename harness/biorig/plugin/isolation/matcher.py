"""Runs a matcher in a process of its own, and checks its answers."""

import math
from collections.abc import Mapping, Sequence, Set
from typing import Any

from biorig.plugin.faults import BenchFault, blamed
from biorig.plugin.isolation.process import ChildProcess, Crashed, Hung
from biorig.plugin.matcher import Matcher, MatcherIdentity, Template
from biorig.plugin.results import Undecided

OPEN_S = 120  # for loading a library and its models


class MatcherProcess:
    """A running matcher. Its calls block, and `close` ends them from any thread.

    A crash or a hang over a sample is the matcher's own error, so it gives Undecided. `has_failed`
    is then set, and the next sample needs a new MatcherProcess.
    """

    def __init__(self, matcher: Matcher[Any], timeout_s: float | None = None) -> None:
        self.has_failed = False
        self._matcher = matcher
        self._timeout_s = timeout_s  # for each call once it is open
        self._child = None if matcher.simulated else ChildProcess("the matcher", matcher)

    def open(self) -> MatcherIdentity:
        identity = self._call("open", timeout_s=OPEN_S)
        # No score is beyond a threshold that is NaN, so every attack would seem to be resisted.
        if not (isinstance(identity, MatcherIdentity) and math.isfinite(identity.threshold)):
            raise BenchFault("the matcher's `open` must give a MatcherIdentity with a threshold")
        return identity

    def check(self) -> None:
        self._call("check", timeout_s=self._timeout_s)

    def template(self, image: bytes) -> Template | Undecided:
        made = self._work("template", image)
        if not isinstance(made, Template | Undecided):
            raise BenchFault("the matcher returned something other than a template")
        return made

    def compare(self, probe: bytes, references: Sequence[bytes]) -> list[float] | Undecided:
        """Returns the scores. One that is not finite comes as NaN, which passes no threshold."""
        scores = self._work("compare", probe, references)
        if isinstance(scores, Undecided):
            return scores
        if isinstance(scores, Mapping | Set | bytes):  # whose items would pass for scores
            raise BenchFault("the matcher returned something other than a list of scores")
        if len(scores) != len(references):
            raise BenchFault(f"the matcher gave {len(scores)} scores for {len(references)} pairs")
        return [float(score) if math.isfinite(score) else math.nan for score in scores]

    def close(self) -> None:
        if self._child:
            self._child.close()

    def _work(self, method: str, *args: Any) -> Any:
        try:
            return self._call(method, *args, timeout_s=self._timeout_s)
        except (Crashed, Hung) as failure:
            self.has_failed = True
            self.close()
            return Undecided(str(failure))

    def _call(self, method: str, *args: Any, timeout_s: float | None) -> Any:
        if self._child:
            return self._child.call(method, *args, timeout_s=timeout_s)
        with blamed():
            return getattr(self._matcher, method)(*args)
