"""One ATTEMPT, where the parts only take pictures and one matcher fuses them."""

import asyncio

from biorig.plugin import TIME_OUT, Enrolled, Offering, Request, Template, Undecided
from biorig.plugin.matcher import bundle
from biorig_adapters.fused.deciding import Result, remarks
from biorig_adapters.fused.flows import Flow
from biorig_adapters.fused.subsystem import Subsystem, Turn, give_way_if_cancelled
from biorig_adapters.imaging.matching import Matching


class Sampling(Flow):
    """Has each part take a picture, and one matcher fuse them."""

    def __init__(self, request: Request, parts: list[Subsystem], matching: Matching) -> None:
        offered = request.cue.modalities
        shown = [part for part in parts if offered.get(part.modality) is not Offering.NOTHING]
        super().__init__(request, [Turn(part, request) for part in shown])
        self._is_whole = len(shown) == len(parts)
        self._matching = matching

    async def arm(self) -> None:
        await self._matching.check()  # nobody presents to a matcher that has gone or changed
        await super().arm()

    async def run(self) -> Result:
        for turn in self.turns:
            if isinstance(await self.take(turn), Undecided):
                return Undecided("; ".join(remarks(self.results)))
        if not self._is_whole:
            return Undecided("a modality was not presented, and the matcher needs them all")
        give_way_if_cancelled()
        samples = bundle([turn.sample.data if turn.sample else b"" for turn in self.turns])
        try:
            async with asyncio.timeout(self.turns[-1].part.adapter.options.timeout_s):
                made = (await self._matching.judge(samples, self.request.template)).result
        except TimeoutError:
            await self._matching.check()
            return Undecided(TIME_OUT)
        return Enrolled(self.request.pseudonym, made.data) if isinstance(made, Template) else made
