"""A scripted TOE that gives a video with each decision, for benchmarks/videos.py."""

import os
from asyncio import to_thread

from biorig.plugin import Decision, Request, Sample, Undecided
from biorig_adapters.scripted import ScriptedAdapter

VIDEO_BYTES = 100_000_000


class Filming(ScriptedAdapter):
    async def verify(self, request: Request) -> Decision | Undecided:
        request.keep(Sample(await to_thread(os.urandom, VIDEO_BYTES), "video/mp4"))
        return await super().verify(request)
