"""A third party's adapters: one that only detects attacks, one that films, and outdated ones."""

from typing import ClassVar

from biorig.plugin import (
    Adapter,
    Decision,
    Detection,
    DetectsAttacks,
    Enrolled,
    Enrols,
    Imager,
    Matcher,
    Sample,
    Verifies,
)


class Healthy(Adapter):
    simulated = True

    async def check(self):
        pass


class Detector(Healthy, DetectsAttacks):
    answers: ClassVar[list] = []

    async def detect(self, request):
        assert (request.task, request.reference) == ("detect", None)
        return self.answers.pop(0)


class Matches(Healthy):
    """As an adapter was written before there were capabilities."""

    async def enrol(self, request):
        return Enrolled(request.pseudonym)

    async def verify(self, request):
        return Decision(True)

    async def remove(self, reference):
        return True


class KeepsOldRemove(Matches, Enrols, Verifies):
    pass


class Ported(KeepsOldRemove):
    async def remove(self, reference, template):
        return True


class SetsAFlag(Ported):
    holds_one = True


class SetsAFlagWhenMade(Ported):
    def __init__(self, options, presenter):
        super().__init__(options, presenter)
        self.flags_attacks = True


class Films(Ported):
    sample: ClassVar = Sample(b"", "image/png")

    async def verify(self, request):
        request.keep(self.sample)
        return Decision(True)


class GivesBytes(Imager):
    async def open(self): ...
    async def close(self): ...
    async def check(self): ...

    async def capture(self):
        return b"a picture"


class TakesBytes(Matcher):
    def open(self): ...
    def template(self, image): ...
    def compare(self, probe, references): ...


BONA_FIDE, ATTACK = Detection(bona_fide=True, score=0.9), Detection(bona_fide=False, score=0.1)
