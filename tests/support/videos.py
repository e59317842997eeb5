"""A scripted TOE that gives a large sample with each ATTEMPT."""

from random import Random

from biorig.plugin import Sample
from biorig.runner.attachments import MAX_INLINE_BYTES
from biorig_adapters.scripted import ScriptedAdapter

BENCH = {"adapter": "videos", "outcomes": "outcomes.txt"}
ADAPTERS = {"videos": "tests.support.videos:Videos"}
SIZE = MAX_INLINE_BYTES + 1000  # three pieces


def footage(subject, trial):
    """Bytes that no other SUBJECT's or TRIAL's video has."""
    return Random(f"{subject} {trial}").randbytes(SIZE)


class Videos(ScriptedAdapter):
    @staticmethod
    def take(place):
        return Sample(footage(place.subject, place.trial), "video/mp4")

    async def verify(self, request):
        request.keep(self.take(request.cue.place))
        return await super().verify(request)
