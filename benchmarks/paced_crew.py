"""A simulated crew that presents at a steady rate, for benchmarks/serving.py."""

import asyncio
from random import random
from time import monotonic

from biorig.plugin import Cue, Options, Presenter


class PacedOptions(Options):
    per_s: float


class PacedCrew(Presenter[PacedOptions]):
    schema = PacedOptions
    simulated = True
    _due: float | None = None

    async def present(self, cue: Cue) -> None:
        step = 1 / self.options.per_s
        # Benches keep no common beat, and one that fell behind does not hurry.
        self._due = (
            max(self._due + step, monotonic()) if self._due else monotonic() + step * random()
        )
        await asyncio.sleep(self._due - monotonic())
        await super().present(cue)
