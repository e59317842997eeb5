"""The TOEs of benchmarks/videos.py, which its server loads as plug-ins."""

import asyncio
import shutil
from pathlib import Path
from random import random
from time import time

from biorig.plugin import Decision, Request, Sample, SampleFile
from biorig_adapters.http.adapter import HttpAdapter
from biorig_adapters.scripted import ScriptedAdapter

VIDEO = Path("video.mp4")  # in the server's folder
STEP_S = 0.1


class Punctual(ScriptedAdapter):
    """Decides ten times a second, and gives the time at which it was to decide as its score.

    So a server that is too busy to notice a decision is counted as late.
    """

    _due = 0.0

    async def verify(self, request: Request) -> Decision:
        # Benches keep no common beat, and one that fell behind does not hurry.
        self._due = max(self._due + STEP_S, time()) if self._due else time() + STEP_S * random()
        await asyncio.sleep(self._due - time())
        return Decision(True, self._due)


class GivingFiles(ScriptedAdapter):
    async def verify(self, request: Request) -> Decision:
        clip = await asyncio.to_thread(shutil.copyfile, VIDEO, Path("clip.mp4"))
        request.keep(SampleFile(clip))
        clip.unlink()
        return Decision(True)


class GivingBytes(ScriptedAdapter):
    async def verify(self, request: Request) -> Decision:
        request.keep(Sample(await asyncio.to_thread(VIDEO.read_bytes), "video/mp4"))
        return Decision(True)


class Remote(HttpAdapter):
    simulated = True  # its TOE is the benchmark's own
