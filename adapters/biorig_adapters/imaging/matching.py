"""The matcher's part in an ATTEMPT, off the event loop."""

import asyncio
import math
from typing import NamedTuple

from biorig.plugin import (
    BenchFault,
    Decision,
    MatcherIdentity,
    OwnerThread,
    Template,
    Trace,
    Undecided,
)
from biorig.plugin.isolation.matcher import MatcherProcess
from biorig.plugin.matcher import MatcherChoice

LAST_WAIT_S = 1.0  # for a decision, once its call is cancelled


class MatchResult(NamedTuple):
    result: Template | Decision | Undecided
    is_final: bool = True  # unless the picture held no sample, and another may


class Matching:
    """One opening of a matcher. It is started again after a crash or a hang."""

    _identity: MatcherIdentity
    _threshold: float

    def __init__(self, choice: MatcherChoice, trace: Trace) -> None:
        self._choice = choice
        self._trace = trace
        self._thread = OwnerThread("biorig-matcher")
        self._process: MatcherProcess | None = None

    async def open(self) -> dict[str, str]:
        """Starts the matcher, and returns its facts."""
        choice = self._choice
        self._identity = identity = await self._start()
        self._threshold = identity.threshold if choice.threshold is None else choice.threshold
        return {
            "matcher": choice.kind,
            **{f"matcher_{name}": fact for name, fact in identity.facts.items()},
            "score": "distance" if choice.matcher.gives_distances else "similarity",
            "threshold": repr(float(self._threshold)),
        }

    async def close(self) -> None:
        self._thread.stop()
        await self._end()

    async def check(self) -> None:
        if self._process and not self._process.has_failed:
            await self._thread.call(self._process.check)
        elif await self._start() != self._identity:
            raise BenchFault("the matcher came back as another")

    async def judge(self, picture: bytes, reference: bytes | None) -> MatchResult:
        """Returns the decision on a picture or, without a reference, its template."""
        judging = self._thread.call(self._judge, self._process, picture, reference)
        try:
            return await asyncio.shield(judging)
        except asyncio.CancelledError:
            await asyncio.wait([judging], timeout=LAST_WAIT_S)
            if not judging.done():
                judging.cancel()
                self._trace("matcher: ended, since it gave no answer")
                await self._end()
            elif judging.result().is_final:
                return judging.result()
            raise

    async def _start(self) -> MatcherIdentity:
        self._process = MatcherProcess(self._choice.matcher)
        return await self._thread.call(self._process.open)

    async def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            await asyncio.shield(asyncio.to_thread(process.close))

    def _judge(
        self, process: MatcherProcess, picture: bytes, reference: bytes | None
    ) -> MatchResult:
        made = process.template(picture)
        if isinstance(made, Undecided):
            self._trace(f"matcher: no template: {made.reason}")
            return MatchResult(made, is_final=process.has_failed)
        quality = "" if made.quality is None else f", quality {made.quality:g}"
        self._trace(f"matcher: a template of {len(made.data)} bytes{quality}")
        if reference is None:
            return MatchResult(made)
        scores = process.compare(made.data, [reference])
        if isinstance(scores, Undecided):
            self._trace(f"matcher: no score: {scores.reason}")
            return MatchResult(scores)
        (score,) = scores
        self._trace(f"matcher: score {score!r}, threshold {self._threshold!r}")
        if math.isnan(score):
            return MatchResult(Undecided("the matcher's score is no number"))
        accepted = self._choice.matcher.accepts(score, self._threshold)
        return MatchResult(Decision(accepted, score, quality=made.quality))
